# r18_fast with more of everything, for a GPU or for hours on a CPU.
_BASE_: r18_fast.yaml
MODEL:
  TIMM:
    NAME: resnet34.tv_in1k
  FPN:
    OUT_CHANNELS: 128
  ROI_HEADS:
    BATCH_SIZE_PER_IMAGE: 128
  ROI_BOX_HEAD:
    FC_DIM: 512
  GSCNN:
    CHANNELS: [32, 64]
    BANDWIDTHS: [14, 6, 4]
SOLVER:
  IMS_PER_BATCH: 4
  MAX_ITER: 10000
  CHECKPOINT_PERIOD: 2000
TEST:
  VALIDATIONS: 10
OUTPUT_DIR: output/r34_large
