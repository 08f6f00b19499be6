# The CPU environment. On a machine with an NVIDIA GPU, ./run asks for the `cuda*` build
# wherever this file says `cpu*`.
name: omni_d2
channels:
  - conda-forge
dependencies:
  - python 3.12.*
  - detectron2 ==0.6 cpu*
  - pytorch 2.10.*
  - torchvision >=0.25
  - e3nn 0.6.*
  - timm >=1.0.10,<2
  - av >=17
  - filelock >=3.7
  - fvcore >=0.1.5.post20221221
  - lxml >=5
  - matplotlib-base >=3.8.4
  - msgspec >=0.19
  - numpy 2.*
  - py-opencv >=4.13 headless*
  - pillow >=11
  - pycocotools >=2.0.8,<3
  - pyyaml >=6.0.1
  - scipy >=1.13
  - tabulate >=0.9
  - tensorboard >=2.18
  - tqdm >=4.66
  - transformers >=5.4,<6
  - psutil >=5.9.4
  - pip
  - setuptools
  - pytest
  - pytest-xdist
  - hypothesis
  - ruff
  - mypy
