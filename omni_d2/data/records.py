"""Labelled images as detectron2's records, and those as `Detections`.

A record adds its `camera`, and has under `ignored` the objects that are neither targets nor errors
for any class. An annotation may add `spherical_box`, `difficult` and `area`. If the camera has a
height, it adds `ground_box`, unless no ground box can stand for it. With a lens that is no guess,
it always has a `spherical_box`. A model's label may add its `score`, and the `sureness` that a
student is to learn.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import torch
from detectron2.structures import BoxMode
from torch import Tensor

from ..conventions import FULL_SPHERE, edge_tolerance
from ..detections import ANY_CLASS, Detections
from ..geometry import Camera, Equirectangular, wrap_boxes
from ..geometry.wrapped_boxes import rectangle_area
from ..io.images import image_header
from ..labels import Label, LabelledImage
from ..labels.placing import Placed, add_implied_boxes, place_labels

Record = dict[str, Any]
Item = TypeVar("Item")

_LEAST_SURENESS = 0.3


def make_records(
    images: Sequence[LabelledImage], class_ids: dict[str, int], stated: Camera | None
) -> list[Record]:
    """One record for each of the usable `images`.

    Args:
        class_ids: the index of each class to detect. Objects of any other are ignored.
        stated: the data set's camera, if it states one.
    """
    return placed_records(images, place_labels(images, stated), class_ids)


def placed_records(
    images: Sequence[LabelledImage], placed: Sequence[Placed], class_ids: dict[str, int]
) -> list[Record]:
    """As `make_records`, for `images` whose cameras and labels are already `placed`."""
    add_implied_boxes(placed)
    records = []
    for image, (camera, labels) in zip(images, placed, strict=True):
        wanted = [label for label in labels if label.name in class_ids]
        records.append(
            {
                "file_name": str(image.path),
                "image_id": image.identifier,
                "width": camera.width,
                "height": camera.height,
                "camera": camera,
                "annotations": [_entry(x) | {"category_id": class_ids[x.name]} for x in wanted],
                "ignored": [_entry(label) for label in labels if label.name not in class_ids],
            }
        )
    return records


def add_sureness(records: Sequence[Record]) -> None:
    """Give each target of `records` that has a `score` its `sureness`, from 0.3 to 1.

    That follows the rank of the score within its class, so it suits the scale of any model.
    """
    by_class = defaultdict(list)
    for entry in (entry for record in records for entry in record["annotations"]):
        if "score" in entry and not entry["difficult"]:
            by_class[entry["category_id"]].append(entry)
    for entries in by_class.values():
        scores = sorted(entry["score"] for entry in entries)
        for entry in entries:
            share = bisect_right(scores, entry["score"]) / len(scores)
            entry["sureness"] = _LEAST_SURENESS + (1 - _LEAST_SURENESS) * share


def record_camera(record: Record, latitude: tuple[float, float] = FULL_SPHERE) -> Camera:
    """The camera of `record`. One that was registered without any is a panorama of `latitude`."""
    if "camera" in record:
        return record["camera"]
    if "width" in record and "height" in record:
        return Equirectangular(record["width"], record["height"], latitude)
    return Equirectangular(*image_header(record["file_name"]).size, latitude)


def record_labels(record: Record, camera: Camera) -> Detections:
    """The objects of `record`, ignored ones too, as pixel and spherical boxes of its `camera`."""
    entries = _entries(record)
    labels = _pixel_labels(entries, camera)
    given = [row for row, entry in enumerate(entries) if "spherical_box" in entry]
    if not given:
        return labels
    spherical = labels.boxes.new_tensor([entries[row]["spherical_box"] for row in given])
    if len(given) < len(labels):
        spherical = labels.spherical_boxes().index_put((torch.tensor(given),), spherical)
    return replace(labels, spherical=spherical)


def record_people(record: Record, camera: Camera) -> Detections:
    """The objects of `record`, ignored ones too, as pixel and ground boxes of its `camera`."""
    entries = _entries(record)
    rows = [entry.get("ground_box", [torch.nan] * 4) for entry in entries]
    ground = torch.tensor(rows, dtype=torch.float32).view(-1, 4)
    return replace(_pixel_labels(entries, camera), ground=ground)


def evenly_spaced(items: Sequence[Item], count: int) -> list[Item]:
    """`count` of the `items`, spread over all of them, or all if there are no more."""
    count = min(count, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def _entry(label: Label) -> Record:
    keys = "spherical_box", "ground_box", "area", "score"
    optional = {key: getattr(label, key) for key in keys}
    return {
        "bbox": list(label.box or ()),
        "bbox_mode": BoxMode.XYXY_ABS,
        "iscrowd": int(label.crowd),
        "difficult": int(label.difficult),
    } | {key: value for key, value in optional.items() if value is not None}


def _entries(record: Record) -> list[Record]:
    return [*record.get("annotations", ()), *record.get("ignored", ())]


def _pixel_labels(entries: list[Record], camera: Camera) -> Detections:
    def column(key: str, default: float, dtype: torch.dtype) -> Tensor:
        return torch.tensor([entry.get(key, default) for entry in entries], dtype=dtype)

    corners = [BoxMode.convert(e["bbox"], e["bbox_mode"], BoxMode.XYXY_ABS) for e in entries]
    boxes = torch.tensor(corners, dtype=torch.float64).view(-1, 4)
    boxes[:, 1::2].clamp_(0, camera.height)
    if camera.wraps:
        just_past_edge = (boxes[:, 0] < 0) & (boxes[:, 0] >= -edge_tolerance(camera.width))
        boxes[just_past_edge, 0] = 0
        boxes = wrap_boxes(boxes, camera.width)

    classes, crowd = column("category_id", ANY_CLASS, torch.long), column("iscrowd", 0, torch.bool)
    extras = {
        "crowd": crowd,
        "ignored": crowd | column("difficult", 0, torch.bool) | (classes == ANY_CLASS),
        "fill": (column("area", torch.nan, boxes.dtype) / rectangle_area(boxes)).nan_to_num(1),
    }
    scores = column("sureness", 1, torch.float32)
    return Detections(camera, boxes, classes, scores, extras=extras)
