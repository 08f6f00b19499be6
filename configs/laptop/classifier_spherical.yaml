_BASE_: ../baselines/classifier_spherical.yaml
MODEL:
  GSCNN:
    BANDWIDTHS: [128, 10, 6]
    LAYER_NORM: True
INPUT:
  WIDTH: 256
  HEIGHT: 256
SOLVER:
  IMS_PER_BATCH: 16
  BASE_LR: 0.002
  LR_SCHEDULER_NAME: WarmupCosineLR
  WARMUP_ITERS: 20
  MAX_ITER: 600
OUTPUT_DIR: output/laptop_classifier_spherical
