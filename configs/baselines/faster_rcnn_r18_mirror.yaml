# detectron2's own Faster R-CNN on mirror or fisheye images of 4:3, as the rival of omnidrl/fast.yaml.
_BASE_: faster_rcnn_r18.yaml
MODEL:
  ANCHOR_GENERATOR:
    SIZES: [[24, 36, 52], [76, 110, 160]]
    ASPECT_RATIOS: [[0.5, 1.0, 2.0]]
INPUT:
  WIDTH: 640
  HEIGHT: 480
  ROTATION: none
  RANDOM_FLIP: both
  BAND_SHARE: 0.0
DATALOADER:
  FILTER_EMPTY_ANNOTATIONS: True
TEST:
  OVERLAPS: [rectangles]
OUTPUT_DIR: output/faster_rcnn_r18_mirror
