# The original spherical CNN: each ROI's pixels on an empty sphere of bandwidth 300.
_BASE_: ../gscnn/vgg16_whu.yaml
MODEL:
  ROI_HEADS:
    NAME: SCNNROIHeads
  GSCNN:
    CHANNELS: [24, 48, 96]
    BANDWIDTHS: [300, 18, 12, 8]
OUTPUT_DIR: output/scnn_whu
