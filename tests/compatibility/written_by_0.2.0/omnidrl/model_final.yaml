format_version: 1
model: !ordered
  backbone.body.conv1.0.weight: !uniform float32 16x3x3x3 -0.3 0.3
  backbone.body.conv1.1.weight: !uniform float32 16 0.5 1.5
  backbone.body.conv1.1.bias: !uniform float32 16 -0.1 0.1
  backbone.body.conv1.1.running_mean: !uniform float32 16 -0.1 0.1
  backbone.body.conv1.1.running_var: !uniform float32 16 0.5 1.5
  backbone.body.conv1.1.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.body.conv1.3.weight: !uniform float32 16x16x3x3 -0.1 0.1
  backbone.body.conv1.4.weight: !uniform float32 16 0.5 1.5
  backbone.body.conv1.4.bias: !uniform float32 16 -0.1 0.1
  backbone.body.conv1.4.running_mean: !uniform float32 16 -0.1 0.1
  backbone.body.conv1.4.running_var: !uniform float32 16 0.5 1.5
  backbone.body.conv1.4.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.body.conv1.6.weight: !uniform float32 32x16x3x3 -0.1 0.1
  backbone.body.bn1.weight: !uniform float32 32 0.5 1.5
  backbone.body.bn1.bias: !uniform float32 32 -0.1 0.1
  backbone.body.bn1.running_mean: !uniform float32 32 -0.1 0.1
  backbone.body.bn1.running_var: !uniform float32 32 0.5 1.5
  backbone.body.bn1.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.body.layer1.0.conv1.weight: !uniform float32 32x32x3x3 -0.1 0.1
  backbone.body.layer1.0.bn1.weight: !uniform float32 32 0.5 1.5
  backbone.body.layer1.0.bn1.bias: !uniform float32 32 -0.1 0.1
  backbone.body.layer1.0.bn1.running_mean: !uniform float32 32 -0.1 0.1
  backbone.body.layer1.0.bn1.running_var: !uniform float32 32 0.5 1.5
  backbone.body.layer1.0.bn1.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.body.layer1.0.conv2.weight: !uniform float32 32x32x3x3 -0.1 0.1
  backbone.body.layer1.0.bn2.weight: !uniform float32 32 0.5 1.5
  backbone.body.layer1.0.bn2.bias: !uniform float32 32 -0.1 0.1
  backbone.body.layer1.0.bn2.running_mean: !uniform float32 32 -0.1 0.1
  backbone.body.layer1.0.bn2.running_var: !uniform float32 32 0.5 1.5
  backbone.body.layer1.0.bn2.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.body.layer2.0.conv1.weight: !uniform float32 48x32x3x3 -0.1 0.1
  backbone.body.layer2.0.bn1.weight: !uniform float32 48 0.5 1.5
  backbone.body.layer2.0.bn1.bias: !uniform float32 48 -0.1 0.1
  backbone.body.layer2.0.bn1.running_mean: !uniform float32 48 -0.1 0.1
  backbone.body.layer2.0.bn1.running_var: !uniform float32 48 0.5 1.5
  backbone.body.layer2.0.bn1.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.body.layer2.0.conv2.weight: !uniform float32 48x48x3x3 -0.08 0.08
  backbone.body.layer2.0.bn2.weight: !uniform float32 48 0.5 1.5
  backbone.body.layer2.0.bn2.bias: !uniform float32 48 -0.1 0.1
  backbone.body.layer2.0.bn2.running_mean: !uniform float32 48 -0.1 0.1
  backbone.body.layer2.0.bn2.running_var: !uniform float32 48 0.5 1.5
  backbone.body.layer2.0.bn2.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.body.layer2.0.downsample.1.weight: !uniform float32 48x32x1x1 -0.3 0.3
  backbone.body.layer2.0.downsample.2.weight: !uniform float32 48 0.5 1.5
  backbone.body.layer2.0.downsample.2.bias: !uniform float32 48 -0.1 0.1
  backbone.body.layer2.0.downsample.2.running_mean: !uniform float32 48 -0.1 0.1
  backbone.body.layer2.0.downsample.2.running_var: !uniform float32 48 0.5 1.5
  backbone.body.layer2.0.downsample.2.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.body.layer3.0.conv1.weight: !uniform float32 48x48x1x1 -0.2 0.2
  backbone.body.layer3.0.bn1.weight: !uniform float32 48 0.5 1.5
  backbone.body.layer3.0.bn1.bias: !uniform float32 48 -0.1 0.1
  backbone.body.layer3.0.bn1.running_mean: !uniform float32 48 -0.1 0.1
  backbone.body.layer3.0.bn1.running_var: !uniform float32 48 0.5 1.5
  backbone.body.layer3.0.bn1.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.body.layer3.0.conv2.weight: !uniform float32 48x48x3x3 -0.08 0.08
  backbone.body.layer3.0.bn2.weight: !uniform float32 48 0.5 1.5
  backbone.body.layer3.0.bn2.bias: !uniform float32 48 -0.1 0.1
  backbone.body.layer3.0.bn2.running_mean: !uniform float32 48 -0.1 0.1
  backbone.body.layer3.0.bn2.running_var: !uniform float32 48 0.5 1.5
  backbone.body.layer3.0.bn2.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.body.layer3.0.conv3.weight: !uniform float32 192x48x1x1 -0.2 0.2
  backbone.body.layer3.0.bn3.weight: !uniform float32 192 0.5 1.5
  backbone.body.layer3.0.bn3.bias: !uniform float32 192 -0.1 0.1
  backbone.body.layer3.0.bn3.running_mean: !uniform float32 192 -0.1 0.1
  backbone.body.layer3.0.bn3.running_var: !uniform float32 192 0.5 1.5
  backbone.body.layer3.0.bn3.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.body.layer3.0.downsample.1.weight: !uniform float32 192x48x1x1 -0.2 0.2
  backbone.body.layer3.0.downsample.2.weight: !uniform float32 192 0.5 1.5
  backbone.body.layer3.0.downsample.2.bias: !uniform float32 192 -0.1 0.1
  backbone.body.layer3.0.downsample.2.running_mean: !uniform float32 192 -0.1 0.1
  backbone.body.layer3.0.downsample.2.running_var: !uniform float32 192 0.5 1.5
  backbone.body.layer3.0.downsample.2.num_batches_tracked: !tensor [int64, [], [0]]
  roi_heads.q_branch.hidden.weight: !uniform float32 8x384 -0.09 0.09
  roi_heads.q_branch.hidden.bias: !uniform float32 8 -0.1 0.1
  roi_heads.q_branch.output.weight: !uniform float32 13x8 -0.1 0.1
  roi_heads.q_branch.output.bias: !uniform float32 13 -0.1 0.1
  roi_heads.classifier.hidden.weight: !uniform float32 8x384 -0.09 0.09
  roi_heads.classifier.hidden.bias: !uniform float32 8 -0.1 0.1
  roi_heads.classifier.output.weight: !uniform float32 2x8 -0.6 0.6
  roi_heads.classifier.output.bias: !uniform float32 2 -0.1 0.1
  proposal_generator.census: !tensor [float32, [2, 128], [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
      0, 0, 0, 0, 0, 0, 0, 0, 0, 72.2735, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 72.2741, 72.2735, 0, 0,
      72.2735, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 72.2741, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
      0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
      0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
      0, 0, 0, 0, 0, 0, 72.2735, 72.2741, 0, 144.5476, 72.2735, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
      0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
      0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]]
  proposal_generator.fine.weight: !uniform float32 64x48x1x1 -0.2 0.2
  proposal_generator.fine.bias: !uniform float32 64 -0.1 0.1
  proposal_generator.coarse.weight: !uniform float32 256x192x1x1 -0.1 0.1
  proposal_generator.coarse.bias: !uniform float32 256 -0.1 0.1
  proposal_generator.hidden.weight: !uniform float32 64x64x3x3 -0.07 0.07
  proposal_generator.hidden.bias: !uniform float32 64 -0.1 0.1
  proposal_generator.output.weight: !uniform float32 5x64x1x1 -0.04 0.04
  proposal_generator.output.bias: !uniform float32 5 -0.1 0.1
