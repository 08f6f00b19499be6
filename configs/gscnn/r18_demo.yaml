# r18_fast, cut down to a few minutes on generated scenes.
_BASE_: r18_fast.yaml
MODEL:
  ROI_HEADS:
    BATCH_SIZE_PER_IMAGE: 64
  GSCNN:
    CHANNELS: [16, 32]
INPUT:
  WIDTH: 512
  COLOR_JITTER: 0.1
SOLVER:
  BASE_LR: 0.001
  WARMUP_ITERS: 30
  MAX_ITER: 600
SEED: 0
OUTPUT_DIR: output/demo/gscnn
