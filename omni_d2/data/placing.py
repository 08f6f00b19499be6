"""Gives labels the pixel boxes and ground boxes that their camera implies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from .. import geometry
from ..errors import InputError
from ..geometry import Camera, Equirectangular
from ..labels import Dataset, Description, Label, LabelledImage, Problem
from ..labels.checks import box_fault

_FITTED_AT_ONCE = 256


def dataset_camera(description: Description) -> Camera:
    """`Camera.for_image` gives it each image's size."""
    if description.camera_file:
        return geometry.load_camera(description.camera_file)
    return Equirectangular(2, 1, description.latitude)


def placed_labels(
    images: Sequence[LabelledImage], camera: Camera
) -> list[tuple[Camera, list[Label]]]:
    """Each image's camera and usable labels. With a camera's height, they get ground boxes."""
    cameras: dict[tuple[int, int], Camera] = {}
    placed, unfitted = [], defaultdict(list)
    for image in images:
        assert image.size is not None
        if image.size not in cameras:
            cameras[image.size] = camera.for_image(*image.size, str(image.path))
        labels = usable_labels(image, own := cameras[image.size])
        if own.mount.height:
            labels = with_halves_joined(labels, own)
            for label in (label for label in labels if not label.ground_box):
                unfitted[own, _closest_shape(label)].append(label)
        placed.append((own, labels))
    for (own, shape), labels in unfitted.items():
        labels.sort(key=lambda label: len(getattr(label, shape)))
        for start in range(0, len(labels), _FITTED_AT_ONCE):
            _fit_ground_boxes(labels[start : start + _FITTED_AT_ONCE], shape, own)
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


def _fit_ground_boxes(labels: list[Label], shape: str, camera: Camera) -> None:
    values = [getattr(label, shape) for label in labels]
    if shape == "polygon":
        boxes = geometry.fit_to_polygons(_padded_polygons(values), camera)
    else:
        fit = geometry.fit_to_rectangles if shape == "box" else geometry.fit_to_rotated_boxes
        boxes = fit(torch.tensor(values, dtype=torch.float32), camera)
    for label, box, fits in zip(labels, boxes.tolist(), boxes[:, 0].isfinite(), strict=True):
        label.ground_box = tuple(box) if fits else None
