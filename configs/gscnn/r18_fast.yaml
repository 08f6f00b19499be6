# The one to start from, for any camera. It takes its view and its anchors from the data.
_BASE_: base_r18.yaml
MODEL:
  ANCHOR_GENERATOR:
    SIZES: []
    ASPECT_RATIOS: []
  PROPOSAL_GENERATOR:
    NAME: AlignedRPN
  # An object raises the scores of some thirty anchors, and the background hardly any.
  RPN:
    PRE_NMS_TOPK_TRAIN: 500
    POST_NMS_TOPK_TRAIN: 128
    PRE_NMS_TOPK_TEST: 5000
    POST_NMS_TOPK_TEST: 400
    SCORE_THRESH_TEST: 0.12
  ROI_HEADS:
    BATCH_SIZE_PER_IMAGE: 64
    IOU_THRESHOLDS: [0.4]
    GRADED_SCORES: True
    PROPOSAL_SHARE: 0.3
  GSCNN:
    CHANNELS: [16, 32]
    BANDWIDTHS: [14, 4, 3]
INPUT:
  FIT_VIEW: True
  SQUEEZE_ROWS: True
  WIDTH: 0
  MOSAICS: 1.0
  ZOOM: 0.35
  CLOSE_UPS: 0.3
  BAND_SHARE: 0.0
SOLVER:
  OPTIMIZER: Muon
  BASE_LR: 0.001
  BACKBONE_LR_FACTOR: 0.2
  FPN_LR_FACTOR: 1.0
  WARMUP_ITERS: 40
  MAX_ITER: 2000
TEST:
  VALIDATIONS: 4
OUTPUT_DIR: output/r18_fast
