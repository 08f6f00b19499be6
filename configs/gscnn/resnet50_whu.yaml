# An encoder of the paper's Table 9.
_BASE_: vgg16_whu.yaml
MODEL:
  BACKBONE:
    FREEZE_AT: 2  # ours
  TIMM:
    NAME: resnet50.tv_in1k
OUTPUT_DIR: output/resnet50_whu
