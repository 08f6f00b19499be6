# The spherical classifier of the G-SCNN paper, section 4.2.
MODEL:
  BOX_TYPE: planar
  META_ARCHITECTURE: ObjectClassifier
  PIXEL_MEAN: [123.675, 116.28, 103.53]
  PIXEL_STD: [58.395, 57.12, 57.375]
  GSCNN:
    CHANNELS: [32, 64]
    BANDWIDTHS: [256, 24, 12]
INPUT:
  FORMAT: RGB
  WIDTH: 512
  HEIGHT: 512
  ROTATION: none
  RANDOM_FLIP: none
SOLVER:
  OPTIMIZER: AdamW
  WEIGHT_DECAY: 0.0  # which makes it Adam
  IMS_PER_BATCH: 32
  BASE_LR: 0.0001
  STEPS: []
  WARMUP_ITERS: 0
  MAX_ITER: 5330  # 100 epochs of the paper's 1,705 objects
VERSION: 2
OUTPUT_DIR: output/classifier_spherical
