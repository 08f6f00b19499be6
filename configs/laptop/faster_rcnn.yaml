# The G-SCNN paper's detectors at a laptop's size share this: a flat picture, one feature map of
# ResNet-18, and the paper's eight rotations.
_BASE_: ../base_r18.yaml
MODEL:
  BOX_TYPE: planar
  META_ARCHITECTURE: PanoramaRCNN
  BACKBONE:
    NAME: build_timm_backbone
  ANCHOR_GENERATOR:
    SIZES: [[16, 28, 48, 80, 130, 220]]
  PROPOSAL_GENERATOR:
    NAME: PanoramaRPN
  RPN:
    IN_FEATURES: [c4]
    POST_NMS_TOPK_TEST: 64
  ROI_HEADS:
    NAME: PanoramaROIHeads
    IN_FEATURES: [c4]
    BATCH_SIZE_PER_IMAGE: 48
  ROI_BOX_HEAD:
    POOLER_TYPE: Sampled
INPUT:
  WIDTH: 640
  ROTATION: eight
  RANDOM_FLIP: none
SOLVER:
  MAX_ITER: 1500
TEST:
  OVERLAPS: [planar]
OUTPUT_DIR: output/laptop_faster_rcnn
