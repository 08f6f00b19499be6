# The paper's Table 7: traffic signs, here as a fifth class.
_BASE_: vgg16_whu.yaml
DATASETS:
  TRAIN: [whu_signs_train]
  TEST: [whu_signs_val]
OUTPUT_DIR: output/vgg16_whu_signs
