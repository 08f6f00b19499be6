# The stock twin of gscnn/r18_fast.yaml: detectron2's own Faster R-CNN, on a flat picture.
_BASE_: ../base_r18.yaml
MODEL:
  BOX_TYPE: planar
  META_ARCHITECTURE: GeneralizedRCNN
  ROI_HEADS:
    NAME: StandardROIHeads
SOLVER:
  MAX_ITER: 1700
OUTPUT_DIR: output/faster_rcnn_r18
