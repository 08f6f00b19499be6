# The recipe of the G-SCNN paper, section 4.3. What it leaves open is Faster R-CNN's, marked "ours".
MODEL:
  BOX_TYPE: planar
  META_ARCHITECTURE: GSCNN
  PIXEL_MEAN: [123.675, 116.28, 103.53]
  PIXEL_STD: [58.395, 57.12, 57.375]
  BACKBONE:
    NAME: build_timm_backbone
    FREEZE_AT: 1  # ours: conv1 and conv2
  TIMM:
    NAME: vgg16.tv_in1k
    OUT_FEATURES: [c4]  # conv5_3
  ANCHOR_GENERATOR:
    SIZES: [[32, 64, 128, 256]]  # ours
  PROPOSAL_GENERATOR:
    NAME: PanoramaRPN
  RPN:
    IN_FEATURES: [c4]
    POST_NMS_TOPK_TEST: 300  # ours
  ROI_HEADS:
    NAME: GSCNNROIHeads
    IN_FEATURES: [c4]
    BATCH_SIZE_PER_IMAGE: 128  # ours
  ROI_BOX_HEAD:
    NAME: FastRCNNConvFCHead
    NUM_FC: 1  # ours: the planar branch that regresses boxes
    FC_DIM: 512
    POOLER_TYPE: ROIPool
    POOLER_RESOLUTION: 7
  GSCNN:
    CHANNELS: [128, 512]
    BANDWIDTHS: [14, 8, 6]
    S2_KERNEL: [3, 8]
    SO3_KERNEL: [3, 8, 3]
    FC_DIMS: [1024, 1024]  # ours
INPUT:
  FORMAT: RGB
  WIDTH: 600
  HEIGHT: 600
  ROTATION: eight
  RANDOM_FLIP: none
DATASETS:
  TRAIN: [whu_train]
  TEST: [whu_val]
SOLVER:
  IMS_PER_BATCH: 1
  BASE_LR: 0.001
  STEPS: [50000]
  MAX_ITER: 70000
  WARMUP_ITERS: 0
TEST:
  OVERLAPS: [planar]
OUTPUT_DIR: output/vgg16_whu
VERSION: 2
