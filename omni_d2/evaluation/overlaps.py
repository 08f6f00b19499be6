"""The ways to compare detections with labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import methodcaller
from typing import Any

from torch import Tensor

from ..data import People
from ..data.objects import ImageObjects
from ..geometry import ground_area, ground_intersection, spherical_area, spherical_intersection
from ..geometry.wrapped_boxes import rectangle_area, wrapped_intersection

Change = Callable[[ImageObjects], ImageObjects]


def _as_they_are(objects: ImageObjects) -> ImageObjects:
    return objects


@dataclass(frozen=True)
class Overlap:
    """How objects are measured, after those of each image and then of many are brought in form."""

    area: Callable[[Any], Tensor]
    intersection: Callable[[Any, Any], Tensor]  # row with row
    prepare_labels: Change = _as_they_are
    prepare_detections: Change = _as_they_are
    complete: Change = _as_they_are


def _pixel_area(objects: ImageObjects) -> Tensor:
    return rectangle_area(objects.boxes)


def _pixel_intersection(a: ImageObjects, b: ImageObjects) -> Tensor:
    return wrapped_intersection(a.boxes, b.boxes, a.camera.width)


def _ground_intersection(a: People, b: People) -> Tensor:
    return ground_intersection(a.ground, b.ground, a.camera).double()


_cut, _joined = methodcaller("cut"), methodcaller("joined")

OVERLAPS = {
    "planar": Overlap(_pixel_area, _pixel_intersection, _cut, _cut),
    "wrapped": Overlap(_pixel_area, _pixel_intersection, _joined),
    "spherical": Overlap(
        lambda objects: spherical_area(objects.spherical),
        lambda a, b: spherical_intersection(a.spherical, b.spherical, aligned=True),
        _joined,
        complete=lambda objects: replace(objects, spherical=objects.spherical_boxes()),
    ),
    "ground": Overlap(
        lambda people: ground_area(people.ground, people.camera).double(), _ground_intersection
    ),
    "rectangles": Overlap(_pixel_area, _pixel_intersection),
}
