"""Gives images their cameras, and labels the boxes that those imply."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import torch
from torch import Tensor

from .. import geometry
from ..conventions import FULL_SPHERE, Coverage
from ..errors import InputError
from ..geometry import Camera, Equirectangular, Lens, LonLatGrid, PanoramaPart
from ..geometry.spherical_fitting import spherical_around_polygons, spherical_within_rectangles
from . import Dataset, Description, Label, LabelledImage, Problem
from .checks import box_fault
from .shapes import rotated_corners

_FITTED_AT_ONCE = 256


def dataset_camera(description: Description) -> Camera:
    """`Camera.for_image` gives it each image's size."""
    if description.camera_file:
        return geometry.load_camera(description.camera_file)
    return Equirectangular(2, 1, description.latitude or FULL_SPHERE)


def image_camera(
    camera: Camera, size: tuple[int, int], coverage: Coverage | None, name: str = "The image"
) -> Camera:
    """The camera of one image. A panorama may say itself what it covers."""
    if coverage is None or not isinstance(camera, LonLatGrid):
        return camera.for_image(*size, name)
    (west, east), latitude = coverage
    if east - west >= 360:
        return Equirectangular(*size, latitude, mount=camera.mount)
    return PanoramaPart(*size, latitude, (west, east), mount=camera.mount)


def placed_labels(
    images: Sequence[LabelledImage], camera: Camera
) -> list[tuple[Camera, list[Label]]]:
    """Each image's camera and usable labels.

    With a camera's height, they get ground boxes. With a lens, they get spherical boxes in the
    level frame.
    """
    cameras: dict[tuple, Camera] = {}
    placed, unfitted = [], defaultdict(list)
    for image in images:
        assert image.size is not None
        if (key := (image.size, image.coverage)) not in cameras:
            cameras[key] = image_camera(camera, *key, str(image.path))
        labels = usable_labels(image, own := cameras[key])
        if own.mount.height:
            labels = with_halves_joined(labels, own)
        for label in labels:
            if own.mount.height and not label.ground_box:
                unfitted[_fit_ground_boxes, own, _closest_shape(label)].append(label)
            if isinstance(own, Lens):
                unfitted[_fit_spherical_boxes, own, _closest_shape(label)].append(label)
        placed.append((own, labels))
    for (fit, own, shape), labels in unfitted.items():
        labels.sort(key=lambda label: len(getattr(label, shape)))
        for start in range(0, len(labels), _FITTED_AT_ONCE):
            fit(labels[start : start + _FITTED_AT_ONCE], shape, own)
    return placed


def usable_labels(image: LabelledImage, camera: Camera) -> list[Label]:
    """Copies, each with a pixel box."""
    usable = (label for label in image.labels if box_fault(label, image.size) is None)
    labels = (replace(label, box=_pixel_box(label, camera, image)) for label in usable)
    return [label for label in labels if box_fault(label, image.size) is None]


def with_halves_joined(labels: list[Label], camera: Camera) -> list[Label]:
    """On a panorama, two halves at the side edges become one label."""
    if not camera.wraps:
        return labels
    kinds = [
        index if label.spherical_box or label.ground_box else (label.name, label.crowd)
        for index, label in enumerate(labels)
    ]
    groups = torch.tensor([kinds.index(kind) for kind in kinds])
    boxes = torch.tensor([label.box for label in labels], dtype=torch.float64).view(-1, 4)
    boxes, halves = geometry.join_at_seam(boxes, groups, camera.width)
    return [
        _joined(labels[first], labels[second], tuple(box)) if first != second else labels[first]
        for box, (first, second) in zip(boxes.tolist(), halves.tolist(), strict=True)
    ]


def _joined(first: Label, second: Label, box: tuple[float, ...]) -> Label:
    return Label(first.name, box, difficult=first.difficult and second.difficult, crowd=first.crowd)


def check_against_camera(dataset: Dataset) -> Iterator[Problem]:
    """Images that do not fit the calibration, and labels that no ground box can stand for."""
    camera, fitting = dataset_camera(dataset.description), []
    for image in (image for image in dataset.images if image.usable):
        assert image.size is not None
        try:
            camera.for_image(*image.size)
            fitting.append(image)
        except InputError as error:
            yield Problem("image does not fit the camera", str(image.path), str(error))
    if camera.mount.height is None:
        return
    for image, (_, labels) in zip(fitting, placed_labels(fitting, camera), strict=True):
        for label in labels:
            if label.name in dataset.classes and not label.ground_box:
                where = "under the camera, or not below the horizon"
                yield Problem(
                    "no ground box", str(image.source), f"a {label.name} in {image.name} is {where}"
                )


def _pixel_box(label: Label, camera: Camera, image: LabelledImage) -> tuple[float, ...]:
    if label.box:
        x1, y1, x2, y2 = label.box
        return label.box if camera.wraps else (max(x1, 0), y1, min(x2, camera.width), y2)
    if label.spherical_box and isinstance(camera, Equirectangular):
        boxes = geometry.spherical_to_wrapped(torch.tensor([label.spherical_box]), camera)
    elif label.ground_box and camera.mount.height:
        boxes = geometry.enclose_ground_boxes(torch.tensor([label.ground_box]), camera)
    else:
        raise InputError(f"{image.source}: with this camera, the {label.name} needs a `bbox`")
    return tuple(boxes[0].tolist())


def _closest_shape(label: Label) -> str:
    return "rotated_box" if label.rotated_box else "polygon" if label.polygon else "box"


def _padded_polygons(polygons: Sequence[tuple[float, ...]]) -> Tensor:
    """[N, P, 2] from lists of x, y, x, y, ..."""
    longest = max(map(len, polygons))
    rows = [[*each, *each[-2:] * ((longest - len(each)) // 2)] for each in polygons]
    return torch.tensor(rows, dtype=torch.float32).view(len(rows), -1, 2)


def _fit_spherical_boxes(labels: list[Label], shape: str, camera: Camera) -> None:
    values = [getattr(label, shape) for label in labels]
    if shape == "box":
        boxes = spherical_within_rectangles(torch.tensor(values), camera)
    else:
        polygons = [rotated_corners(each) for each in values] if shape == "rotated_box" else values
        groups = (list(group) for _, group in groupby(polygons, lambda each: len(each) == 8))
        boxes = torch.cat([spherical_around_polygons(_padded_polygons(g), camera) for g in groups])
    for label, box in zip(labels, boxes.tolist(), strict=True):
        label.spherical_box = tuple(box)


def _fit_ground_boxes(labels: list[Label], shape: str, camera: Camera) -> None:
    values = [getattr(label, shape) for label in labels]
    if shape == "polygon":
        boxes = geometry.fit_to_polygons(_padded_polygons(values), camera)
    else:
        fit = geometry.fit_to_rectangles if shape == "box" else geometry.fit_to_rotated_boxes
        boxes = fit(torch.tensor(values, dtype=torch.float32), camera)
    for label, box, fits in zip(labels, boxes.tolist(), boxes[:, 0].isfinite(), strict=True):
        label.ground_box = tuple(box) if fits else None
