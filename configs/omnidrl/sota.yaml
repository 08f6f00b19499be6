# The OmniDRL paper's SotA: Caicedo and Lazebnik's agent, on rectangles of the distorted image.
_BASE_: paper_single_task.yaml
MODEL:
  PROPOSAL_GENERATOR:
    NAME: WholeImageSeeds
  OMNIDRL:
    SPACE: rectangles
    CROP_MARGIN: [0.083, 0.083]  # their 16 pixels of context
SOLVER:
  MAX_ITER: 121875  # times 8 episodes: the paper's 975,000 transitions
OUTPUT_DIR: output/omnidrl_sota
