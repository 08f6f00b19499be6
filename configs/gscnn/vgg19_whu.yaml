# An encoder of the paper's Table 9.
_BASE_: vgg16_whu.yaml
MODEL:
  TIMM:
    NAME: vgg19.tv_in1k
OUTPUT_DIR: output/vgg19_whu
