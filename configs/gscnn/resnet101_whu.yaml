# An encoder of the paper's Table 9.
_BASE_: resnet50_whu.yaml
MODEL:
  TIMM:
    NAME: resnet101.tv_in1k
OUTPUT_DIR: output/resnet101_whu
