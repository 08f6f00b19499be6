# The OmniDRL paper's SotAU: the same agent, on the unwrapped image.
_BASE_: sota.yaml
MODEL:
  OMNIDRL:
    RECTANGLES:
      UNWRAPPED: [-75.0, 30.0]  # ours
SOLVER:
  MAX_ITER: 173125  # times 8 episodes: the paper's 1,385,000 transitions
OUTPUT_DIR: output/omnidrl_sota_unwrapped
