"""The objects of labelled panoramas, as a set for classification."""

from collections.abc import Iterator, Sequence

import numpy as np
from detectron2.data import DatasetCatalog, MetadataCatalog

from ..errors import InputError
from ..geometry import Equirectangular
from .records import Record, record_labels

NAMES = ("objects_train", "objects_test")


def register_objects(datasets: Sequence[str], split: str) -> tuple[str, str]:
    """Pool the objects of the registered `datasets`, and register one record for each.

    A record has `object_class`, and an XYXY `object_box` in shares of the image's size.

    Args:
        split: "random" trains on a fixed two thirds, and "left_right" on the sphere's left half.

    Returns:
        The names of the training set and of the test set.
    """
    images = {each["file_name"]: each for name in datasets for each in DatasetCatalog.get(name)}
    records = [record for image in images.values() for record in _objects_of(image)]
    if split == "random":
        trained = np.random.default_rng(0).permutation(len(records)) < 2 * len(records) / 3
    else:
        trained = np.array([sum(each["object_box"][::2]) / 2 % 1 < 0.5 for each in records])
    source = MetadataCatalog.get(datasets[0])
    for name, side in zip(NAMES, (True, False), strict=True):
        if not (chosen := [each for each, at in zip(records, trained, strict=True) if at == side]):
            raise InputError(f"The {split} split of {len(records)} objects leaves none for {name}")
        for catalog in (DatasetCatalog, MetadataCatalog):
            catalog.pop(name, None)
        DatasetCatalog.register(name, chosen.copy)
        MetadataCatalog.get(name).set(thing_classes=source.thing_classes)
    return NAMES


def _objects_of(image: Record) -> Iterator[Record]:
    objects = record_labels(image, Equirectangular(image["width"], image["height"])).joined()
    objects = objects[~objects.ignored].stretched_to(Equirectangular(1, 1))
    for box, index in zip(objects.boxes.tolist(), objects.classes.tolist(), strict=True):
        yield image | {"object_box": box, "object_class": index}
