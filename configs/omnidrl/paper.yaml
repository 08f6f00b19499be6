# The OmniDRL paper's OursV2. Every value that the paper omits is marked "ours".
MODEL:
  BOX_TYPE: ground
  META_ARCHITECTURE: OmniDRL
  PIXEL_MEAN: [127.5, 127.5, 127.5]  # ours
  PIXEL_STD: [64.0, 64.0, 64.0]  # ours
  BACKBONE:
    NAME: build_omnidrl_trunk  # three shared convolutions, from scratch; their sizes are ours
  PROPOSAL_GENERATOR:
    NAME: EvenSeeds
  ROI_HEADS:
    NAME: OmniDRLHead
    IN_FEATURES: [c4]
    NMS_THRESH_TEST: 0.4  # ours
  OMNIDRL:
    CROP_SIZE: [224, 224]
    CROP_MARGIN: [0.0, 0.0]
    UPRIGHT_CROPS: False
    CONV_DIMS: [64, 64]  # two more convolutions in each branch; their widths are ours
    FC_DIM: 512  # ours
    RELATIVE_STEPS: False
    STEP_SIZES: [0.15, 2.0, 0.1, 0.1]  # ours
    TRIGGER_IOU: 0.6  # ours
    TRIGGER_REWARD: 10.0
    DISCOUNT: 0.7  # ours
    EXPLORATION: boltzmann
    EXPLORATION_LEVELS: [1.0, 0.1]  # the last is ours
    EXPLORATION_SHARE: 0.5  # ours
    CLASSIFIER_PERIOD: 4  # ours
    POSITIVE_IOU: [0.0, 0.0]
    EPISODES: 8  # ours, as are the next six
    BATCH_SIZE: 32
    REPLAY_SIZE: 50000
    REPLAY_MB: 4000
    TARGET_PERIOD: 500
    MAX_STEPS_TRAIN: 80
    MAX_STEPS_TEST: 80
    SEEDS:
      COUNT: 20
      BOX: [1.0, 1.0, 2.0]  # ours
DATALOADER:
  FILTER_EMPTY_ANNOTATIONS: False
SOLVER:  # ours, but for the length
  OPTIMIZER: AdamW
  IMS_PER_BATCH: 1
  BASE_LR: 0.0002
  WEIGHT_DECAY: 0.0001
  LR_SCHEDULER_NAME: WarmupCosineLR
  WARMUP_ITERS: 100
  MAX_ITER: 117000  # times 8 episodes: the paper's 936,000 transitions
  CHECKPOINT_PERIOD: 10000
TEST:
  OVERLAPS: [ground, rectangles]
OUTPUT_DIR: output/omnidrl_paper
VERSION: 2