config: |
  DATALOADER.FILTER_EMPTY_ANNOTATIONS: false
  DATALOADER.NUM_WORKERS: 0
  DATASETS.TEST:
  - data_test
  DATASETS.TRAIN:
  - data_train
  INPUT.BAND_SHARE: 0.0
  INPUT.COLOR_JITTER: 0.4
  INPUT.FORMAT: RGB
  INPUT.HEIGHT: 0
  INPUT.LATITUDE:
  - -90.0
  - 90.0
  INPUT.MAX_TILT: 180.0
  INPUT.ROTATION: any
  INPUT.TILE_SIZE: 0
  INPUT.WIDTH: 1280
  MODEL.BACKBONE.FREEZE_AT: 4
  MODEL.BACKBONE.NAME: build_timm_backbone
  MODEL.BOX_TYPE: ground
  MODEL.CLASSIFIER.NETWORK: spherical
  MODEL.CLASSIFIER.SPLIT: random
  MODEL.DEVICE: cpu
  MODEL.GSCNN.BANDWIDTHS:
  - 14
  - 8
  - 6
  MODEL.GSCNN.CHANNELS:
  - 128
  - 512
  MODEL.GSCNN.FC_DIMS:
  - 1024
  - 1024
  MODEL.GSCNN.LAYER_NORM: false
  MODEL.GSCNN.PLANAR_SCORES: false
  MODEL.GSCNN.S2_KERNEL:
  - 3
  - 8
  MODEL.GSCNN.SO3_KERNEL:
  - 3
  - 8
  - 3
  MODEL.META_ARCHITECTURE: OmniDRL
  MODEL.OMNIDRL.BATCH_SIZE: 12
  MODEL.OMNIDRL.CLASSIFIER_PERIOD: 1
  MODEL.OMNIDRL.CONV_DIMS: []
  MODEL.OMNIDRL.CROP_MARGIN:
  - 0.15
  - 0.27
  MODEL.OMNIDRL.CROP_SIZE:
  - 32
  - 16
  MODEL.OMNIDRL.DISCOUNT: 0.3
  MODEL.OMNIDRL.EPISODES: 8
  MODEL.OMNIDRL.EXPLORATION: boltzmann
  MODEL.OMNIDRL.EXPLORATION_LEVELS:
  - 0.5
  - 0.1
  MODEL.OMNIDRL.EXPLORATION_SHARE: 0.5
  MODEL.OMNIDRL.EXTRA_STATES: 20
  MODEL.OMNIDRL.FC_DIM: 8
  MODEL.OMNIDRL.GAIN_REWARD: 15.0
  MODEL.OMNIDRL.LOOKAHEAD_WEIGHT: 1.0
  MODEL.OMNIDRL.MAX_STEPS_TEST: 2
  MODEL.OMNIDRL.MAX_STEPS_TRAIN: 15
  MODEL.OMNIDRL.POSITIVE_IOU:
  - 0.1
  - 0.6
  MODEL.OMNIDRL.Q_WEIGHT: 0.1
  MODEL.OMNIDRL.RECTANGLES.STEP: 0.2
  MODEL.OMNIDRL.RECTANGLES.UNWRAPPED: []
  MODEL.OMNIDRL.REGRESSION_STEPS: 1
  MODEL.OMNIDRL.REGRESSION_WEIGHT: 10.0
  MODEL.OMNIDRL.RELATIVE_STEPS: true
  MODEL.OMNIDRL.REPLAY_MB: 1000
  MODEL.OMNIDRL.REPLAY_SIZE: 20
  MODEL.OMNIDRL.SEEDS.ARCS: 4
  MODEL.OMNIDRL.SEEDS.BOX:
  - 1.0
  - 1.0
  - 2.0
  MODEL.OMNIDRL.SEEDS.COUNT: 20
  MODEL.OMNIDRL.SEEDS.DISTANCES: []
  MODEL.OMNIDRL.SEEDS.LEAST_SCORE: 0.0
  MODEL.OMNIDRL.SEEDS.PIXELS_PER_METRE: 20.0
  MODEL.OMNIDRL.SPACE: ground
  MODEL.OMNIDRL.STEP_SIZES:
  - 0.06
  - 0.11
  - 0.15
  - 0.1
  MODEL.OMNIDRL.TARGET_PERIOD: 50
  MODEL.OMNIDRL.TRIGGER_IOU: 0.74
  MODEL.OMNIDRL.TRIGGER_MARGINS:
  - 0.5
  - 0.0
  - -0.5
  - -1.0
  - -1.5
  MODEL.OMNIDRL.TRIGGER_REWARD: 3.0
  MODEL.OMNIDRL.UNDO: false
  MODEL.OMNIDRL.UPRIGHT_CROPS: true
  MODEL.PIXEL_MEAN:
  - 123.675
  - 116.28
  - 103.53
  MODEL.PIXEL_STD:
  - 58.395
  - 57.12
  - 57.375
  MODEL.PRECISION: float32
  MODEL.PROPOSAL_GENERATOR.NAME: RingSeeds
  MODEL.ROI_HEADS.IN_FEATURES:
  - c4
  MODEL.ROI_HEADS.NAME: OmniDRLHead
  MODEL.ROI_HEADS.NMS_THRESH_TEST: 0.35
  MODEL.ROI_HEADS.NUM_CLASSES: 1
  MODEL.ROI_HEADS.SCORE_THRESH_TEST: 0.01
  MODEL.ROI_HEADS.VOTE_IOU: 1.0
  MODEL.RPN.SCORE_THRESH_TEST: 0.005
  MODEL.TIMM.NAME: test_resnet
  MODEL.TIMM.OUT_FEATURES:
  - c3
  - c4
  MODEL.TIMM.PRETRAINED: false
  OUTPUT_DIR: omnidrl
  SEED: 0
  SOLVER.BACKBONE_LR_FACTOR: 0.3
  SOLVER.CHECKPOINT_PERIOD: 999
  SOLVER.IMS_PER_BATCH: 1
  SOLVER.LR_SCHEDULER_NAME: WarmupCosineLR
  SOLVER.MAX_ITER: 150
  SOLVER.MOMENTUM: 0.0
  SOLVER.OPTIMIZER: SGD
  SOLVER.WARMUP_ITERS: 100
  SOLVER.WEIGHT_DECAY: 0.05
  TEST.DETECTIONS_PER_IMAGE: 5
  TEST.MAX_IMAGES: 0
  TEST.ONE_ROTATION_EACH: false
  TEST.OVERLAPS:
  - ground
  - rectangles
  TEST.ROTATIONS: 0
  TEST.ROTATION_OFFSET: 0.0
