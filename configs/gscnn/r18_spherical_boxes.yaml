# Predicts (lon, lat, fov_x, fov_y, roll): for objects near the poles, and for tilted cameras.
_BASE_: base_r18.yaml
MODEL:
  BOX_TYPE: spherical
  ANCHOR_GENERATOR:
    ANGLES: [[0]]
  # A rolled object fits no anchor well, so more anchors count as objects, and proposals vary more.
  RPN:
    IOU_THRESHOLDS: [0.3, 0.45]
    NMS_THRESH: 0.55
    PRE_NMS_TOPK_TRAIN: 500
    PRE_NMS_TOPK_TEST: 500
INPUT:
  ROTATION: full
TEST:
  OVERLAPS: [spherical, wrapped]
OUTPUT_DIR: output/r18_spherical_boxes
