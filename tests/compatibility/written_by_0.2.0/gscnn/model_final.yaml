format_version: 1
model: !ordered
  backbone.fpn_lateral3.weight: !uniform float32 8x48x1x1 -0.2 0.2
  backbone.fpn_lateral3.bias: !uniform float32 8 -0.1 0.1
  backbone.fpn_output3.weight: !uniform float32 8x8x3x3 -0.2 0.2
  backbone.fpn_output3.bias: !uniform float32 8 -0.1 0.1
  backbone.fpn_lateral4.weight: !uniform float32 8x192x1x1 -0.1 0.1
  backbone.fpn_lateral4.bias: !uniform float32 8 -0.1 0.1
  backbone.fpn_output4.weight: !uniform float32 8x8x3x3 -0.2 0.2
  backbone.fpn_output4.bias: !uniform float32 8 -0.1 0.1
  backbone.bottom_up.body.conv1.0.weight: !uniform float32 16x3x3x3 -0.3 0.3
  backbone.bottom_up.body.conv1.1.weight: !uniform float32 16 0.5 1.5
  backbone.bottom_up.body.conv1.1.bias: !uniform float32 16 -0.1 0.1
  backbone.bottom_up.body.conv1.1.running_mean: !uniform float32 16 -0.1 0.1
  backbone.bottom_up.body.conv1.1.running_var: !uniform float32 16 0.5 1.5
  backbone.bottom_up.body.conv1.1.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.bottom_up.body.conv1.3.weight: !uniform float32 16x16x3x3 -0.1 0.1
  backbone.bottom_up.body.conv1.4.weight: !uniform float32 16 0.5 1.5
  backbone.bottom_up.body.conv1.4.bias: !uniform float32 16 -0.1 0.1
  backbone.bottom_up.body.conv1.4.running_mean: !uniform float32 16 -0.1 0.1
  backbone.bottom_up.body.conv1.4.running_var: !uniform float32 16 0.5 1.5
  backbone.bottom_up.body.conv1.4.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.bottom_up.body.conv1.6.weight: !uniform float32 32x16x3x3 -0.1 0.1
  backbone.bottom_up.body.bn1.weight: !uniform float32 32 0.5 1.5
  backbone.bottom_up.body.bn1.bias: !uniform float32 32 -0.1 0.1
  backbone.bottom_up.body.bn1.running_mean: !uniform float32 32 -0.1 0.1
  backbone.bottom_up.body.bn1.running_var: !uniform float32 32 0.5 1.5
  backbone.bottom_up.body.bn1.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.bottom_up.body.layer1.0.conv1.weight: !uniform float32 32x32x3x3 -0.1 0.1
  backbone.bottom_up.body.layer1.0.bn1.weight: !uniform float32 32 0.5 1.5
  backbone.bottom_up.body.layer1.0.bn1.bias: !uniform float32 32 -0.1 0.1
  backbone.bottom_up.body.layer1.0.bn1.running_mean: !uniform float32 32 -0.1 0.1
  backbone.bottom_up.body.layer1.0.bn1.running_var: !uniform float32 32 0.5 1.5
  backbone.bottom_up.body.layer1.0.bn1.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.bottom_up.body.layer1.0.conv2.weight: !uniform float32 32x32x3x3 -0.1 0.1
  backbone.bottom_up.body.layer1.0.bn2.weight: !uniform float32 32 0.5 1.5
  backbone.bottom_up.body.layer1.0.bn2.bias: !uniform float32 32 -0.1 0.1
  backbone.bottom_up.body.layer1.0.bn2.running_mean: !uniform float32 32 -0.1 0.1
  backbone.bottom_up.body.layer1.0.bn2.running_var: !uniform float32 32 0.5 1.5
  backbone.bottom_up.body.layer1.0.bn2.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.bottom_up.body.layer2.0.conv1.weight: !uniform float32 48x32x3x3 -0.1 0.1
  backbone.bottom_up.body.layer2.0.bn1.weight: !uniform float32 48 0.5 1.5
  backbone.bottom_up.body.layer2.0.bn1.bias: !uniform float32 48 -0.1 0.1
  backbone.bottom_up.body.layer2.0.bn1.running_mean: !uniform float32 48 -0.1 0.1
  backbone.bottom_up.body.layer2.0.bn1.running_var: !uniform float32 48 0.5 1.5
  backbone.bottom_up.body.layer2.0.bn1.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.bottom_up.body.layer2.0.conv2.weight: !uniform float32 48x48x3x3 -0.08 0.08
  backbone.bottom_up.body.layer2.0.bn2.weight: !uniform float32 48 0.5 1.5
  backbone.bottom_up.body.layer2.0.bn2.bias: !uniform float32 48 -0.1 0.1
  backbone.bottom_up.body.layer2.0.bn2.running_mean: !uniform float32 48 -0.1 0.1
  backbone.bottom_up.body.layer2.0.bn2.running_var: !uniform float32 48 0.5 1.5
  backbone.bottom_up.body.layer2.0.bn2.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.bottom_up.body.layer2.0.downsample.1.weight: !uniform float32 48x32x1x1 -0.3 0.3
  backbone.bottom_up.body.layer2.0.downsample.2.weight: !uniform float32 48 0.5 1.5
  backbone.bottom_up.body.layer2.0.downsample.2.bias: !uniform float32 48 -0.1 0.1
  backbone.bottom_up.body.layer2.0.downsample.2.running_mean: !uniform float32 48 -0.1 0.1
  backbone.bottom_up.body.layer2.0.downsample.2.running_var: !uniform float32 48 0.5 1.5
  backbone.bottom_up.body.layer2.0.downsample.2.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.bottom_up.body.layer3.0.conv1.weight: !uniform float32 48x48x1x1 -0.2 0.2
  backbone.bottom_up.body.layer3.0.bn1.weight: !uniform float32 48 0.5 1.5
  backbone.bottom_up.body.layer3.0.bn1.bias: !uniform float32 48 -0.1 0.1
  backbone.bottom_up.body.layer3.0.bn1.running_mean: !uniform float32 48 -0.1 0.1
  backbone.bottom_up.body.layer3.0.bn1.running_var: !uniform float32 48 0.5 1.5
  backbone.bottom_up.body.layer3.0.bn1.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.bottom_up.body.layer3.0.conv2.weight: !uniform float32 48x48x3x3 -0.08 0.08
  backbone.bottom_up.body.layer3.0.bn2.weight: !uniform float32 48 0.5 1.5
  backbone.bottom_up.body.layer3.0.bn2.bias: !uniform float32 48 -0.1 0.1
  backbone.bottom_up.body.layer3.0.bn2.running_mean: !uniform float32 48 -0.1 0.1
  backbone.bottom_up.body.layer3.0.bn2.running_var: !uniform float32 48 0.5 1.5
  backbone.bottom_up.body.layer3.0.bn2.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.bottom_up.body.layer3.0.conv3.weight: !uniform float32 192x48x1x1 -0.2 0.2
  backbone.bottom_up.body.layer3.0.bn3.weight: !uniform float32 192 0.5 1.5
  backbone.bottom_up.body.layer3.0.bn3.bias: !uniform float32 192 -0.1 0.1
  backbone.bottom_up.body.layer3.0.bn3.running_mean: !uniform float32 192 -0.1 0.1
  backbone.bottom_up.body.layer3.0.bn3.running_var: !uniform float32 192 0.5 1.5
  backbone.bottom_up.body.layer3.0.bn3.num_batches_tracked: !tensor [int64, [], [0]]
  backbone.bottom_up.body.layer3.0.downsample.1.weight: !uniform float32 192x48x1x1 -0.2 0.2
  backbone.bottom_up.body.layer3.0.downsample.2.weight: !uniform float32 192 0.5 1.5
  backbone.bottom_up.body.layer3.0.downsample.2.bias: !uniform float32 192 -0.1 0.1
  backbone.bottom_up.body.layer3.0.downsample.2.running_mean: !uniform float32 192 -0.1 0.1
  backbone.bottom_up.body.layer3.0.downsample.2.running_var: !uniform float32 192 0.5 1.5
  backbone.bottom_up.body.layer3.0.downsample.2.num_batches_tracked: !tensor [int64, [], [0]]
  proposal_generator.rpn_head.conv.weight: !uniform float32 8x8x3x3 -0.2 0.2
  proposal_generator.rpn_head.conv.bias: !uniform float32 8 -0.1 0.1
  proposal_generator.rpn_head.objectness_logits.weight: !uniform float32 9x8x1x1 -0.6 0.6
  proposal_generator.rpn_head.objectness_logits.bias: !uniform float32 9 -0.1 0.1
  proposal_generator.rpn_head.anchor_deltas.weight: !uniform float32 36x8x1x1 -0.1 0.1
  proposal_generator.rpn_head.anchor_deltas.bias: !uniform float32 36 -0.1 0.1
  roi_heads.box_head.fc1.weight: !uniform float32 8x392 -0.09 0.09
  roi_heads.box_head.fc1.bias: !uniform float32 8 -0.1 0.1
  roi_heads.box_head.fc2.weight: !uniform float32 8x8 -0.6 0.6
  roi_heads.box_head.fc2.bias: !uniform float32 8 -0.1 0.1
  roi_heads.box_predictor.cls_score.weight: !uniform float32 6x8 -0.6 0.6
  roi_heads.box_predictor.cls_score.bias: !uniform float32 6 -0.1 0.1
  roi_heads.box_predictor.bbox_pred.weight: !uniform float32 4x8 -0.6 0.6
  roi_heads.box_predictor.bbox_pred.bias: !uniform float32 4 -0.1 0.1
  roi_heads.box_predictor.spherical_score.weight: !uniform float32 6x8 -0.6 0.6
  roi_heads.box_predictor.spherical_score.bias: !uniform float32 6 -0.1 0.1
  roi_heads.spherical_head.net.s2.weight: !uniform float32 24x4x8 -0.1 0.1
  roi_heads.spherical_head.net.s2.bias: !uniform float32 4 -0.1 0.1
  roi_heads.spherical_head.net.so3.0.weight: !uniform float32 72x4x4 -0.1 0.1
  roi_heads.spherical_head.net.so3.0.bias: !uniform float32 4 -0.1 0.1
  roi_heads.spherical_head.layers.norm.weight: !uniform float32 4 0.5 1.5
  roi_heads.spherical_head.layers.norm.bias: !uniform float32 4 -0.1 0.1
  roi_heads.spherical_head.layers.fc1.weight: !uniform float32 8x4 -0.9 0.9
  roi_heads.spherical_head.layers.fc1.bias: !uniform float32 8 -0.1 0.1
