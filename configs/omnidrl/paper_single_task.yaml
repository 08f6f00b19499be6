# The OmniDRL paper's Ours: the Q network alone, which runs from all of six seeds.
_BASE_: paper.yaml
MODEL:
  ROI_HEADS:
    SCORE_THRESH_TEST: 0.0  # its score says whether to trigger, and not whether to go on
  OMNIDRL:
    CLASSIFIER_PERIOD: 0
    EXPLORATION: epsilon_greedy
    SEEDS:
      COUNT: 6
SOLVER:
  MAX_ITER: 163250  # times 8 episodes: the paper's 1,306,000 transitions
OUTPUT_DIR: output/omnidrl_paper_single_task
