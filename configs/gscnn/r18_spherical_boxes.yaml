# Predicts (lon, lat, fov_x, fov_y, roll): for objects near the poles, and for tilted cameras.
_BASE_: r18_fast.yaml
MODEL:
  BOX_TYPE: spherical
  ANCHOR_GENERATOR:
    # Six directions, 30 degrees apart: a thin object overlaps no anchor that lies across it.
    ASPECT_RATIOS: [[0.4, 2.5]]
    ANGLES: [[-30, 0, 30]]
INPUT:
  ROTATION: full
TEST:
  OVERLAPS: [spherical, wrapped]
OUTPUT_DIR: output/r18_spherical_boxes
