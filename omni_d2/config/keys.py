"""Every config key that omni_d2 adds, with its meaning."""

from detectron2.config import CfgNode

from .. import modeling  # noqa: F401  (registers by importing)
from ..data import register_whu


def add_omni_config(cfg: CfgNode) -> None:
    """Add omni_d2's keys to the detectron2 config `cfg`, and register its models and data sets."""
    register_whu()

    # What the detector predicts.
    #   "wrapped": rectangles that may cross the seam, from a network that has no seam
    #   "spherical": (lon, lat, fov_x, fov_y, roll), from the same network
    #   "planar": rectangles in a flat picture, as in stock detectron2
    #   "ground": OmniDRL's (rho, beta, w, h), for a camera whose height is known
    cfg.MODEL.BOX_TYPE = "wrapped"
    # The number type of convolutions and matrix products: "float32", "bfloat16", or "auto" for
    # bfloat16 where the hardware has it natively.
    cfg.MODEL.PRECISION = "auto"

    # build_timm_backbone and build_timm_fpn_backbone. Their features are "c2" to "c5", by the
    # power of two of their stride. MODEL.BACKBONE.FREEZE_AT n freezes the stages up to stride 2^n.
    cfg.MODEL.TIMM = CfgNode()
    cfg.MODEL.TIMM.NAME = "resnet18.tv_in1k"
    # Start from timm's ImageNet weights, unless MODEL.WEIGHTS is set.
    cfg.MODEL.TIMM.PRETRAINED = True
    cfg.MODEL.TIMM.OUT_FEATURES = ["c4"]

    # In testing, proposals with a lower chance of being an object are filtered out.
    cfg.MODEL.RPN.SCORE_THRESH_TEST = 0.005

    # After NMS, each detection becomes the score-weighted mean of the boxes of its class that
    # overlap it by more than this IoU. 1 turns that off.
    cfg.MODEL.ROI_HEADS.VOTE_IOU = 1.0
    # An object's class learns a chance that rises with the IoU of its box, in place of 1. So the
    # tightest boxes score highest.
    cfg.MODEL.ROI_HEADS.GRADED_SCORES = False
    # A detection's score is the geometric mean of its class's chance and its proposal's score, in
    # which the proposal has this share. It is for AlignedRPN, whose scores say how well boxes fit.
    cfg.MODEL.ROI_HEADS.PROPOSAL_SHARE = 0.0

    # GSCNNROIHeads, and its rivals PlanarGridROIHeads and SCNNROIHeads.
    # The planar branch is MODEL.ROI_BOX_HEAD.
    cfg.MODEL.GSCNN = CfgNode()
    # Channels after the S2 convolution and after each SO(3) convolution.
    cfg.MODEL.GSCNN.CHANNELS = [128, 512]
    # B of the input grid, and after each convolution.
    cfg.MODEL.GSCNN.BANDWIDTHS = [14, 8, 6]
    # Kernel points: rings x points per ring, and on SO(3) also x twists.
    cfg.MODEL.GSCNN.S2_KERNEL = [3, 8]
    cfg.MODEL.GSCNN.SO3_KERNEL = [3, 8, 3]
    # Widths of the FC layers between the integral over SO(3) and the class scores.
    cfg.MODEL.GSCNN.FC_DIMS = [1024, 1024]
    # Apply LayerNorm to the integral. Not in the paper.
    cfg.MODEL.GSCNN.LAYER_NORM = False
    # Add class scores from the planar branch to the spherical ones. Not in the paper.
    cfg.MODEL.GSCNN.PLANAR_SCORES = False

    # ObjectClassifier: "spherical" with the sizes of MODEL.GSCNN, or "planar" with its channels.
    cfg.MODEL.CLASSIFIER = CfgNode()
    cfg.MODEL.CLASSIFIER.NETWORK = "spherical"
    # How the objects of all images are split: "random", with two thirds to train on, or
    # "left_right", to train on the left half of the sphere.
    cfg.MODEL.CLASSIFIER.SPLIT = "random"

    _add_omnidrl_config(cfg)

    # The size that the network sees, in training and testing. Without a seam, the width must be
    # a multiple of the backbone's coarsest stride. Height 0 keeps degrees square.
    cfg.INPUT.WIDTH = 1280
    cfg.INPUT.HEIGHT = 0
    # Cut that picture into equal bands of rows, and scale each to its own height, from the top.
    # Not for tiles or spherical boxes.
    cfg.INPUT.ROW_HEIGHTS = []
    # Choose the view from the training data: the image itself or a panorama; WIDTH and HEIGHT if
    # they are 0; and MODEL.ANCHOR_GENERATOR's SIZES and ASPECT_RATIOS if they are empty. It also
    # recognises a lens that the data does not state. A trained model keeps the choice. Tiles,
    # spherical boxes and ROTATION "full" are not fitted: they get a width of 768 and usual anchors.
    cfg.INPUT.FIT_VIEW = False
    # Whether FIT_VIEW also chooses ROW_HEIGHTS, unless those or HEIGHT are given.
    cfg.INPUT.SQUEEZE_ROWS = False
    # Whether FIT_VIEW chose HEIGHT, which then follows another WIDTH or LATITUDE. Training sets it.
    cfg.INPUT.FITTED_HEIGHT = False
    # Train on square tiles of this side, and predict in such tiles, at full and each half scale.
    # INPUT.WIDTH is then only a limit. For wrapped boxes; 0 takes panoramas whole.
    cfg.INPUT.TILE_SIZE = 0
    # The (south, north) band that the panoramas cover. Training takes it from the data.
    cfg.INPUT.LATITUDE = [-90.0, 90.0]
    # Whether the images come from a lens or a crop, and not as 360-degree panoramas. Training
    # takes it from the data, so that tools which know no cameras can refuse the model.
    cfg.INPUT.UNWRAPPED = False
    # Random rotation in training: "none"; about the vertical axis by one of the paper's "eight"
    # angles or by "any" angle; or "full", to any orientation in 3D.
    cfg.INPUT.ROTATION = "any"
    # With "full", the largest angle between the old and the new vertical.
    cfg.INPUT.MAX_TILT = 180.0
    # Brightness, contrast and colour balance vary by up to this share in training.
    cfg.INPUT.COLOR_JITTER = 0.0
    # Objects' sizes vary by up to about this share in training: in the mosaics if there are any,
    # and else by resizing the view. A batch of several panoramas is not resized.
    cfg.INPUT.ZOOM = 0.0
    # This share of the training inputs are mosaics of the surroundings of objects in many images.
    # Neither this nor ZOOM acts on tiles, on spherical boxes or with ROTATION "full".
    cfg.INPUT.MOSAICS = 0.0
    # This share of the objects in a mosaic is enlarged, as if they came much nearer.
    cfg.INPUT.CLOSE_UPS = 0.0
    # This share of the training images is cut down to the rows that hold objects, which saves the
    # time spent on sky and ground. The others teach that background. Not for spherical boxes.
    cfg.INPUT.BAND_SHARE = 0.0

    # The sets on which training is watched and its best checkpoint is chosen. None of them may be
    # a test set. Empty: the data's `val` split if that is not the test, or else held-out images.
    cfg.DATASETS.VAL = ()
    # How many times training scores them, evenly over the run. With 0, no image is held out.
    cfg.TEST.VALIDATIONS = 0

    # Above 0, the schedule spans so many minutes of training, in place of SOLVER.MAX_ITER steps.
    cfg.SOLVER.MINUTES = 0.0
    # "SGD", "AdamW" or "Muon". SOLVER.CLIP_GRADIENTS.CLIP_TYPE may also be "full_model".
    cfg.SOLVER.OPTIMIZER = "SGD"
    # The backbone's learning rate, as a share of SOLVER.BASE_LR.
    cfg.SOLVER.BACKBONE_LR_FACTOR = 1.0
    # Likewise for the layers that an FPN adds to the backbone. 0 gives them the backbone's rate.
    cfg.SOLVER.FPN_LR_FACTOR = 0.0

    # Score with these overlaps: "wrapped" (objects whole), "planar" (boxes cut at the seam) and
    # "spherical"; for ground boxes, "ground" (their pixels) and "rectangles" (around them).
    # The first gives the result "bbox", and the others "bbox_<overlap>".
    cfg.TEST.OVERLAPS = ["wrapped", "planar"]
    # Also score each test image turned to this many even angles about the vertical axis, as
    # "rotated_bbox". The paper's Table 6 has 8.
    cfg.TEST.ROTATIONS = 0
    # Degrees added to those angles, so that they do not fall on the network's stride.
    cfg.TEST.ROTATION_OFFSET = 0.0
    # Give each image only one of those angles, in turn. That estimates the same score sooner.
    cfg.TEST.ONE_ROTATION_EACH = False
    # Score at most so many evenly spaced images of a test set. 0 scores all.
    cfg.TEST.MAX_IMAGES = 0