classes: [person]
category_ids: [1]
camera:
  version: 1
  model: unified
  size: [128, 128]
  focal: [54.0, 54.0]
  centre: [64.0, 64.0]
  skew: [0.0, 0.0]
  view: [8.0, 95.0]
  xi: 0.95
  distortion: [0.0, 0.0, 0.0, 0.0, 0.0]
  mount: {height: 2.0, pitch: -90.0, roll: 0.0, yaw: 0.0, mirrored: false}
camera_stated: true
iteration: 149
data_seed: 0
random:
- torch: !torch_random seeded
  numpy: [MT19937, !numpy_random seeded, 624, 0, 0.0]
learner:
  steps: 150
  transitions: 1200
  target: !ordered
    backbone.body.conv1.0.weight: !uniform float32 16x3x3x3 -0.3 0.3
    backbone.body.conv1.1.weight: !uniform float32 16 0.5 1.5
    backbone.body.conv1.1.bias: !uniform float32 16 -0.1 0.1
    backbone.body.conv1.1.running_mean: !uniform float32 16 -0.1 0.1
    backbone.body.conv1.1.running_var: !uniform float32 16 0.5 1.5
    backbone.body.conv1.1.num_batches_tracked: !tensor [int64, [], [0]]
    backbone.body.conv1.3.weight: !uniform float32 16x16x3x3 -0.1 0.1
    backbone.body.conv1.4.weight: !uniform float32 16 0.5 1.5
    backbone.body.conv1.4.bias: !uniform float32 16 -0.1 0.1
    backbone.body.conv1.4.running_mean: !uniform float32 16 -0.1 0.1
    backbone.body.conv1.4.running_var: !uniform float32 16 0.5 1.5
    backbone.body.conv1.4.num_batches_tracked: !tensor [int64, [], [0]]
    backbone.body.conv1.6.weight: !uniform float32 32x16x3x3 -0.1 0.1
    backbone.body.bn1.weight: !uniform float32 32 0.5 1.5
    backbone.body.bn1.bias: !uniform float32 32 -0.1 0.1
    backbone.body.bn1.running_mean: !uniform float32 32 -0.1 0.1
    backbone.body.bn1.running_var: !uniform float32 32 0.5 1.5
    backbone.body.bn1.num_batches_tracked: !tensor [int64, [], [0]]
    backbone.body.layer1.0.conv1.weight: !uniform float32 32x32x3x3 -0.1 0.1
    backbone.body.layer1.0.bn1.weight: !uniform float32 32 0.5 1.5
    backbone.body.layer1.0.bn1.bias: !uniform float32 32 -0.1 0.1
    backbone.body.layer1.0.bn1.running_mean: !uniform float32 32 -0.1 0.1
    backbone.body.layer1.0.bn1.running_var: !uniform float32 32 0.5 1.5
    backbone.body.layer1.0.bn1.num_batches_tracked: !tensor [int64, [], [0]]
    backbone.body.layer1.0.conv2.weight: !uniform float32 32x32x3x3 -0.1 0.1
    backbone.body.layer1.0.bn2.weight: !uniform float32 32 0.5 1.5
    backbone.body.layer1.0.bn2.bias: !uniform float32 32 -0.1 0.1
    backbone.body.layer1.0.bn2.running_mean: !uniform float32 32 -0.1 0.1
    backbone.body.layer1.0.bn2.running_var: !uniform float32 32 0.5 1.5
    backbone.body.layer1.0.bn2.num_batches_tracked: !tensor [int64, [], [0]]
    backbone.body.layer2.0.conv1.weight: !uniform float32 48x32x3x3 -0.1 0.1
    backbone.body.layer2.0.bn1.weight: !uniform float32 48 0.5 1.5
    backbone.body.layer2.0.bn1.bias: !uniform float32 48 -0.1 0.1
    backbone.body.layer2.0.bn1.running_mean: !uniform float32 48 -0.1 0.1
    backbone.body.layer2.0.bn1.running_var: !uniform float32 48 0.5 1.5
    backbone.body.layer2.0.bn1.num_batches_tracked: !tensor [int64, [], [0]]
    backbone.body.layer2.0.conv2.weight: !uniform float32 48x48x3x3 -0.08 0.08
    backbone.body.layer2.0.bn2.weight: !uniform float32 48 0.5 1.5
    backbone.body.layer2.0.bn2.bias: !uniform float32 48 -0.1 0.1
    backbone.body.layer2.0.bn2.running_mean: !uniform float32 48 -0.1 0.1
    backbone.body.layer2.0.bn2.running_var: !uniform float32 48 0.5 1.5
    backbone.body.layer2.0.bn2.num_batches_tracked: !tensor [int64, [], [0]]
    backbone.body.layer2.0.downsample.1.weight: !uniform float32 48x32x1x1 -0.3 0.3
    backbone.body.layer2.0.downsample.2.weight: !uniform float32 48 0.5 1.5
    backbone.body.layer2.0.downsample.2.bias: !uniform float32 48 -0.1 0.1
    backbone.body.layer2.0.downsample.2.running_mean: !uniform float32 48 -0.1 0.1
    backbone.body.layer2.0.downsample.2.running_var: !uniform float32 48 0.5 1.5
    backbone.body.layer2.0.downsample.2.num_batches_tracked: !tensor [int64, [], [0]]
    backbone.body.layer3.0.conv1.weight: !uniform float32 48x48x1x1 -0.2 0.2
    backbone.body.layer3.0.bn1.weight: !uniform float32 48 0.5 1.5
    backbone.body.layer3.0.bn1.bias: !uniform float32 48 -0.1 0.1
    backbone.body.layer3.0.bn1.running_mean: !uniform float32 48 -0.1 0.1
    backbone.body.layer3.0.bn1.running_var: !uniform float32 48 0.5 1.5
    backbone.body.layer3.0.bn1.num_batches_tracked: !tensor [int64, [], [0]]
    backbone.body.layer3.0.conv2.weight: !uniform float32 48x48x3x3 -0.08 0.08
    backbone.body.layer3.0.bn2.weight: !uniform float32 48 0.5 1.5
    backbone.body.layer3.0.bn2.bias: !uniform float32 48 -0.1 0.1
    backbone.body.layer3.0.bn2.running_mean: !uniform float32 48 -0.1 0.1
    backbone.body.layer3.0.bn2.running_var: !uniform float32 48 0.5 1.5
    backbone.body.layer3.0.bn2.num_batches_tracked: !tensor [int64, [], [0]]
    backbone.body.layer3.0.conv3.weight: !uniform float32 192x48x1x1 -0.2 0.2
    backbone.body.layer3.0.bn3.weight: !uniform float32 192 0.5 1.5
    backbone.body.layer3.0.bn3.bias: !uniform float32 192 -0.1 0.1
    backbone.body.layer3.0.bn3.running_mean: !uniform float32 192 -0.1 0.1
    backbone.body.layer3.0.bn3.running_var: !uniform float32 192 0.5 1.5
    backbone.body.layer3.0.bn3.num_batches_tracked: !tensor [int64, [], [0]]
    backbone.body.layer3.0.downsample.1.weight: !uniform float32 192x48x1x1 -0.2 0.2
    backbone.body.layer3.0.downsample.2.weight: !uniform float32 192 0.5 1.5
    backbone.body.layer3.0.downsample.2.bias: !uniform float32 192 -0.1 0.1
    backbone.body.layer3.0.downsample.2.running_mean: !uniform float32 192 -0.1 0.1
    backbone.body.layer3.0.downsample.2.running_var: !uniform float32 192 0.5 1.5
    backbone.body.layer3.0.downsample.2.num_batches_tracked: !tensor [int64, [], [0]]
    head.q_branch.hidden.weight: !uniform float32 8x384 -0.09 0.09
    head.q_branch.hidden.bias: !uniform float32 8 -0.1 0.1
    head.q_branch.output.weight: !uniform float32 13x8 -0.1 0.1
    head.q_branch.output.bias: !uniform float32 13 -0.1 0.1
    head.classifier.hidden.weight: !uniform float32 8x384 -0.09 0.09
    head.classifier.hidden.bias: !uniform float32 8 -0.1 0.1
    head.classifier.output.weight: !uniform float32 2x8 -0.6 0.6
    head.classifier.output.bias: !uniform float32 2 -0.1 0.1
  replay:
    frames:
    - !tuple [mirror/train/00000.jpg, true, {version: 1, model: unified, size: [128, 128], focal: [54.0, 54.0], centre: [
          64.0, 64.0], skew: [-0.0, -0.0], view: [8.0, 95.0], xi: 0.95, distortion: [0.0, 0.0, 0.0, -0.0, 0.0], mount: {height: 2.0,
          pitch: -90.0, roll: -0.0, yaw: -0.0, mirrored: false}}, !tensor [float32, [3, 4], [2.0953, -46.4789, 0.3571, 1.5869,
          2.0734, 64.127, 0.3938, 1.75, 1.0082, 167.9092, 0.6971, 1.8501]], !tensor [float32, [0, 4], []]]
    - !tuple [mirror/train/00001.jpg, false, {version: 1, model: unified, size: [128, 128], focal: [54.0, 54.0], centre: [
          64.0, 64.0], skew: [0.0, 0.0], view: [8.0, 95.0], xi: 0.95, distortion: [0.0, 0.0, 0.0, 0.0, 0.0], mount: {height: 2.0,
          pitch: -90.0, roll: 0.0, yaw: 0.0, mirrored: false}}, !tensor [float32, [2, 4], [3.8265, -112.6222, 0.374, 1.662,
          2.0158, -41.359, 0.4, 1.7779]], !tensor [float32, [0, 4], []]]
    - !tuple [mirror/train/00001.jpg, true, {version: 1, model: unified, size: [128, 128], focal: [54.0, 54.0], centre: [
          64.0, 64.0], skew: [-0.0, -0.0], view: [8.0, 95.0], xi: 0.95, distortion: [0.0, 0.0, 0.0, -0.0, 0.0], mount: {height: 2.0,
          pitch: -90.0, roll: -0.0, yaw: -0.0, mirrored: false}}, !tensor [float32, [2, 4], [3.8265, 112.6222, 0.374, 1.662,
          2.0158, 41.359, 0.4, 1.7779]], !tensor [float32, [0, 4], []]]
    - !tuple [mirror/train/00000.jpg, false, {version: 1, model: unified, size: [128, 128], focal: [54.0, 54.0], centre: [
          64.0, 64.0], skew: [0.0, 0.0], view: [8.0, 95.0], xi: 0.95, distortion: [0.0, 0.0, 0.0, 0.0, 0.0], mount: {height: 2.0,
          pitch: -90.0, roll: 0.0, yaw: 0.0, mirrored: false}}, !tensor [float32, [3, 4], [2.0953, 46.4789, 0.3571, 1.5869,
          2.0734, -64.127, 0.3938, 1.75, 1.0082, -167.9092, 0.6971, 1.8501]], !tensor [float32, [0, 4], []]]
    held: 4
    images: !tensor [int64, [20], [3, 2, 3, 1, 1, 0, 1, 3, 2, 3, 1, 1, 1, 3, 2, 3, 1, 1, 1, 0]]
    boxes: !tensor [float32, [20, 4], [3.0141, -63.6503, 0.8851, 2.5697, 2.1387, 40.4495, 0.6116, 1.8453, 2.5807, -64.1419,
        0.4478, 1.4971, 1.966, -40.5445, 0.353, 1.4454, 1.8514, -55.4316, 2.5583, 2.6386, 3.3963, 62.2646, 1.2507, 2.82, 3.6037,
        -115.4197, 0.9491, 1.7895, 3.2658, -63.6503, 0.9591, 2.7843, 2.1387, 40.4495, 0.7106, 1.8453, 2.7021, -64.1419, 0.4688,
        1.5675, 2.0551, -40.5445, 0.369, 1.5109, 3.6421, -113.4387, 0.5298, 1.5014, 3.6037, -117.0797, 0.9491, 1.7895, 3.2658,
        -63.6503, 1.1143, 2.7843, 2.1387, 40.4495, 0.8256, 1.8453, 2.8354, -64.1419, 0.4919, 1.6448, 2.0551, -40.5445, 0.4288,
        1.5109, 3.8138, -113.4387, 0.5548, 1.5722, 1.6967, -38.3801, 0.6973, 2.3081, 2.1302, -47.9822, 0.3287, 1.5245]]
    actions: !tensor [int64, [20], [0, 4, 0, 0, 0, 0, 3, 4, 4, 0, 4, 0, 4, 0, 4, 1, 4, 0, 0, 4]]
    also: [1, 3, 2, 3, 1, 1, 1, 0]
  returns: !uniform float32 87 -9 3
  episodes: !tensor [float32, [8, 6], [3.6037, -117.0797, 1.1027, 1.7895, 13, -4.8749, 3.5635, -63.6503, 1.2158, 3.0381, 11,
      -7.0947, 2.1387, 40.4495, 0.9592, 1.8453, 8, -5.8175, 2.7021, -64.1419, 0.4688, 1.5675, 7, 3.9656, 2.0551, -40.5445,
      0.4981, 1.5109, 4, 2.0049, 4.0026, -113.4387, 0.5822, 1.65, 2, 1.2613, 1.8229, -38.3801, 0.7492, 2.4798, 1, 0.0596,
      2.1302, -47.9822, 0.3819, 1.5245, 1, 0.2855]]
other_learners: []
optimizer:
  state: {}
  param_groups:
  - lr: 0.0
    weight_decay: 0.05
    momentum: 0.0
    dampening: 0
    nesterov: false
    maximize: false
    foreach: null
    differentiable: false
    fused: null
    initial_lr: 0.001
    params: [0, 1, 2, 3, 4, 5, 6, 7]
  - lr: 0.0
    weight_decay: 0.05
    momentum: 0.0
    dampening: 0
    nesterov: false
    maximize: false
    foreach: null
    differentiable: false
    fused: null
    initial_lr: 0.001
    params: [8, 9, 10, 11, 12, 13, 14, 15]
