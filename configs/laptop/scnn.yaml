_BASE_: gscnn.yaml
MODEL:
  ROI_HEADS:
    NAME: SCNNROIHeads
  GSCNN:
    CHANNELS: [12, 24, 48]
    BANDWIDTHS: [300, 9, 6, 4]
OUTPUT_DIR: output/laptop_scnn
