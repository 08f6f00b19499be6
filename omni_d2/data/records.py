"""Labelled images as detectron2's records.

A record adds its `camera`, and has under `ignored` the objects that are neither targets nor errors
for any class. An annotation may add `spherical_box`, `difficult` and `area`. If the camera has a
height, it adds `ground_box`, unless no ground box can stand for it. With a lens, it always has a
`spherical_box`, in the level frame.
"""

from collections.abc import Sequence
from typing import Any

from detectron2.structures import BoxMode

from ..geometry import Camera
from ..labels import Label, LabelledImage
from ..labels.placing import placed_labels

Record = dict[str, Any]


def entries_of(record: Record) -> list[Record]:
    return [*record.get("annotations", ()), *record.get("ignored", ())]


def make_records(
    images: Sequence[LabelledImage], class_ids: dict[str, int], camera: Camera
) -> list[Record]:
    records = []
    for image, (fitted, labels) in zip(images, placed_labels(images, camera), strict=True):
        wanted = [label for label in labels if label.name in class_ids]
        records.append(
            {
                "file_name": str(image.path),
                "image_id": image.identifier,
                "width": fitted.width,
                "height": fitted.height,
                "camera": fitted,
                "annotations": [
                    _entry(each) | {"category_id": class_ids[each.name]} for each in wanted
                ],
                "ignored": [_entry(label) for label in labels if label.name not in class_ids],
            }
        )
    return records


def _entry(label: Label) -> Record:
    optional = {key: getattr(label, key) for key in ("spherical_box", "ground_box", "area")}
    return {
        "bbox": list(label.box or ()),
        "bbox_mode": BoxMode.XYXY_ABS,
        "iscrowd": int(label.crowd),
        "difficult": int(label.difficult),
    } | {key: value for key, value in optional.items() if value is not None}
