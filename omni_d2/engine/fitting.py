"""Fits a config to its data sets: their names, classes and latitudes."""

import difflib
from collections.abc import Sequence
from pathlib import Path

from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog, MetadataCatalog

from ..conventions import FULL_SPHERE
from ..data.catalog import register_splits
from ..errors import InputError
from ..labels import Description
from ..labels.cameras import stated_camera
from ..labels.dataset import load_and_report
from ..methods import method_of
from .unstated_lens import unstated_lens
from .view_fitting import fit_view

Data = Path | str | Description


def fit_to_data(
    cfg: CfgNode, data: Data | None, trained_classes: Sequence[str] = (), eval_only: bool = False
) -> list[str]:
    """Set the data sets, the number of classes, the latitudes and any fitted view in `cfg`.

    Args:
        data: a data set, whose splits are registered as `data_<split>`. They replace cfg.DATASETS
            unless that already names them. None keeps the registered sets that `cfg` names.
        trained_classes: those of a model that is to go on training or to be scored.
        eval_only: whether the training set may be missing.

    Returns:
        The names of the classes, in the order of the model's outputs.
    """
    if data is not None:
        _use_data(cfg, data, trained_classes)
    classes = _adopt_metadata(cfg, trained_classes, eval_only)
    if cfg.INPUT.FIT_VIEW:
        if not cfg.DATASETS.TRAIN:
            raise InputError("INPUT.FIT_VIEW needs a training set, or a checkpoint of omni_d2")
        fit_view(cfg)
    method_of(cfg).derive_data()
    return classes


def _use_data(cfg: CfgNode, data: Data, trained_classes: Sequence[str]) -> None:
    dataset = load_and_report(data)
    camera = stated_camera(dataset.description)
    if camera is None and (cfg.INPUT.FIT_VIEW or cfg.INPUT.UNWRAPPED):
        camera = unstated_lens(dataset)
    register_splits("data", dataset, trained_classes, camera)
    root = dataset.description.root
    if trained_classes:
        _check_classes(trained_classes, dataset.classes, root)
    registered = {f"data_{split}" for split in dataset.splits}
    for key, split in (("TRAIN", dataset.train_split), ("TEST", dataset.test_split)):
        if not any(name.startswith("data_") for name in cfg.DATASETS[key]):
            cfg.DATASETS[key] = (f"data_{split}",) if split else ()
        if unknown := set(cfg.DATASETS[key]) - registered:
            raise InputError(f"{root} gives {', '.join(sorted(registered))}, and no {min(unknown)}")


def _check_classes(trained: Sequence[str], labelled: Sequence[str], root: Path) -> None:
    """Objects of a class that the model lacks would be left out, and its scores would rise."""
    unknown = [name for name in labelled if name not in trained]
    if not unknown:
        return
    spellings = {name.casefold(): name for name in trained}
    close = difflib.get_close_matches(unknown[0].casefold(), spellings, n=1, cutoff=0.8)
    hint = (
        f" If `{unknown[0]}` means `{spellings[close[0]]}`, rename it in the labels."
        if close
        else ""
    )
    raise InputError(
        f"The model knows {', '.join(trained)}, and not {', '.join(unknown)} of {root}.{hint} To "
        "leave a class out, list it under `ignore` in the description file. To learn it, start a "
        "new run from the model through MODEL.WEIGHTS."
    )


def _adopt_metadata(cfg: CfgNode, trained_classes: Sequence[str], eval_only: bool) -> list[str]:
    if not cfg.DATASETS["TEST" if eval_only else "TRAIN"]:
        wanted = "test or val" if eval_only else "train"
        raise InputError(f"Give --data a data set with a {wanted} split, or set DATASETS.")
    names = [*(() if eval_only else cfg.DATASETS.TRAIN), *cfg.DATASETS.TEST]
    if unknown := [name for name in names if name not in DatasetCatalog]:
        raise InputError(f"No data set named {unknown[0]} is registered. Give one with --data.")

    metadata = [MetadataCatalog.get(name) for name in names]
    first = metadata[0]
    classes, latitude = (
        list(trained_classes or first.thing_classes),
        first.get("latitude", FULL_SPHERE),
    )
    for each in metadata:
        if each.get("latitude", FULL_SPHERE) != latitude:
            raise InputError(f"{each.name} and {first.name} cover different latitudes")
        if each.thing_classes != classes:
            raise InputError(f"{each.name} has the classes {each.thing_classes}, not {classes}")
    if not classes:
        raise InputError(f"{first.name} has no labelled objects. `omni-d2 check` shows why.")

    camera = first.get("camera")
    if camera is not None and camera.grid is None:  # a lens is unwrapped to any band
        latitude = tuple(cfg.INPUT.LATITUDE)
    if tuple(cfg.INPUT.LATITUDE) not in (FULL_SPHERE, latitude):
        raise InputError(
            f"INPUT.LATITUDE is {cfg.INPUT.LATITUDE}, but {first.name} covers {list(latitude)}. "
            "Give the band under `camera` in the data set's description."
        )
    for each in metadata:
        method_of(cfg).check_data(each.name, each.get("camera"), classes)
    cfg.MODEL.ROI_HEADS.NUM_CLASSES = len(classes)
    cfg.INPUT.LATITUDE, cfg.INPUT.UNWRAPPED = list(latitude), bool(camera and not camera.wraps)
    return classes
