"""Data sets as entries of detectron2's catalogs.

Records are detectron2's usual ones. An annotation may add `spherical_box`, `difficult` and
`area`. Objects that are neither targets nor errors for any class are under `ignored`.
"""

import functools
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.structures import BoxMode

from ..errors import InputError
from ..geometry import Equirectangular, spherical_to_wrapped
from ..labels import Dataset, Description, Label, LabelledImage, load_dataset
from ..labels.checks import box_fault
from ..labels.description import FULL_SPHERE, datasets_root

WHU_CLASSES = ("light", "crosswalk", "warning_line", "car")
WHU_SIGN = "traffic_sign"

Record = dict[str, Any]
logger = logging.getLogger(__name__)


def register_dataset(
    name: str, source: Path | str | Description, classes: Sequence[str] = ()
) -> Dataset:
    """Register each split of a folder or description as `<name>_<split>`, replacing any such.

    `classes` stands in for the data's own, to give the data the class ids of a trained model.
    """
    dataset = _load(source)
    for split in dataset.splits:
        names, latitude = classes or dataset.classes, dataset.description.latitude
        _register(f"{name}_{split}", lambda: dataset, split, names, latitude)
    return dataset


def register_whu() -> None:
    """`whu_train`, `whu_val`, and `whu_signs_*` with signs as a fifth class. Reads nothing yet."""
    four = Description(Path("whu"), WHU_CLASSES, ignore=(WHU_SIGN,))
    five = Description(Path("whu"), (*WHU_CLASSES, WHU_SIGN))
    for name, description in (("whu", four), ("whu_signs", five)):
        load = functools.partial(_load_from_datasets_root, description)
        for split in ("train", "val"):
            if f"{name}_{split}" not in DatasetCatalog:
                _register(f"{name}_{split}", load, split, description.classes, FULL_SPHERE)


def _load_from_datasets_root(description: Description) -> Dataset:
    root = datasets_root() / description.root
    if not root.is_dir():
        raise InputError(
            f"There is no data set at {root}. Set DETECTRON2_DATASETS to the folder that holds "
            f"{description.root}/, or give your own data with --data."
        )
    return _load(replace(description, root=root))


def _load(source: Path | str | Description) -> Dataset:
    dataset = load_dataset(source)
    if dataset.split_by_us:
        logger.info("The data has no test split, so about a fifth of it is held out as `val`.")
    examples = {problem.kind: problem for problem in reversed(dataset.problems)}
    for kind, count in Counter(problem.kind for problem in dataset.problems).items():
        logger.warning(f"{kind} ({count}; `omni-d2 check` lists all): {examples[kind]}")
    return dataset


def _register(
    name: str,
    load: Callable[[], Dataset],
    split: str,
    classes: Sequence[str],
    latitude: tuple[float, float],
) -> None:
    def records() -> list[Record]:
        dataset = load()
        if split not in dataset.splits:
            raise InputError(f"{dataset.description.root} has no `{split}` split")
        ids = {name: i for i, name in enumerate(classes) if name not in dataset.description.ignore}
        usable = [image for image in dataset.splits[split] if image.usable]
        return [_record(image, ids, latitude) for image in usable]

    for catalog in (DatasetCatalog, MetadataCatalog):
        catalog.pop(name, None)
    DatasetCatalog.register(name, records)
    MetadataCatalog.get(name).set(thing_classes=list(classes), latitude=latitude)


def _record(image: LabelledImage, ids: dict[str, int], latitude: tuple[float, float]) -> Record:
    assert image.size is not None
    camera = Equirectangular(*image.size, latitude)
    labels = [label for label in image.labels if box_fault(label, image.size) is None]
    return {
        "file_name": str(image.path),
        "image_id": image.name if image.id is None else image.id,
        "width": camera.width,
        "height": camera.height,
        "annotations": [
            _annotation(label, camera) | {"category_id": ids[label.name]}
            for label in labels
            if label.name in ids
        ],
        "ignored": [_annotation(label, camera) for label in labels if label.name not in ids],
    }


def _annotation(label: Label, camera: Equirectangular) -> Record:
    box = label.box or spherical_to_wrapped(torch.tensor([label.spherical_box]), camera)[0].tolist()
    optional = {"spherical_box": label.spherical_box, "area": label.area}
    return {
        "bbox": list(box),
        "bbox_mode": BoxMode.XYXY_ABS,
        "iscrowd": int(label.crowd),
        "difficult": int(label.difficult),
    } | {key: value for key, value in optional.items() if value is not None}
