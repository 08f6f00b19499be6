_BASE_: classifier_spherical.yaml
MODEL:
  CLASSIFIER:
    NETWORK: planar
OUTPUT_DIR: output/laptop_classifier_planar