def _add_omnidrl_config(cfg: CfgNode) -> None:
    """The defaults leave out everything that is not in the paper."""
    drl = cfg.MODEL.OMNIDRL = CfgNode()

    # What the agent moves: "ground" boxes, or the "rectangles" of the paper's rivals.
    drl.SPACE = "ground"
    # A rectangle's step, as a share of its sides; and to work on the unwrapped image, its band of
    # latitudes as [south, north].
    drl.RECTANGLES = CfgNode()
    drl.RECTANGLES.STEP = 0.2
    drl.RECTANGLES.UNWRAPPED = []

    # A state's crop: rows and columns, and how far it reaches past the box each way, as shares.
    drl.CROP_SIZE = [224, 224]
    drl.CROP_MARGIN = [0.0, 0.0]
    # Sample the box's own plane, so that people stand upright whatever the camera.
    drl.UPRIGHT_CROPS = False
    # Each branch of the head: its convolutions of stride 2, and its hidden FC layer.
    drl.CONV_DIMS = [64, 64]
    drl.FC_DIM = 512

    # How far an action moves rho, beta, w and h: in metres and degrees, or as shares of the box
    # as it looks. A relative step in rho moves the feet, and keeps the box's size in the image.
    drl.STEP_SIZES = [0.15, 2.0, 0.1, 0.1]
    drl.RELATIVE_STEPS = False
    # tau and alpha of (21).
    drl.TRIGGER_IOU = 0.6
    drl.TRIGGER_REWARD = 10.0
    # Above 0, a move earns this times its gain in IoU, within -1 to 1, in place of (22).
    drl.GAIN_REWARD = 0.0
    # The most actions in an episode. With 0 in testing, there is no agent.
    drl.MAX_STEPS_TRAIN = 80
    drl.MAX_STEPS_TEST = 80
    # In testing, a move may take back the one before.
    drl.UNDO = True
    # In testing, how far the trigger's value must lead the best move's, step by step. The last
    # holds from there on. Falling margins make the agent exacting at first, and then content.
    drl.TRIGGER_MARGINS = [0.0]

    # Each step acts once in this many episodes, and learns from a batch of replayed transitions.
    drl.EPISODES = 8
    drl.BATCH_SIZE = 32
    # The replay holds at most so many transitions, and so many megabytes of images.
    drl.REPLAY_SIZE = 50_000
    drl.REPLAY_MB = 1000
    # gamma, and C: the steps between copies to the target network.
    drl.DISCOUNT = 0.7
    drl.TARGET_PERIOD = 500
    # "boltzmann", "epsilon_greedy", or "guided", whose random actions are rewarded ones. The
    # temperature or epsilon falls between the levels over that share of the run.
    drl.EXPLORATION = "boltzmann"
    drl.EXPLORATION_LEVELS = [1.0, 0.1]
    drl.EXPLORATION_SHARE = 0.5
    # K: every Kth step trains the classifier alone. 1 trains both branches in every step, and 0
    # leaves the classifier out.
    drl.CLASSIFIER_PERIOD = 4
    # The classifier's target rises from 0 to 1 between these IoUs.
    drl.POSITIVE_IOU = [0.0, 0.0]

    # The weights of (11); of teaching all nine actions' rewards in every state; and of regressing
    # the box. The last two also learn from so many further states, drawn around people.
    drl.Q_WEIGHT = 1.0
    drl.LOOKAHEAD_WEIGHT = 0.0
    drl.REGRESSION_WEIGHT = 0.0
    drl.EXTRA_STATES = 0
    # In testing, the regression steps after the agent. With 0, seeds are not regressed either.
    drl.REGRESSION_STEPS = 0

    drl.SEEDS = CfgNode()
    # EvenSeeds: how many, and their rho, w and h.
    drl.SEEDS.COUNT = 20
    drl.SEEDS.BOX = [1.0, 1.0, 2.0]
    # RingSeeds: the rings' resolution, the arcs that a step learns from, and the least score.
    drl.SEEDS.PIXELS_PER_METRE = 20.0
    drl.SEEDS.ARCS = 4
    drl.SEEDS.LEAST_SCORE = 0.2
    # The nearest and farthest people to look for, in metres. Empty: as in the training labels.
    drl.SEEDS.DISTANCES = []
