# For the data sets that `omni-d2 label` writes: a few hundred frames of one camera, of any kind.
_BASE_: r18_fast.yaml
MODEL:
  ANCHOR_GENERATOR:
    SIZES: []
    ASPECT_RATIOS: []
  RPN:
    IOU_THRESHOLDS: [0.3, 0.5]
    SCORE_THRESH_TEST: 0.03
  ROI_BOX_HEAD:
    BBOX_REG_LOSS_WEIGHT: 12.0
  GSCNN:
    CHANNELS: [16, 32]
    BANDWIDTHS: [14, 4, 3]
INPUT:
  FIT_VIEW: True
  WIDTH: 0
  ZOOM: 0.25
  CLOSE_UPS: 0.3
  BAND_SHARE: 0.7
SOLVER:
  MAX_ITER: 3000
OUTPUT_DIR: output/r18_student
