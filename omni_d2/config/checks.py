"""Finds the settings that cannot work, or would not do what they say."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

from detectron2 import modeling
from detectron2.config import CfgNode, get_cfg

from ..errors import InputError
from ..evaluation import OVERLAPS
from ..io.image_headers import LONGEST_SIDE
from ..methods import BOX_TYPES, method_of

_CHOICES: dict[str, Any] = {
    "MODEL.BOX_TYPE": BOX_TYPES,
    "MODEL.OMNIDRL.SPACE": ("ground", "rectangles"),
    "MODEL.OMNIDRL.EXPLORATION": ("boltzmann", "epsilon_greedy", "guided"),
    "MODEL.CLASSIFIER.NETWORK": ("spherical", "planar"),
    "MODEL.CLASSIFIER.SPLIT": ("random", "left_right"),
    "MODEL.PRECISION": ("auto", "float32", "bfloat16"),
    "MODEL.MASK_ON": (False,),
    "MODEL.KEYPOINT_ON": (False,),
    "MODEL.ROI_BOX_HEAD.POOLER_TYPE": ("Sampled", "ROIAlignV2", "ROIAlign", "ROIPool"),
    "INPUT.FORMAT": ("BGR", "RGB"),
    "INPUT.ROTATION": ("none", "eight", "any", "full"),
    "INPUT.RANDOM_FLIP": ("horizontal", "both", "none"),
    "SOLVER.OPTIMIZER": ("SGD", "AdamW", "Muon"),
    "SOLVER.LR_SCHEDULER_NAME": ("WarmupMultiStepLR", "WarmupCosineLR"),
    "MODEL.META_ARCHITECTURE": modeling.META_ARCH_REGISTRY,
    "MODEL.BACKBONE.NAME": modeling.BACKBONE_REGISTRY,
    "MODEL.PROPOSAL_GENERATOR.NAME": modeling.PROPOSAL_GENERATOR_REGISTRY,
    "MODEL.ROI_HEADS.NAME": modeling.ROI_HEADS_REGISTRY,
}
_NOT_TWO_STAGE = ("RetinaNet", "FCOS", "SemanticSegmentor", "ProposalNetwork")
_SHARES = ("INPUT.ZOOM", "INPUT.MOSAICS", "INPUT.CLOSE_UPS", "MODEL.ROI_HEADS.PROPOSAL_SHARE")
_POSITIVE = ("SOLVER.MAX_ITER", "SOLVER.IMS_PER_BATCH", "SOLVER.CHECKPOINT_PERIOD")

# detectron2's keys for what omni_d2 does in another way.
REPLACED = {
    **{
        f"INPUT.{limit}_SIZE_{phase}": "INPUT.WIDTH sets the size."
        for limit in ("MIN", "MAX")
        for phase in ("TRAIN", "TEST")
    },
    "INPUT.CROP.ENABLED": "INPUT.TILE_SIZE trains on crops.",
    "SOLVER.AMP.ENABLED": "MODEL.PRECISION sets the number type.",
    "DATALOADER.SAMPLER_TRAIN": "Images are drawn evenly.",
    "TEST.AUG.ENABLED": "There is no test-time augmentation.",
}
# Weights keep their shapes if these change, but lose their meaning.
_LEARNED_WITH = (
    "MODEL.GSCNN.",
    "MODEL.ANCHOR_GENERATOR.",
    "MODEL.PIXEL_",
    "INPUT.FORMAT",
    *(
        f"MODEL.OMNIDRL.{key}"
        for key in ("SPACE", "RECTANGLES.", "CROP_", "UPRIGHT_", "RELATIVE_", "SEEDS.PIXELS")
    ),
)
_PER_RUN = ("MODEL.DEVICE", "MODEL.WEIGHTS", "MODEL.PRECISION", "MODEL.ROI_HEADS.NUM_CLASSES")

logger = logging.getLogger(__name__)


def same_value(a: Any, b: Any) -> bool:
    """Whether the values `a` and `b` of a setting are equal, with lists and tuples alike."""
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(same_value, a, b))
    return a == b


def leaves(node: CfgNode, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting under `node` as its dotted key, after `prefix`, and its value."""
    for key, value in node.items():
        if isinstance(value, CfgNode):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def changed_from_stock(cfg: CfgNode) -> dict[str, Any]:
    """The settings of `cfg` that are not detectron2's defaults, whose keys vary by version."""
    stock = dict(leaves(get_cfg()))
    return {k: v for k, v in leaves(cfg) if k not in stock or not same_value(v, stock[k])}


