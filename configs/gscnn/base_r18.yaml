# G-SCNN on ResNet-18 at a fixed size, for the configs beside it to build on.
_BASE_: ../base_r18.yaml
MODEL:
  META_ARCHITECTURE: GSCNN
  PROPOSAL_GENERATOR:
    NAME: PanoramaRPN
  ROI_HEADS:
    NAME: GSCNNROIHeads
    VOTE_IOU: 0.5
  ROI_BOX_HEAD:
    POOLER_TYPE: Sampled
  GSCNN:
    CHANNELS: [32, 64]
    BANDWIDTHS: [14, 6, 4]
    FC_DIMS: [256, 256]
    LAYER_NORM: True
    PLANAR_SCORES: True
SOLVER:
  MAX_ITER: 1400
