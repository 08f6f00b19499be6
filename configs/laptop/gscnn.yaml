_BASE_: faster_rcnn.yaml
MODEL:
  META_ARCHITECTURE: GSCNN
  ROI_HEADS:
    NAME: GSCNNROIHeads
  GSCNN:
    CHANNELS: [32, 64]
    BANDWIDTHS: [14, 6, 4]
    FC_DIMS: [256, 256]
    LAYER_NORM: True
OUTPUT_DIR: output/laptop_gscnn
