# The CPU environment. On a machine with an NVIDIA GPU, ./run asks for the `cuda*` build
# wherever this file says `cpu*`.
name: omni_d2
channels:
  - conda-forge
dependencies:
  - python 3.12.*
  - detectron2 ==0.6 cpu*
  - pytorch 2.10.*
  - torchvision
  - e3nn 0.6.*
  - timm 1.*
  - filelock
  - fvcore
  - matplotlib-base
  - numpy 2.*
  - py-opencv * headless*
  - pillow
  - pycocotools 2.*
  - pyyaml
  - tabulate
  - tensorboard
  - tqdm
  - psutil
  - defusedxml
  - pip
  - setuptools
  - pytest
  - hypothesis
  - ruff
  - mypy
