_BASE_: faster_rcnn.yaml
MODEL:
  BACKBONE:
    NAME: build_timm_fpn_backbone
  ANCHOR_GENERATOR:
    SIZES: [[16, 28, 48], [80, 130, 220]]
  RPN:
    IN_FEATURES: [p3, p4]
  ROI_HEADS:
    IN_FEATURES: [p3, p4]
OUTPUT_DIR: output/laptop_fpn