config: |
  DATALOADER.FILTER_EMPTY_ANNOTATIONS: false
  DATALOADER.NUM_WORKERS: 0
  DATASETS.TEST:
  - data_test
  DATASETS.TRAIN:
  - data_train
  INPUT.BAND_SHARE: 0.9
  INPUT.COLOR_JITTER: 0.3
  INPUT.FORMAT: RGB
  INPUT.HEIGHT: 0
  INPUT.LATITUDE:
  - -90.0
  - 90.0
  INPUT.MAX_TILT: 180.0
  INPUT.ROTATION: any
  INPUT.TILE_SIZE: 0
  INPUT.WIDTH: 128
  MODEL.ANCHOR_GENERATOR.ASPECT_RATIOS:
  - - 0.4
    - 1.0
    - 2.5
  MODEL.ANCHOR_GENERATOR.SIZES:
  - - 16
    - 28
    - 48
  - - 80
    - 130
    - 220
  MODEL.BACKBONE.FREEZE_AT: 4
  MODEL.BACKBONE.NAME: build_timm_fpn_backbone
  MODEL.BOX_TYPE: wrapped
  MODEL.CLASSIFIER.NETWORK: spherical
  MODEL.CLASSIFIER.SPLIT: random
  MODEL.DEVICE: cpu
  MODEL.FPN.IN_FEATURES:
  - c3
  - c4
  MODEL.FPN.OUT_CHANNELS: 8
  MODEL.GSCNN.BANDWIDTHS:
  - 14
  - 6
  - 4
  MODEL.GSCNN.CHANNELS:
  - 4
  - 4
  MODEL.GSCNN.FC_DIMS:
  - 8
  MODEL.GSCNN.LAYER_NORM: true
  MODEL.GSCNN.PLANAR_SCORES: true
  MODEL.GSCNN.S2_KERNEL:
  - 3
  - 8
  MODEL.GSCNN.SO3_KERNEL:
  - 3
  - 8
  - 3
  MODEL.META_ARCHITECTURE: GSCNN
  MODEL.OMNIDRL.BATCH_SIZE: 32
  MODEL.OMNIDRL.CLASSIFIER_PERIOD: 4
  MODEL.OMNIDRL.CONV_DIMS:
  - 64
  - 64
  MODEL.OMNIDRL.CROP_MARGIN:
  - 0.0
  - 0.0
  MODEL.OMNIDRL.CROP_SIZE:
  - 224
  - 224
  MODEL.OMNIDRL.DISCOUNT: 0.7
  MODEL.OMNIDRL.EPISODES: 8
  MODEL.OMNIDRL.EXPLORATION: boltzmann
  MODEL.OMNIDRL.EXPLORATION_LEVELS:
  - 1.0
  - 0.1
  MODEL.OMNIDRL.EXPLORATION_SHARE: 0.5
  MODEL.OMNIDRL.EXTRA_STATES: 0
  MODEL.OMNIDRL.FC_DIM: 512
  MODEL.OMNIDRL.GAIN_REWARD: 0.0
  MODEL.OMNIDRL.LOOKAHEAD_WEIGHT: 0.0
  MODEL.OMNIDRL.MAX_STEPS_TEST: 80
  MODEL.OMNIDRL.MAX_STEPS_TRAIN: 80
  MODEL.OMNIDRL.POSITIVE_IOU:
  - 0.0
  - 0.0
  MODEL.OMNIDRL.Q_WEIGHT: 1.0
  MODEL.OMNIDRL.RECTANGLES.STEP: 0.2
  MODEL.OMNIDRL.RECTANGLES.UNWRAPPED: []
  MODEL.OMNIDRL.REGRESSION_STEPS: 0
  MODEL.OMNIDRL.REGRESSION_WEIGHT: 0.0
  MODEL.OMNIDRL.RELATIVE_STEPS: false
  MODEL.OMNIDRL.REPLAY_MB: 1000
  MODEL.OMNIDRL.REPLAY_SIZE: 50000
  MODEL.OMNIDRL.SEEDS.ARCS: 4
  MODEL.OMNIDRL.SEEDS.BOX:
  - 1.0
  - 1.0
  - 2.0
  MODEL.OMNIDRL.SEEDS.COUNT: 20
  MODEL.OMNIDRL.SEEDS.DISTANCES: []
  MODEL.OMNIDRL.SEEDS.LEAST_SCORE: 0.2
  MODEL.OMNIDRL.SEEDS.PIXELS_PER_METRE: 20.0
  MODEL.OMNIDRL.SPACE: ground
  MODEL.OMNIDRL.STEP_SIZES:
  - 0.15
  - 2.0
  - 0.1
  - 0.1
  MODEL.OMNIDRL.TARGET_PERIOD: 500
  MODEL.OMNIDRL.TRIGGER_IOU: 0.6
  MODEL.OMNIDRL.TRIGGER_MARGINS:
  - 0.0
  MODEL.OMNIDRL.TRIGGER_REWARD: 10.0
  MODEL.OMNIDRL.UNDO: true
  MODEL.OMNIDRL.UPRIGHT_CROPS: false
  MODEL.PIXEL_MEAN:
  - 123.675
  - 116.28
  - 103.53
  MODEL.PIXEL_STD:
  - 58.395
  - 57.12
  - 57.375
  MODEL.PRECISION: float32
  MODEL.PROPOSAL_GENERATOR.NAME: PanoramaRPN
  MODEL.ROI_BOX_HEAD.BBOX_REG_LOSS_TYPE: giou
  MODEL.ROI_BOX_HEAD.BBOX_REG_LOSS_WEIGHT: 5.0
  MODEL.ROI_BOX_HEAD.CLS_AGNOSTIC_BBOX_REG: true
  MODEL.ROI_BOX_HEAD.FC_DIM: 8
  MODEL.ROI_BOX_HEAD.NAME: FastRCNNConvFCHead
  MODEL.ROI_BOX_HEAD.NUM_FC: 2
  MODEL.ROI_BOX_HEAD.POOLER_RESOLUTION: 7
  MODEL.ROI_BOX_HEAD.POOLER_SAMPLING_RATIO: 2
  MODEL.ROI_BOX_HEAD.POOLER_TYPE: Sampled
  MODEL.ROI_HEADS.BATCH_SIZE_PER_IMAGE: 16
  MODEL.ROI_HEADS.IN_FEATURES:
  - p3
  - p4
  MODEL.ROI_HEADS.NAME: GSCNNROIHeads
  MODEL.ROI_HEADS.NMS_THRESH_TEST: 0.4
  MODEL.ROI_HEADS.NUM_CLASSES: 5
  MODEL.ROI_HEADS.POSITIVE_FRACTION: 0.5
  MODEL.ROI_HEADS.SCORE_THRESH_TEST: 0.01
  MODEL.ROI_HEADS.VOTE_IOU: 0.5
  MODEL.RPN.IN_FEATURES:
  - p3
  - p4
  MODEL.RPN.POST_NMS_TOPK_TEST: 100
  MODEL.RPN.POST_NMS_TOPK_TRAIN: 256
  MODEL.RPN.PRE_NMS_TOPK_TEST: 200
  MODEL.RPN.PRE_NMS_TOPK_TRAIN: 300
  MODEL.RPN.SCORE_THRESH_TEST: 0.005
  MODEL.TIMM.NAME: test_resnet
  MODEL.TIMM.OUT_FEATURES:
  - c4
  MODEL.TIMM.PRETRAINED: false
  OUTPUT_DIR: gscnn
  SEED: 0
  SOLVER.BACKBONE_LR_FACTOR: 0.3
  SOLVER.BASE_LR: 0.0006
  SOLVER.CHECKPOINT_PERIOD: 999
  SOLVER.IMS_PER_BATCH: 1
  SOLVER.LR_SCHEDULER_NAME: WarmupCosineLR
  SOLVER.MAX_ITER: 150
  SOLVER.OPTIMIZER: AdamW
  SOLVER.WARMUP_ITERS: 100
  SOLVER.WEIGHT_DECAY: 0.05
  TEST.DETECTIONS_PER_IMAGE: 5
  TEST.MAX_IMAGES: 0
  TEST.ONE_ROTATION_EACH: false
  TEST.OVERLAPS:
  - wrapped
  - planar
  TEST.ROTATIONS: 0
  TEST.ROTATION_OFFSET: 0.0
