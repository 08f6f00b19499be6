"""Data sets as entries of detectron2's catalogs."""

import functools
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from detectron2.data import DatasetCatalog, MetadataCatalog

from ..errors import InputError
from ..geometry import Camera, Equirectangular
from ..labels import Dataset, Description, load_dataset
from ..labels.description import FULL_SPHERE, datasets_root
from .placing import dataset_camera
from .records import Record, make_records

WHU_CLASSES = ("light", "crosswalk", "warning_line", "car")
WHU_SIGN = "traffic_sign"

logger = logging.getLogger(__name__)


def register_dataset(
    name: str, source: Path | str | Description, classes: Sequence[str] = ()
) -> Dataset:
    """Register each split of a folder or description as `<name>_<split>`, replacing any such.

    `classes` stands in for the data's own, to give the data the class ids of a trained model.
    """
    dataset = load_and_report(source)
    camera = dataset_camera(dataset.description)
    for split in dataset.splits:
        _register(f"{name}_{split}", lambda: dataset, split, classes or dataset.classes, camera)
    return dataset


def register_whu() -> None:
    """`whu_train`, `whu_val`, and `whu_signs_*` with signs as a fifth class. Reads nothing yet."""
    four = Description(Path("whu"), WHU_CLASSES, ignore=(WHU_SIGN,))
    five = Description(Path("whu"), (*WHU_CLASSES, WHU_SIGN))
    for name, description in (("whu", four), ("whu_signs", five)):
        load = functools.partial(_load_from_datasets_root, description)
        for split in ("train", "val"):
            if f"{name}_{split}" not in DatasetCatalog:
                _register(
                    f"{name}_{split}", load, split, description.classes, dataset_camera(description)
                )


def _load_from_datasets_root(description: Description) -> Dataset:
    root = datasets_root() / description.root
    if not root.is_dir():
        raise InputError(
            f"There is no data set at {root}. Set DETECTRON2_DATASETS to the folder that holds "
            f"{description.root}/, or give your own data with --data."
        )
    return load_and_report(replace(description, root=root))


def load_and_report(source: Path | str | Description) -> Dataset:
    dataset = load_dataset(source)
    if dataset.split_by_us:
        logger.info("The data has no test split, so about a fifth of it is held out as `val`.")
    examples = {problem.kind: problem for problem in reversed(dataset.problems)}
    for kind, count in Counter(problem.kind for problem in dataset.problems).items():
        logger.warning(f"{kind} ({count}; `omni-d2 check` lists all): {examples[kind]}")
    return dataset


def _register(
    name: str, load: Callable[[], Dataset], split: str, classes: Sequence[str], camera: Camera
) -> None:
    def records() -> list[Record]:
        dataset = load()
        if split not in dataset.splits:
            raise InputError(f"{dataset.description.root} has no `{split}` split")
        ids = {name: i for i, name in enumerate(classes) if name not in dataset.description.ignore}
        return make_records([image for image in dataset.splits[split] if image.usable], ids, camera)

    for catalog in (DatasetCatalog, MetadataCatalog):
        catalog.pop(name, None)
    DatasetCatalog.register(name, functools.cache(records) if camera.mount.height else records)
    latitude = camera.latitude if isinstance(camera, Equirectangular) else FULL_SPHERE
    MetadataCatalog.get(name).set(thing_classes=list(classes), latitude=latitude, camera=camera)
