_BASE_: gscnn.yaml
MODEL:
  ROI_HEADS:
    NAME: PlanarGridROIHeads
OUTPUT_DIR: output/laptop_faster_rcnn_plus
