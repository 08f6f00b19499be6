# Faster R-CNN+: G-SCNN with planar 5x5 convolutions on its 28x28 grid.
_BASE_: ../gscnn/vgg16_whu.yaml
MODEL:
  ROI_HEADS:
    NAME: PlanarGridROIHeads
OUTPUT_DIR: output/faster_rcnn_plus_whu
