# Spherical boxes for a mirror or fisheye with a camera file. It needs no height, but with a `mount`
# that gives the pitch, people stand upright in the panorama that the network sees.
_BASE_: r18_spherical_boxes.yaml
INPUT:
  MAX_TILT: 10.0
TEST:
  OVERLAPS: [spherical, rectangles]
OUTPUT_DIR: output/r18_fisheye
