"""The ways to compare detections with labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from torch import Tensor

from ..data import Objects, People
from ..data.objects import ImageObjects
from ..geometry import ground_area, ground_intersection, spherical_area, spherical_intersection
from ..geometry.wrapped_boxes import rectangle_area, wrapped_intersection

Kind = TypeVar("Kind", bound=ImageObjects)


@dataclass(frozen=True)
class Overlap(Generic[Kind]):
    """How labels and detections are brought into form, and then measured."""

    prepare_labels: Callable[[Kind], Kind]
    prepare_detections: Callable[[Kind], Kind]
    area: Callable[[Kind], Tensor]
    intersection: Callable[[Kind, Kind], Tensor]  # [N, M]


def _pixel_area(objects: ImageObjects) -> Tensor:
    return rectangle_area(objects.boxes)


def _pixel_intersection(a: ImageObjects, b: ImageObjects) -> Tensor:
    return wrapped_intersection(a.boxes[:, None], b.boxes, a.camera.width)


def _on_sphere(objects: Objects) -> Objects:
    return replace(objects, spherical=objects.spherical_boxes())


def _as_they_are(objects: Kind) -> Kind:
    return objects


def _ground_intersection(a: People, b: People) -> Tensor:
    return ground_intersection(a.ground[:, None], b.ground, a.camera).double()


OVERLAPS: dict[str, Overlap] = {
    "planar": Overlap(Objects.cut, Objects.cut, _pixel_area, _pixel_intersection),
    "wrapped": Overlap(Objects.joined, _as_they_are, _pixel_area, _pixel_intersection),
    "spherical": Overlap(
        lambda labels: _on_sphere(labels.joined()),
        _on_sphere,
        lambda objects: spherical_area(objects.spherical_boxes()),
        lambda a, b: spherical_intersection(a.spherical_boxes(), b.spherical_boxes()),
    ),
    "ground": Overlap(
        _as_they_are,
        _as_they_are,
        lambda people: ground_area(people.ground, people.camera).double(),
        _ground_intersection,
    ),
    "rectangles": Overlap(_as_they_are, _as_they_are, _pixel_area, _pixel_intersection),
}
