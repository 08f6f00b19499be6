"""Finds the settings that cannot work, or would not do what they say."""

import logging
from collections.abc import Iterator
from typing import Any

import yaml
from detectron2 import modeling
from detectron2.config import CfgNode, get_cfg

from ..errors import InputError
from ..evaluation import OVERLAPS
from ..io.image_headers import LONGEST_SIDE
from .ground_checks import check_omnidrl_config

_CHOICES: dict[str, Any] = {
    "MODEL.BOX_TYPE": ("wrapped", "spherical", "planar", "ground"),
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
    "SOLVER.OPTIMIZER": ("SGD", "AdamW"),
    "SOLVER.LR_SCHEDULER_NAME": ("WarmupMultiStepLR", "WarmupCosineLR"),
    "MODEL.META_ARCHITECTURE": modeling.META_ARCH_REGISTRY,
    "MODEL.BACKBONE.NAME": modeling.BACKBONE_REGISTRY,
    "MODEL.PROPOSAL_GENERATOR.NAME": modeling.PROPOSAL_GENERATOR_REGISTRY,
    "MODEL.ROI_HEADS.NAME": modeling.ROI_HEADS_REGISTRY,
}
_POSITIVE = ("INPUT.WIDTH", "SOLVER.MAX_ITER", "SOLVER.IMS_PER_BATCH", "SOLVER.CHECKPOINT_PERIOD")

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


def _plain(value: Any) -> Any:
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def leaves(node: CfgNode, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in node.items():
        if isinstance(value, CfgNode):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def changed_from_stock(cfg: CfgNode) -> dict[str, Any]:
    stock = dict(leaves(get_cfg()))
    return {k: v for k, v in leaves(cfg) if k not in stock or _plain(v) != _plain(stock[k])}


def check_config(cfg: CfgNode) -> None:
    values = dict(leaves(cfg))
    for key, choices in _CHOICES.items():
        if values[key] not in choices:
            names = choices if isinstance(choices, tuple) else dict(choices)
            raise InputError(
                f"{key} is {values[key]}, but should be {' or '.join(map(str, names))}"
            )
    for key in _POSITIVE:
        if values[key] < 1:
            raise InputError(f"{key} is {values[key]}, but should be positive")
    if not cfg.TEST.OVERLAPS or set(cfg.TEST.OVERLAPS) - OVERLAPS.keys():
        raise InputError(f"TEST.OVERLAPS is {cfg.TEST.OVERLAPS}, but takes {list(OVERLAPS)}")
    if cfg.MODEL.BOX_TYPE == "spherical" and cfg.MODEL.RPN.BBOX_REG_LOSS_TYPE != "smooth_l1":
        raise InputError("Spherical boxes need smooth_l1 as MODEL.RPN.BBOX_REG_LOSS_TYPE")
    if cfg.MODEL.BOX_TYPE == "spherical" and cfg.MODEL.ROI_HEADS.NAME == "SCNNROIHeads":
        raise InputError("SCNNROIHeads takes planar or wrapped boxes")
    if min(cfg.INPUT.HEIGHT, cfg.TEST.ROTATIONS, cfg.TEST.MAX_IMAGES) < 0:
        raise InputError("INPUT.HEIGHT, TEST.ROTATIONS and TEST.MAX_IMAGES should be 0 or more")
    if tile := cfg.INPUT.TILE_SIZE:
        if tile < 64:
            raise InputError(f"INPUT.TILE_SIZE is {tile}, but should be 0, or 64 and more")
        if cfg.MODEL.BOX_TYPE != "wrapped" or cfg.INPUT.ROTATION == "full":
            raise InputError("INPUT.TILE_SIZE needs wrapped boxes, and no INPUT.ROTATION full")
    if max(cfg.INPUT.WIDTH, cfg.INPUT.HEIGHT, tile) > LONGEST_SIDE:
        raise InputError(f"INPUT.WIDTH, HEIGHT and TILE_SIZE should be at most {LONGEST_SIDE}")
    band = cfg.INPUT.LATITUDE
    if len(band) != 2 or not -90 <= band[0] < band[1] <= 90:
        raise InputError(f"INPUT.LATITUDE is {band}, but should be [south, north] in degrees")
    moved = cfg.INPUT.ROTATION, cfg.INPUT.RANDOM_FLIP, cfg.INPUT.BAND_SHARE, cfg.TEST.ROTATIONS
    if cfg.MODEL.META_ARCHITECTURE == "ObjectClassifier" and moved != ("none", "none", 0, 0):
        raise InputError("ObjectClassifier takes no rotations, flips or bands: objects stay put")
    check_omnidrl_config(cfg, values)
    changed = changed_from_stock(cfg)
    for key, advice in REPLACED.items():
        if key in changed:
            logger.warning(f"{key} has no effect in omni_d2. {advice}")


def check_against_training(
    cfg: CfgNode, checkpoint: dict[str, Any], sections: tuple[str, ...] = ()
) -> None:
    """Refuse settings that the weights cannot follow, and report other changes in `sections`."""
    if "config" not in checkpoint:
        return
    trained = dict(leaves(get_cfg())) | yaml.safe_load(checkpoint["config"])
    for key, value in leaves(cfg):
        if key in _PER_RUN or _plain(value) == _plain(before := trained.get(key, value)):
            continue
        change = f"{key} is {value}, but the checkpoint was trained with {before}."
        if key.startswith(_LEARNED_WITH):
            raise InputError(change)
        if key.startswith(sections):
            logger.warning(change)
