_BASE_: faster_rcnn.yaml
MODEL:
  META_ARCHITECTURE: SSD512
  ROI_HEADS:
    SCORE_THRESH_TEST: 0.01
INPUT:
  WIDTH: 512
  HEIGHT: 512
  BAND_SHARE: 0.0  # its input is always square
OUTPUT_DIR: output/laptop_ssd512
