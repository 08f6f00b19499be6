# Faster R-CNN, with the recipe that all detectors of the G-SCNN paper share.
_BASE_: ../gscnn/vgg16_whu.yaml
MODEL:
  META_ARCHITECTURE: PanoramaRCNN
  ROI_HEADS:
    NAME: PanoramaROIHeads
  ROI_BOX_HEAD:
    NUM_FC: 2
    FC_DIM: 4096  # VGG's size; ours: from random weights, like the rivals' heads
OUTPUT_DIR: output/faster_rcnn_whu
