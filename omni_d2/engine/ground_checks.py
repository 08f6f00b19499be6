"""Checks that OmniDRL's settings can work, and that a config suits its data's camera."""

import logging
import math
from collections.abc import Sequence
from typing import Any

from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog

from ..errors import InputError
from ..geometry import Camera

_PARTS = {
    "MODEL.BOX_TYPE": ("ground",),
    "MODEL.META_ARCHITECTURE": ("OmniDRL",),
    "MODEL.ROI_HEADS.NAME": ("OmniDRLHead",),
    "MODEL.PROPOSAL_GENERATOR.NAME": ("EvenSeeds", "RingSeeds", "WholeImageSeeds"),
}
# For keys of MODEL.OMNIDRL: how many values, and their range.
_RANGES = {
    "CROP_SIZE": (2, 16, 1024),
    "CROP_MARGIN": (2, 0, 2),
    "STEP_SIZES": (4, 1e-4, 90),
    "EXPLORATION_LEVELS": (2, 1e-4, math.inf),
    "POSITIVE_IOU": (2, 0, 1),
    "SEEDS.BOX": (3, 0.1, 50),
    "SEEDS.DISTANCES": (2, 0.3, 50),
    "RECTANGLES.UNWRAPPED": (2, -90, 90),
    "RECTANGLES.STEP": (1, 0.01, 0.9),
    "Q_WEIGHT": (1, 1e-6, math.inf),
    "SEEDS.PIXELS_PER_METRE": (1, 4, 100),
    **dict.fromkeys(("TRIGGER_IOU", "DISCOUNT", "SEEDS.LEAST_SCORE"), (1, 0, 1)),
    **dict.fromkeys(("EPISODES", "BATCH_SIZE", "SEEDS.COUNT", "SEEDS.ARCS"), (1, 1, 4096)),
    **dict.fromkeys(("MAX_STEPS_TEST", "REGRESSION_STEPS", "EXTRA_STATES"), (1, 0, 4096)),
    **dict.fromkeys(
        ("TARGET_PERIOD", "REPLAY_SIZE", "FC_DIM", "MAX_STEPS_TRAIN"), (1, 1, math.inf)
    ),
    "TRIGGER_REWARD": (1, 0.01, math.inf),
}
_OPTIONAL_BANDS = ("SEEDS.DISTANCES", "RECTANGLES.UNWRAPPED")

logger = logging.getLogger(__name__)


def check_omnidrl_config(cfg: CfgNode, values: dict[str, Any]) -> None:
    ours = [key for key, names in _PARTS.items() if values[key] in names]
    if not ours:
        if "ground" in cfg.TEST.OVERLAPS:
            raise InputError("The overlap `ground` is for OmniDRL's ground boxes alone")
        if cfg.INPUT.RANDOM_FLIP == "both" and cfg.MODEL.BOX_TYPE != "planar":
            raise InputError("INPUT.RANDOM_FLIP both needs MODEL.BOX_TYPE planar")
        return
    for key in _PARTS.keys() - ours:
        raise InputError(f"With {ours[0]} {values[ours[0]]}, {key} is {' or '.join(_PARTS[key])}")
    if set(cfg.TEST.OVERLAPS) - {"ground", "rectangles"} or cfg.TEST.ROTATIONS:
        raise InputError("OmniDRL takes TEST.OVERLAPS ground and rectangles, and no TEST.ROTATIONS")
    for key, (count, low, high) in _RANGES.items():
        value = values[f"MODEL.OMNIDRL.{key}"]
        given = value if count > 1 else [value]
        fits = all(isinstance(each, int | float) and low <= each <= high for each in given)
        if (len(given) != count or not fits) and (given or key not in _OPTIONAL_BANDS):
            wanted = f"{count} numbers from" if count > 1 else "from"
            raise InputError(
                f"MODEL.OMNIDRL.{key} is {value}, but should be {wanted} {low} to {high}"
            )
    options = cfg.MODEL.OMNIDRL
    if any(not isinstance(side, int) or side % 16 for side in options.CROP_SIZE):
        raise InputError(f"MODEL.OMNIDRL.CROP_SIZE is {options.CROP_SIZE}: use multiples of 16")
    for key in _OPTIONAL_BANDS:
        if (band := values[f"MODEL.OMNIDRL.{key}"]) and band[0] >= band[1]:
            raise InputError(f"MODEL.OMNIDRL.{key} is {band}, but the lower number comes first")
    rectangles = options.SPACE == "rectangles"
    if rectangles != (cfg.MODEL.PROPOSAL_GENERATOR.NAME == "WholeImageSeeds"):
        raise InputError("MODEL.OMNIDRL.SPACE rectangles and WholeImageSeeds go together")
    if rectangles and (options.CLASSIFIER_PERIOD or options.REGRESSION_WEIGHT):
        raise InputError("An agent that moves rectangles has no classifier and no regression")


def check_camera(cfg: CfgNode, name: str, camera: Camera | None, classes: Sequence[str]) -> None:
    """`camera` is that of the data set `name`. None stands for level panoramas."""
    if cfg.MODEL.BOX_TYPE == "ground":
        if camera is None or camera.mount.height is None:
            raise InputError(
                f"OmniDRL needs the camera's height, and {name} has none. Put a camera.yaml beside "
                "the labels, with `height` and `pitch` under `mount`; see docs/cameras.md."
            )
        if len(classes) > 1:
            raise InputError(
                f"OmniDRL finds one class, and {name} has {', '.join(classes)}. Name the one in "
                "the description file, as in `classes: [person]`."
            )
        if len(cfg.DATASETS.PROPOSAL_FILES_TEST) not in (0, len(cfg.DATASETS.TEST)):
            raise InputError("DATASETS.PROPOSAL_FILES_TEST needs one file for each test set")
    elif camera is not None and not camera.wraps:
        if cfg.TEST.ROTATIONS:
            raise InputError(f"TEST.ROTATIONS needs 360-degree panoramas, and {name} has none")
        if cfg.MODEL.BOX_TYPE == "planar" and cfg.INPUT.ROTATION != "none":
            raise InputError(
                f"The config is for flat panoramas, and {name} has a mirror, fisheye or pinhole "
                "camera. Use configs/gscnn/r18_fisheye.yaml, or set INPUT.ROTATION none."
            )


def report_labels_off_the_ground(cfg: CfgNode, eval_only: bool) -> None:
    if cfg.MODEL.BOX_TYPE != "ground":
        return
    for name in (*(() if eval_only else cfg.DATASETS.TRAIN), *cfg.DATASETS.TEST):
        labels = [label for record in DatasetCatalog.get(name) for label in record["annotations"]]
        if not (unfit := sum("ground_box" not in label for label in labels)):
            continue
        message = (
            f"No ground box can stand for {unfit} of the {len(labels)} people of {name}: they are "
            "right under the camera, or their feet are not below the horizon."
        )
        if unfit == len(labels):
            raise InputError(f"{message} Check `pitch` and `roll` in the camera file.")
        logger.warning(f"{message} They are ignored in training, and scored as misses.")