def check_config(cfg: CfgNode) -> None:
    """Raise an `InputError` if `cfg` cannot work, and warn of settings that have no effect."""
    values = dict(leaves(cfg))
    _check_architecture(cfg)
    for key, choices in _CHOICES.items():
        if values[key] not in choices:
            names = choices if isinstance(choices, tuple) else dict(choices)
            raise InputError(
                f"{key} is {values[key]}, but should be {' or '.join(map(str, names))}"
            )
    for key in _POSITIVE:
        if values[key] < 1:
            raise InputError(f"{key} is {values[key]}, but should be positive")
    for key in _SHARES:
        if not 0 <= values[key] <= 1:
            raise InputError(f"{key} is {values[key]}, but should be from 0 to 1")
    if not cfg.TEST.OVERLAPS or set(cfg.TEST.OVERLAPS) - OVERLAPS.keys():
        raise InputError(f"TEST.OVERLAPS is {cfg.TEST.OVERLAPS}, but takes {list(OVERLAPS)}")
    if min(cfg.INPUT.HEIGHT, cfg.TEST.ROTATIONS, cfg.TEST.MAX_IMAGES) < 0:
        raise InputError("INPUT.HEIGHT, TEST.ROTATIONS and TEST.MAX_IMAGES should be 0 or more")
    if max(cfg.INPUT.WIDTH, cfg.INPUT.HEIGHT, cfg.INPUT.TILE_SIZE) > LONGEST_SIDE:
        raise InputError(f"INPUT.WIDTH, HEIGHT and TILE_SIZE should be at most {LONGEST_SIDE}")
    band = cfg.INPUT.LATITUDE
    if len(band) != 2 or not -90 <= band[0] < band[1] <= 90:
        raise InputError(f"INPUT.LATITUDE is {band}, but should be [south, north] in degrees")
    _check_view(cfg)
    method_of(cfg).check_config()
    changed = changed_from_stock(cfg)
    for key, advice in REPLACED.items():
        if key in changed:
            logger.warning(f"{key} has no effect in omni_d2. {advice}")


def _check_view(cfg: CfgNode) -> None:
    view = cfg.INPUT
    if not all(isinstance(rows, int) and 0 < rows <= LONGEST_SIDE for rows in view.ROW_HEIGHTS):
        raise InputError(f"INPUT.ROW_HEIGHTS is {view.ROW_HEIGHTS}, but takes counts of rows")
    if view.WIDTH < 0:
        raise InputError(f"INPUT.WIDTH is {view.WIDTH}, but should be positive, or 0 to be fitted")


def _check_architecture(cfg: CfgNode) -> None:
    name = cfg.MODEL.META_ARCHITECTURE
    if name in _NOT_TWO_STAGE and cfg.MODEL.BOX_TYPE != "planar":
        raise InputError(
            f"The config describes a {name}, which has no seam-free form. Use a Faster R-CNN or "
            "Mask R-CNN config."
        )


def check_against_training(
    cfg: CfgNode, trained: Mapping[str, Any], sections: tuple[str, ...] = ()
) -> None:
    """Refuse the settings of `cfg` that trained weights cannot follow, and report other changes.

    Args:
        trained: the settings of their training, as `changed_from_stock` gave them.
        sections: how the keys begin whose changes are worth a warning.
    """
    before = dict(leaves(get_cfg())) | dict(trained)
    for key, value in leaves(cfg):
        if key in _PER_RUN or same_value(value, before.get(key, value)):
            continue
        change = f"{key} is {value}, but the checkpoint was trained with {before[key]}."
        if key.startswith(_LEARNED_WITH):
            raise InputError(f"{change} The config.yaml of its run has all its settings.")
        if key.startswith(sections):
            logger.warning(change)
