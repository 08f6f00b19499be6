"""Fits a config to its data sets: their names, classes and latitudes."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog, MetadataCatalog

from ..conventions import FULL_SPHERE
from ..data import register_dataset
from ..data.single_objects import register_objects
from ..data.unwrapping import full_width
from ..errors import InputError
from ..geometry import Lens
from ..labels.description import Description
from .ground_checks import check_camera

Data = Path | Description
_TINY_PIXELS, _TINY_SHARE = 8, 0.2

logger = logging.getLogger(__name__)


def fit_to_data(
    cfg: CfgNode, data: Data | None, trained_classes: Sequence[str], eval_only: bool
) -> list[str]:
    """Changes `cfg`, and returns the class names."""
    if data is not None:
        _use_data(cfg, data, trained_classes, eval_only)
    classes = _adopt_metadata(cfg, trained_classes, eval_only)
    if cfg.MODEL.META_ARCHITECTURE == "ObjectClassifier":
        names = register_objects(
            [*cfg.DATASETS.TRAIN, *cfg.DATASETS.TEST], cfg.MODEL.CLASSIFIER.SPLIT
        )
        cfg.DATASETS.TRAIN, cfg.DATASETS.TEST = ((name,) for name in names)
    return classes


def _use_data(cfg: CfgNode, data: Data, trained_classes: Sequence[str], eval_only: bool) -> None:
    dataset = register_dataset("data", data, trained_classes)
    if trained_classes and not set(trained_classes) & set(dataset.classes):
        raise InputError(
            f"The model knows {', '.join(trained_classes)}, and {data} has none of them: "
            f"{', '.join(dataset.classes)}. Fine-tune it through MODEL.WEIGHTS first."
        )
    registered = {f"data_{split}" for split in dataset.splits}
    for key, split in (("TRAIN", dataset.train_split), ("TEST", dataset.test_split)):
        if not any(name.startswith("data_") for name in cfg.DATASETS[key]):
            cfg.DATASETS[key] = (f"data_{split}",) if split else ()
        if unknown := set(cfg.DATASETS[key]) - registered:
            raise InputError(f"{data} gives {', '.join(sorted(registered))}, and no {min(unknown)}")


def _adopt_metadata(cfg: CfgNode, trained_classes: Sequence[str], eval_only: bool) -> list[str]:
    """Set the class count and the latitudes from the data, and return the class names."""
    if not cfg.DATASETS["TEST" if eval_only else "TRAIN"]:
        wanted = "test or val" if eval_only else "train"
        raise InputError(f"Give --data a data set with a {wanted} split, or set DATASETS.")
    names = [*(() if eval_only else cfg.DATASETS.TRAIN), *cfg.DATASETS.TEST]
    if unknown := [name for name in names if name not in DatasetCatalog]:
        raise InputError(f"No data set named {unknown[0]} is registered. Give one with --data.")
    first, *_ = metadata = [MetadataCatalog.get(name) for name in names]
    classes = list(trained_classes or first.thing_classes)
    latitude = first.get("latitude", FULL_SPHERE)
    for each in metadata:
        if each.get("latitude", FULL_SPHERE) != latitude:
            raise InputError(f"{each.name} and {first.name} cover different latitudes")
        if each.thing_classes != classes:
            raise InputError(f"{each.name} has the classes {each.thing_classes}, not {classes}")
    if not classes:
        raise InputError(f"{first.name} has no labelled objects. `omni-d2 check` shows why.")
    if isinstance(first.get("camera"), Lens):  # its images are unwrapped to any band
        latitude = tuple(cfg.INPUT.LATITUDE)
    if tuple(cfg.INPUT.LATITUDE) not in (FULL_SPHERE, latitude):
        raise InputError(
            f"INPUT.LATITUDE is {cfg.INPUT.LATITUDE}, but {first.name} covers {list(latitude)}. "
            "Give the band under `camera` in the data set's description."
        )
    for each in metadata:
        check_camera(cfg, each.name, each.get("camera"), classes)
    cfg.MODEL.ROI_HEADS.NUM_CLASSES = len(classes)
    cfg.INPUT.LATITUDE = list(latitude)
    return classes


def report_tiny_labels(cfg: CfgNode, eval_only: bool) -> None:
    if eval_only or cfg.MODEL.BOX_TYPE != "wrapped" or cfg.INPUT.TILE_SIZE:
        return
    sides = [
        max(x2 - x1, y2 - y1) * min(1, cfg.INPUT.WIDTH / full_width(record["camera"]))
        for record in DatasetCatalog.get(cfg.DATASETS.TRAIN[0])
        if "camera" in record and full_width(record["camera"]) > 1.5 * cfg.INPUT.WIDTH
        for x1, y1, x2, y2 in (label["bbox"] for label in record["annotations"])
    ]
    if sides and (share := np.less(sides, _TINY_PIXELS).mean()) > _TINY_SHARE:
        logger.warning(
            f"At INPUT.WIDTH {cfg.INPUT.WIDTH}, {share:.0%} of the objects shrink to under "
            f"{_TINY_PIXELS} pixels. configs/gscnn/r18_tiles.yaml keeps them at full size."
        )
