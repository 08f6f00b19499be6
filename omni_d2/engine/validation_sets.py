"""Picks the images on which training is watched. None of them is ever a test image."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog, MetadataCatalog

from ..data.catalog import register_records
from ..data.records import Record
from ..errors import InputError
from ..io.listing import natural_key
from ..methods import method_of

VAL_SPLIT = "data_val"  # as `fit_to_data` registers it
_KEPT, _WATCHED = "omni_d2_training", "omni_d2_validation"
_HELD_SHARE, _MOST_HELD = 0.06, 64
_SHORTEST_STRETCH, _MOST_STRETCHES = 8, 4

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Division:
    """The registered sets of a run.

    Attributes:
        train: those to train on.
        val: the one to validate on, or "" for none.
        holds_out: whether `train` lacks images of cfg.DATASETS.TRAIN.
    """

    train: tuple[str, ...]
    val: str = ""
    holds_out: bool = False


def use_val_split(cfg: CfgNode) -> None:
    """Name the `val` split of --data in cfg.DATASETS.VAL, if that is empty and the split is free.

    It is free if it has objects, and no image that is trained or tested on.
    """
    datasets = cfg.DATASETS
    if datasets.VAL or not cfg.TEST.VALIDATIONS or VAL_SPLIT not in DatasetCatalog:
        return
    records, used = _records([VAL_SPLIT]), _records([*datasets.TRAIN, *datasets.TEST])
    if _class_counts(records) and not _files(records) & _files(used):
        datasets.VAL = (VAL_SPLIT,)


def divide_data(cfg: CfgNode, held_out_before: bool | None = None) -> Division:
    """Register what `cfg` trains and validates on. `cfg` is not changed.

    Args:
        held_out_before: for a resumed run, its `holds_out`. It keeps its training images.
    """
    train, named, count = tuple(cfg.DATASETS.TRAIN), cfg.DATASETS.VAL, cfg.TEST.VALIDATIONS
    if count < 0:
        raise InputError(f"TEST.VALIDATIONS is {count}, but should be 0 or more")
    if named and not count:
        logger.warning("DATASETS.VAL has no effect while TEST.VALIDATIONS is 0.")
    if count and not method_of(cfg).detects:
        logger.info("There is no validation: it scores AP, and a classifier has none.")
        return Division(train)

    val = _register_named(cfg) if count and named else ""
    needs_images = count > 0 and not val
    if not (needs_images if held_out_before is None else held_out_before):
        if needs_images:
            logger.info("There is no validation: the run began with no images held out.")
        return Division(train, val)

    records = _records(train)
    held = held_out(records, barred=_files(_records(cfg.DATASETS.TEST)))
    if not held:
        logger.info(f"There is no validation: {len(records)} training images can spare none.")
        return Division(train, val)
    held_files = _files(held)
    _register(_KEPT, [each for each in records if _file(each) not in held_files], like=train[0])
    if needs_images:
        logger.info(f"{len(held)} of {len(records)} training images are held out for validation.")
        val = _register(_WATCHED, held, like=train[0])
    return Division((_KEPT,), val, holds_out=True)


def held_out(records: Sequence[Record], barred: Iterable[str] = ()) -> list[Record]:
    """About 6% of the training `records`, and at most 64. A small set gives none.

    They are a few stretches of neighbours by file name, so that training on a video's other
    frames tells little about them. Each class keeps at least half of its objects.

    Args:
        barred: the absolute paths of images that must not be among them.
    """
    ordered = sorted(records, key=lambda record: natural_key(record["file_name"]))
    count = min(_MOST_HELD, round(_HELD_SHARE * len(ordered)))
    stretches = min(_MOST_STRETCHES, count // _SHORTEST_STRETCH)
    totals, barred = _class_counts(records), set(barred)
    held: list[Record] = []
    for index in range(stretches):
        length = count // stretches
        start = round((index + 0.5) * len(ordered) / stretches - length / 2)
        stretch = [each for each in ordered[start : start + length] if _file(each) not in barred]
        taken = _class_counts(held + stretch)
        if all(2 * taken[category] <= totals[category] for category in taken):
            held += stretch
    return held if _class_counts(held) else []


def _register_named(cfg: CfgNode) -> str:
    """Check the sets of cfg.DATASETS.VAL, and register them as one."""
    datasets = cfg.DATASETS
    tested, trained = _files(_records(datasets.TEST)), _files(_records(datasets.TRAIN))
    classes = MetadataCatalog.get(datasets.TRAIN[0]).thing_classes
    for name in datasets.VAL:
        if name not in DatasetCatalog:
            raise InputError(f"DATASETS.VAL names {name}, and no such data set is registered")
        metadata, files = MetadataCatalog.get(name), _files(_records([name]))
        if name in datasets.TEST or files & tested:
            raise InputError(
                f"DATASETS.VAL names {name}, whose images are also tested on. A checkpoint that "
                "they chose would score too well. Name another set, or leave DATASETS.VAL empty."
            )
        if metadata.get("thing_classes") != classes:
            raise InputError(f"{name} has other classes than {datasets.TRAIN[0]}")
        method_of(cfg).check_data(name, metadata.get("camera"), classes)
        if shared := files & trained:
            logger.warning(f"{len(shared)} images of {name} are trained on, which flatters them.")
    records = _records(datasets.VAL)
    if not _class_counts(records):
        raise InputError(f"DATASETS.VAL names {', '.join(datasets.VAL)}, with no labelled objects")
    logger.info(f"Validation is on {', '.join(datasets.VAL)}.")
    return _register(_WATCHED, records, like=datasets.VAL[0])


def _register(name: str, records: list[Record], like: str) -> str:
    """The new set gets the camera, classes and ids of the set that it is `like`."""
    metadata = MetadataCatalog.get(like).as_dict()
    register_records(name, lambda: records, metadata["thing_classes"])
    MetadataCatalog.get(name).set(**(metadata | {"name": name}))
    return name


def _records(names: Iterable[str]) -> list[Record]:
    return [record for name in names for record in DatasetCatalog.get(name)]


def _file(record: Record) -> str:
    return os.path.normpath(Path(record["file_name"]).absolute())


def _files(records: Iterable[Record]) -> set[str]:
    return set(map(_file, records))


def _class_counts(records: Iterable[Record]) -> Counter[int]:
    return Counter(x["category_id"] for record in records for x in record.get("annotations", ()))
