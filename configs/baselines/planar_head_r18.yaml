# gscnn/r18_fast.yaml with planar convolutions of the same channels in place of the spherical ones.
_BASE_: ../gscnn/r18_fast.yaml
MODEL:
  ROI_HEADS:
    NAME: PlanarGridROIHeads
OUTPUT_DIR: output/planar_head_r18
