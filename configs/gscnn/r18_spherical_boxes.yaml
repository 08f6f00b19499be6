# Predicts (lon, lat, fov_x, fov_y, roll): for objects near the poles, and for tilted cameras.
_BASE_: r18_fast.yaml
MODEL:
  BOX_TYPE: spherical
  ANCHOR_GENERATOR:
    ANGLES: [[0]]
INPUT:
  ROTATION: full
TEST:
  OVERLAPS: [spherical, wrapped]
OUTPUT_DIR: output/r18_spherical_boxes
