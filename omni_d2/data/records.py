"""Labelled images as detectron2's records.

A record adds its `camera`, and has under `ignored` the objects that are neither targets nor errors
for any class. An annotation may add `spherical_box`, `difficult` and `area`. If the camera has a
height, it adds `ground_box`, unless no ground box can stand for it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import torch
from detectron2.structures import BoxMode
from torch import Tensor

from .. import geometry
from ..errors import InputError
from ..geometry import Camera, Equirectangular, Mount
from ..labels import Dataset, Description, Label, LabelledImage, Problem
from ..labels.checks import box_fault

Record = dict[str, Any]
_FITTED_AT_ONCE = 256


def dataset_camera(description: Description) -> Camera:
    """`Camera.for_image` gives it each image's size."""
    if description.camera_file:
        return geometry.load_camera(description.camera_file)
    return Equirectangular(2, 1, description.latitude)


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
                "image_id": image.name if image.id is None else image.id,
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


def placed_labels(
    images: Sequence[LabelledImage], camera: Camera
) -> list[tuple[Camera, list[Label]]]:
    """Each image's camera, and its usable labels with their pixel and ground boxes filled in."""
    cameras: dict[tuple[int, int], Camera] = {}
    placed, unfitted = [], defaultdict(list)
    for image in images:
        assert image.size is not None
        if image.size not in cameras:
            cameras[image.size] = camera.for_image(*image.size, str(image.path))
        own = cameras[image.size]
        usable = (label for label in image.labels if box_fault(label, image.size) is None)
        labels = [replace(label, box=_pixel_box(label, own, image)) for label in usable]
        labels = [label for label in labels if box_fault(label, image.size) is None]
        placed.append((own, labels))
        if own.mount.height:
            for label in (label for label in labels if not label.ground_box):
                unfitted[own, _closest_shape(label)].append(label)
    for (own, shape), labels in unfitted.items():
        labels.sort(key=lambda label: len(getattr(label, shape)))
        for start in range(0, len(labels), _FITTED_AT_ONCE):
            _fit_ground_boxes(labels[start : start + _FITTED_AT_ONCE], shape, own)
    return placed


def check_against_camera(dataset: Dataset) -> Iterator[Problem]:
    """Images that do not fit the calibration, and labels that no ground box can stand for."""
    camera, fitting = dataset_camera(dataset.description), []
    for image in (image for image in dataset.images if image.usable and image.size):
        try:
            camera.for_image(*image.size or ())
            fitting.append(image)
        except InputError as error:
            yield Problem("image does not fit the camera", str(image.path), str(error))
    if camera.mount.height is None:
        return
    for image, (_, labels) in zip(fitting, placed_labels(fitting, camera), strict=True):
        for label in (
            each for each in labels if each.name in dataset.classes and not each.ground_box
        ):
            message = (
                f"a {label.name} in {image.name} is under the camera, or not below the horizon"
            )
            yield Problem("no ground box", str(image.source), message)


def _pixel_box(label: Label, camera: Camera, image: LabelledImage) -> tuple[float, ...]:
    if label.box:
        x1, y1, x2, y2 = label.box
        return label.box if camera.wraps else (max(x1, 0), y1, min(x2, camera.width), y2)
    if label.spherical_box and isinstance(camera, Equirectangular):
        boxes = geometry.spherical_to_wrapped(torch.tensor([label.spherical_box]), camera)
    elif label.ground_box and camera.mount != Mount():
        boxes = geometry.enclose_ground_boxes(torch.tensor([label.ground_box]), camera)
    else:
        raise InputError(f"{image.source}: with this camera, the {label.name} needs a `bbox`")
    return tuple(boxes[0].tolist())


def _closest_shape(label: Label) -> str:
    return "rotated_box" if label.rotated_box else "polygon" if label.polygon else "box"


def padded_polygons(polygons: Sequence[tuple[float, ...]]) -> Tensor:
    """[N, P, 2] from lists of x, y, x, y, ..."""
    longest = max(map(len, polygons))
    rows = [[*each, *each[-2:] * ((longest - len(each)) // 2)] for each in polygons]
    return torch.tensor(rows, dtype=torch.float32).view(len(rows), -1, 2)


def _fit_ground_boxes(labels: list[Label], shape: str, camera: Camera) -> None:
    values = [getattr(label, shape) for label in labels]
    if shape == "polygon":
        boxes = geometry.fit_to_polygons(padded_polygons(values), camera)
    else:
        fit = geometry.fit_to_rectangles if shape == "box" else geometry.fit_to_rotated_boxes
        boxes = fit(torch.tensor(values, dtype=torch.float32), camera)
    for label, box, fits in zip(labels, boxes.tolist(), boxes[:, 0].isfinite(), strict=True):
        label.ground_box = tuple(box) if fits else None


def _entry(label: Label) -> Record:
    optional = {key: getattr(label, key) for key in ("spherical_box", "ground_box", "area")}
    return {
        "bbox": list(label.box or ()),
        "bbox_mode": BoxMode.XYXY_ABS,
        "iscrowd": int(label.crowd),
        "difficult": int(label.difficult),
    } | {key: value for key, value in optional.items() if value is not None}
