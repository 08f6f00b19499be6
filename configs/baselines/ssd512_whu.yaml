_BASE_: ../gscnn/vgg16_whu.yaml
MODEL:
  META_ARCHITECTURE: SSD512
  ROI_HEADS:
    SCORE_THRESH_TEST: 0.01  # SSD's own
    NMS_THRESH_TEST: 0.45
INPUT:
  WIDTH: 512
  HEIGHT: 512
SOLVER:
  CLIP_GRADIENTS: {ENABLED: True, CLIP_TYPE: full_model, CLIP_VALUE: 10.0}  # ours, for single images
OUTPUT_DIR: output/ssd512_whu
