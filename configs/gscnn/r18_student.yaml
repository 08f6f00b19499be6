# For the data sets that `omni-d2 label` writes: a few hundred frames of one camera, of any kind.
_BASE_: r18_fast.yaml
MODEL:
  ANCHOR_GENERATOR:
    SIZES: []
    ASPECT_RATIOS: []
  RPN:
    IOU_THRESHOLDS: [0.3, 0.5]
    SCORE_THRESH_TEST: 0.03
INPUT:
  FIT_VIEW: True
  WIDTH: 0
  ZOOM: 0.25
  BAND_SHARE: 0.7
SOLVER:
  MAX_ITER: 2000
OUTPUT_DIR: output/r18_student