classes: [light, crosswalk, warning_line, car, pedestrian]
category_ids: [1, 2, 3, 4, 5]
camera:
  model: equirectangular
  latitude: [-90.0, 90.0]
camera_stated: false
iteration: 149
data_seed: 0
random:
- torch: !torch_random seeded
  numpy: [MT19937, !numpy_random seeded, 624, 0, 0.0]
optimizer:
  state:
    0:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 8x48x1x1 -0.01 0.01
      exp_avg_sq: !uniform float32 8x48x1x1 0 0.001
    1:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 8 -0.01 0.01
      exp_avg_sq: !uniform float32 8 0 0.001
    2:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 8x8x3x3 -0.01 0.01
      exp_avg_sq: !uniform float32 8x8x3x3 0 0.001
    3:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 8 -0.01 0.01
      exp_avg_sq: !uniform float32 8 0 0.001
    4:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 8x192x1x1 -0.01 0.01
      exp_avg_sq: !uniform float32 8x192x1x1 0 0.001
    5:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 8 -0.01 0.01
      exp_avg_sq: !uniform float32 8 0 0.001
    6:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 8x8x3x3 -0.01 0.01
      exp_avg_sq: !uniform float32 8x8x3x3 0 0.001
    7:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 8 -0.01 0.01
      exp_avg_sq: !uniform float32 8 0 0.001
    8:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 8x8x3x3 -0.01 0.01
      exp_avg_sq: !uniform float32 8x8x3x3 0 0.001
    9:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 8 -0.01 0.01
      exp_avg_sq: !uniform float32 8 0 0.001
    10:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 9x8x1x1 -0.01 0.01
      exp_avg_sq: !uniform float32 9x8x1x1 0 0.001
    11:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 9 -0.01 0.01
      exp_avg_sq: !uniform float32 9 0 0.001
    12:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 36x8x1x1 -0.01 0.01
      exp_avg_sq: !uniform float32 36x8x1x1 0 0.001
    13:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 36 -0.01 0.01
      exp_avg_sq: !uniform float32 36 0 0.001
    14:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 8x392 -0.01 0.01
      exp_avg_sq: !uniform float32 8x392 0 0.001
    15:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 8 -0.01 0.01
      exp_avg_sq: !uniform float32 8 0 0.001
    16:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 8x8 -0.01 0.01
      exp_avg_sq: !uniform float32 8x8 0 0.001
    17:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 8 -0.01 0.01
      exp_avg_sq: !uniform float32 8 0 0.001
    18:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 6x8 -0.01 0.01
      exp_avg_sq: !uniform float32 6x8 0 0.001
    19:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 6 -0.01 0.01
      exp_avg_sq: !uniform float32 6 0 0.001
    20:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 4x8 -0.01 0.01
      exp_avg_sq: !uniform float32 4x8 0 0.001
    21:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 4 -0.01 0.01
      exp_avg_sq: !uniform float32 4 0 0.001
    22:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 6x8 -0.01 0.01
      exp_avg_sq: !uniform float32 6x8 0 0.001
    23:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 6 -0.01 0.01
      exp_avg_sq: !uniform float32 6 0 0.001
    24:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 24x4x8 -0.01 0.01
      exp_avg_sq: !uniform float32 24x4x8 0 0.001
    25:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 4 -0.01 0.01
      exp_avg_sq: !uniform float32 4 0 0.001
    26:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 72x4x4 -0.01 0.01
      exp_avg_sq: !uniform float32 72x4x4 0 0.001
    27:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 4 -0.01 0.01
      exp_avg_sq: !uniform float32 4 0 0.001
    28:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 8x4 -0.01 0.01
      exp_avg_sq: !uniform float32 8x4 0 0.001
    29:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 8 -0.01 0.01
      exp_avg_sq: !uniform float32 8 0 0.001
    30:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 4 -0.01 0.01
      exp_avg_sq: !uniform float32 4 0 0.001
    31:
      step: !tensor [float32, [], [150]]
      exp_avg: !uniform float32 4 -0.01 0.01
      exp_avg_sq: !uniform float32 4 0 0.001
  param_groups:
  - lr: 0.0
    weight_decay: 0.05
    betas: !tuple [0.9, 0.999]
    eps: 1.0e-08
    amsgrad: false
    maximize: false
    foreach: null
    capturable: false
    differentiable: false
    fused: true
    decoupled_weight_decay: true
    initial_lr: 0.00017999999999999998
    params: [0, 1, 2, 3, 4, 5, 6, 7]
  - lr: 0.0
    weight_decay: 0.05
    betas: !tuple [0.9, 0.999]
    eps: 1.0e-08
    amsgrad: false
    maximize: false
    foreach: null
    capturable: false
    differentiable: false
    fused: true
    decoupled_weight_decay: true
    initial_lr: 0.0006
    params: [8, 9, 10, 11, 12, 13]
  - lr: 0.0
    weight_decay: 0.05
    betas: !tuple [0.9, 0.999]
    eps: 1.0e-08
    amsgrad: false
    maximize: false
    foreach: null
    capturable: false
    differentiable: false
    fused: true
    decoupled_weight_decay: true
    initial_lr: 0.0006
    params: [14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29]
  - lr: 0.0
    weight_decay: 0.0
    betas: !tuple [0.9, 0.999]
    eps: 1.0e-08
    amsgrad: false
    maximize: false
    foreach: null
    capturable: false
    differentiable: false
    fused: true
    decoupled_weight_decay: true
    initial_lr: 0.0006
    params: [30, 31]
