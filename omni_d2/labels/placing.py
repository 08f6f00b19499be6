"""Gives labelled images their cameras, and their labels the boxes that those imply."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import torch
from torch import Tensor

from .. import geometry
from ..errors import InputError
from ..geometry import Camera, image_camera
from ..geometry.spherical_fitting import (
    enclose_spherical_boxes,
    spherical_around_polygons,
    spherical_within_rectangles,
)
from .cameras import stated_camera
from .checks import box_fault
from .dataset import Dataset
from .records import Label, LabelledImage, Problem
from .shapes import rotated_corners

# An image's own camera, and its labels.
Placed = tuple[Camera, list[Label]]
# Gives each of some labels a further box, from the shape of that name.
_Fit = Callable[[list[Label], str, Camera], None]

_FITTED_AT_ONCE = 256


def place_labels(images: Sequence[LabelledImage], stated: Camera | None) -> list[Placed]:
    """Each image's own camera, and copies of its usable labels, which all have a pixel box.

    Halves at the seam are joined if the camera has a height.

    Args:
        images: usable ones.
        stated: the data set's camera, if it states one.
    """
    cameras: dict[tuple, Camera] = {}
    placed = []
    for image in images:
        assert image.size is not None
        key = image.size, image.coverage
        if key not in cameras:
            cameras[key] = image_camera(stated, *key, str(image.path))
        placed.append(placed_in(image, cameras[key]))
    return placed


def placed_in(image: LabelledImage, camera: Camera) -> Placed:
    """As `place_labels`, for one `image` whose own `camera` is known."""
    labels = usable_labels(image, camera)
    return camera, with_halves_joined(labels, camera) if camera.mount.height else labels


def add_implied_boxes(placed: Sequence[Placed]) -> None:
    """Fit boxes to the `placed` labels that lack them, in the level frame.

    With a camera's height, they get ground boxes. With a lens, they get spherical boxes,
    but for plain rectangles in a `guessed` one, which seldom need them.
    """
    _fit_all(_fit_ground_boxes, _lacking_ground_boxes(placed))
    in_lenses = [(camera, labels) for camera, labels in placed if camera.grid is None]
    add_spherical_boxes(
        [(lens, [x for x in own if x.has_shape or not lens.guessed]) for lens, own in in_lenses]
    )


def add_spherical_boxes(placed: Sequence[Placed]) -> None:
    """Fit spherical boxes to the `placed` labels that lack them, each to its closest shape."""
    lacking = [(camera, [x for x in labels if not x.spherical_box]) for camera, labels in placed]
    _fit_all(_fit_spherical_boxes, lacking)


def usable_labels(image: LabelledImage, camera: Camera) -> list[Label]:
    """Copies of the labels of `image` that have no fault, each with a pixel box of `camera`."""
    usable = (label for label in image.labels if box_fault(label, image.size) is None)
    labels = (replace(label, box=_pixel_box(label, camera, image)) for label in usable)
    return [label for label in labels if box_fault(label, image.size) is None]


def with_halves_joined(labels: list[Label], camera: Camera) -> list[Label]:
    """The `labels`, with two halves at the side edges of a 360-degree `camera` made one."""
    if not camera.wraps:
        return labels
    kinds: dict[object, int] = {}
    groups = []
    for index, label in enumerate(labels):
        is_whole = label.spherical_box or label.ground_box
        groups.append(kinds.setdefault(index if is_whole else (label.name, label.crowd), index))
    boxes = torch.tensor([label.box for label in labels], dtype=torch.float64).view(-1, 4)
    boxes, halves = geometry.join_at_seam(boxes, torch.tensor(groups), camera.width)
    return [
        _joined(labels[first], labels[second], tuple(box)) if first != second else labels[first]
        for box, (first, second) in zip(boxes.tolist(), halves.tolist(), strict=True)
    ]


def check_against_camera(dataset: Dataset) -> Iterator[Problem]:
    """The images of `dataset` that do not fit its camera, and the labels that it cannot place."""
    stated, fitting = stated_camera(dataset.description), []
    for image in dataset.images:
        if image.usable and image.size:
            try:
                image_camera(stated, image.size, image.coverage)
                fitting.append(image)
            except InputError as error:
                yield Problem("image does not fit the camera", str(image.path), str(error))

    placed = place_labels(fitting, stated)
    _fit_all(_fit_ground_boxes_roughly, _lacking_ground_boxes(placed))
    for image, (camera, labels) in zip(fitting, placed, strict=True):
        for label in image.labels:
            if _is_out_of_view(label, camera, image):
                message = f"a {label.name} in {image.name} lies outside the camera's view"
                yield Problem("bad box", str(image.source), message)
        for label in labels if camera.mount.height else ():
            if label.name in dataset.classes and not label.ground_box:
                where = "under the camera, or not below the horizon"
                message = f"a {label.name} in {image.name} is {where}"
                yield Problem("no ground box", str(image.source), message)


def _joined(first: Label, second: Label, box: tuple[float, ...]) -> Label:
    return Label(first.name, box, difficult=first.difficult and second.difficult, crowd=first.crowd)


def _pixel_box(label: Label, camera: Camera, image: LabelledImage) -> tuple[float, ...]:
    if label.box:
        x1, y1, x2, y2 = label.box
        return label.box if camera.wraps else (max(x1, 0), y1, min(x2, camera.width), y2)
    if label.spherical_box:
        boxes = enclose_spherical_boxes(torch.tensor([label.spherical_box]), camera)
    elif label.ground_box and camera.mount.height:
        boxes = geometry.enclose_ground_boxes(torch.tensor([label.ground_box]), camera)
    else:
        raise InputError(f"{image.source}: with this camera, the {label.name} needs a `bbox`")
    return tuple(boxes[0].tolist())


def _is_out_of_view(label: Label, camera: Camera, image: LabelledImage) -> bool:
    """Of a label that is given on the sphere or the ground alone."""
    if label.box or box_fault(label, image.size):
        return False
    return bool(box_fault(replace(label, box=_pixel_box(label, camera, image)), image.size))


def _lacking_ground_boxes(placed: Sequence[Placed]) -> Iterator[Placed]:
    for camera, labels in placed:
        if camera.mount.height:
            yield camera, [label for label in labels if not label.ground_box]


def _fit_all(fit: _Fit, placed: Iterable[Placed]) -> None:
    """Labels of one camera and one kind of shape are fitted together."""
    alike = defaultdict(list)
    for camera, labels in placed:
        for label in labels:
            shape = "rotated_box" if label.rotated_box else "polygon" if label.polygon else "box"
            alike[camera, shape].append(label)
    for (camera, shape), labels in alike.items():
        labels.sort(key=lambda label: len(getattr(label, shape)))
        for start in range(0, len(labels), _FITTED_AT_ONCE):
            fit(labels[start : start + _FITTED_AT_ONCE], shape, camera)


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
    _set_ground_boxes(labels, boxes)


def _fit_ground_boxes_roughly(labels: list[Label], shape: str, camera: Camera) -> None:
    """A rectangle gets the first guess of its fit, which already tells whether there is one."""
    if shape != "box":
        _fit_ground_boxes(labels, shape, camera)
        return
    low, high = torch.tensor([label.box for label in labels], dtype=torch.float64).split(2, dim=1)
    upright = torch.cat([(low + high) / 2, high - low, torch.zeros_like(low[:, :1])], dim=1)
    _set_ground_boxes(labels, geometry.fit_to_rotated_boxes(upright, camera))


def _set_ground_boxes(labels: list[Label], boxes: Tensor) -> None:
    for label, box, fits in zip(labels, boxes.tolist(), boxes[:, 0].isfinite(), strict=True):
        label.ground_box = tuple(box) if fits else None
