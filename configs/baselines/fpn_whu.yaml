# Faster R-CNN with FPN. The paper names no encoder for it, so it has the others' VGG-16.
_BASE_: faster_rcnn_whu.yaml
MODEL:
  BACKBONE:
    NAME: build_timm_fpn_backbone
  FPN:
    IN_FEATURES: [c2, c3, c4, c5]
  ANCHOR_GENERATOR:
    SIZES: [[16], [32], [64], [128], [256]]  # ours
  RPN:
    IN_FEATURES: [p2, p3, p4, p5, p6]
    PRE_NMS_TOPK_TRAIN: 2000
    PRE_NMS_TOPK_TEST: 1000
  ROI_HEADS:
    IN_FEATURES: [p2, p3, p4, p5]
  ROI_BOX_HEAD:
    FC_DIM: 1024
    POOLER_TYPE: ROIAlignV2
OUTPUT_DIR: output/fpn_whu
