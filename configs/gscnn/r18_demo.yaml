# A few minutes on generated scenes.
_BASE_: base_r18.yaml
MODEL:
  # The objects are small, and fit few anchors well.
  RPN:
    IOU_THRESHOLDS: [0.3, 0.5]
    NMS_THRESH: 0.6
    PRE_NMS_TOPK_TRAIN: 500
    PRE_NMS_TOPK_TEST: 500
  ROI_HEADS:
    BATCH_SIZE_PER_IMAGE: 64
INPUT:
  WIDTH: 512
  COLOR_JITTER: 0.1
SOLVER:
  BASE_LR: 0.001
  WARMUP_ITERS: 30
  MAX_ITER: 600
SEED: 0
OUTPUT_DIR: output/demo/gscnn
