# The planar classifier of the G-SCNN paper, section 4.2.
_BASE_: classifier_spherical.yaml
MODEL:
  CLASSIFIER:
    NETWORK: planar
OUTPUT_DIR: output/classifier_planar
