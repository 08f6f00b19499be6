# detectron2's own Faster R-CNN on mirror or fisheye images of 4:3, as the rival of omnidrl/fast.yaml.
_BASE_: faster_rcnn_r18.yaml
MODEL:
  ANCHOR_GENERATOR:
    SIZES: [[20, 30, 42], [60, 88, 128]]
    ASPECT_RATIOS: [[0.5, 1.0, 2.0]]
  RPN:
    IOU_THRESHOLDS: [0.3, 0.5]
INPUT:
  WIDTH: 512
  HEIGHT: 384
  ROTATION: none
  RANDOM_FLIP: both
  BAND_SHARE: 0.0
DATALOADER:
  FILTER_EMPTY_ANNOTATIONS: True
TEST:
  OVERLAPS: [rectangles]
OUTPUT_DIR: output/faster_rcnn_r18_mirror
