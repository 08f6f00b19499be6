# For small objects in large panoramas: trains on tiles at full resolution, and predicts in them.
_BASE_: base_r18.yaml
INPUT:
  WIDTH: 16384  # only a wider panorama is shrunk
  TILE_SIZE: 512
SOLVER:
  MAX_ITER: 3000
TEST:
  DETECTIONS_PER_IMAGE: 500
OUTPUT_DIR: output/r18_tiles
