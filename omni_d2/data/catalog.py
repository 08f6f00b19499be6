"""Data sets as entries of detectron2's catalogs."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from detectron2.data import DatasetCatalog, MetadataCatalog

from ..conventions import FULL_SPHERE
from ..errors import InputError
from ..geometry import Camera
from ..io.values import Identifier
from ..labels import Dataset, Description
from ..labels.cameras import stated_camera
from ..labels.dataset import load_and_report
from ..labels.description import datasets_root
from ..labels.formats.coco import numbered
from .records import Record, add_sureness, make_records

WHU_CLASSES = ("light", "crosswalk", "warning_line", "car")
WHU_SIGN = "traffic_sign"


def register_dataset(
    name: str, source: Path | str | Description, classes: Sequence[str] = ()
) -> Dataset:
    """Register each split of a data set as `<name>_<split>`, replacing any such.

    Its metadata has the `camera` that the set states, or None, the `latitude` band of all its
    images, the model that it is `labelled_by`, or "", and whether it `has_shapes` beyond
    rectangles for most objects.

    Args:
        source: a folder, a description or its file, or a label file.
        classes: in place of the data's own, to give it the class indices of a trained model.

    Returns:
        The data set, with its classes, splits and problems.
    """
    dataset = load_and_report(source)
    register_splits(name, dataset, classes, stated_camera(dataset.description))
    return dataset


def register_splits(
    name: str, dataset: Dataset, classes: Sequence[str], camera: Camera | None
) -> None:
    """As `register_dataset`, for a loaded `dataset` whose images are of `camera`, if any."""
    classes = classes or dataset.classes
    for split in dataset.splits:
        records = functools.cache(functools.partial(_records, dataset, split, classes, camera))
        register_records(f"{name}_{split}", records, classes)
        _describe(f"{name}_{split}", dataset, camera)


def register_whu() -> None:
    """Register `whu_train`, `whu_val`, and `whu_signs_*` with a fifth class. Reads nothing yet."""
    four = Description(Path("whu"), WHU_CLASSES, ignore=(WHU_SIGN,))
    five = Description(Path("whu"), (*WHU_CLASSES, WHU_SIGN))
    for name, description in (("whu", four), ("whu_signs", five)):
        for split in ("train", "val"):
            if f"{name}_{split}" not in DatasetCatalog:
                records = functools.partial(_records_in_datasets_root, description, split)
                register_records(f"{name}_{split}", records, description.classes)


def _records_in_datasets_root(description: Description, split: str) -> list[Record]:
    root = datasets_root() / description.root
    if not root.is_dir():
        raise InputError(
            f"There is no data set at {root}. Set DETECTRON2_DATASETS to the folder that holds "
            f"{description.root}/, or give your own data with --data."
        )
    dataset = load_and_report(replace(description, root=root))
    return _records(dataset, split, description.classes, stated_camera(dataset.description))


def _records(
    dataset: Dataset, split: str, classes: Sequence[str], camera: Camera | None
) -> list[Record]:
    if split not in dataset.splits:
        raise InputError(f"{dataset.description.root} has no `{split}` split")
    ids = {name: i for i, name in enumerate(classes) if name not in dataset.description.ignore}
    records = make_records([image for image in dataset.splits[split] if image.usable], ids, camera)
    if dataset.labelled_by:
        add_sureness(records)
    return records


def register_records(
    name: str,
    records: Callable[[], list[Record]],
    classes: Sequence[str],
    known_ids: Mapping[str, Identifier] | None = None,
) -> None:
    """Register what `records` gives as `name`, replacing any such.

    Args:
        classes: the names that their `category_id`s index.
        known_ids: of classes in the label files, if those are read already.
    """
    for catalog in (DatasetCatalog, MetadataCatalog):
        catalog.pop(name, None)
    DatasetCatalog.register(name, records)
    MetadataCatalog.get(name).thing_classes = list(classes)
    if known_ids is not None:
        _set_ids(name, known_ids)


def _set_ids(name: str, known: Mapping[str, Identifier]) -> None:
    metadata = MetadataCatalog.get(name)
    ids = numbered(metadata.thing_classes, known).values()
    metadata.thing_dataset_id_to_contiguous_id = {key: index for index, key in enumerate(ids)}


def _describe(name: str, dataset: Dataset, camera: Camera | None) -> None:
    metadata, latitude = MetadataCatalog.get(name), dataset.latitude
    if camera is not None:
        latitude = camera.grid.latitude if camera.grid else FULL_SPHERE
    metadata.set(camera=camera, latitude=latitude, labelled_by=dataset.labelled_by)
    labels = [label for image in dataset.images for label in image.labels]
    metadata.has_shapes = 2 * sum(label.has_shape for label in labels) > len(labels)
    _set_ids(name, dataset.category_ids)


def category_ids(name: str) -> list[Identifier]:
    """The ids that the label files of the registered data set `name` give its classes."""
    metadata = MetadataCatalog.get(name)
    indices = metadata.get("thing_dataset_id_to_contiguous_id") or {}
    return sorted(indices, key=indices.__getitem__) or [*range(1, len(metadata.thing_classes) + 1)]
