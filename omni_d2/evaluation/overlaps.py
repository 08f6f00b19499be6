"""The ways to compare detections with labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from torch import Tensor

from ..data import Objects
from ..geometry import spherical_area, spherical_intersection
from ..geometry.wrapped_boxes import rectangle_area, wrapped_intersection


@dataclass(frozen=True)
class Overlap:
    """How labels and detections are brought into form, and then measured."""

    prepare_labels: Callable[[Objects], Objects]
    prepare_detections: Callable[[Objects], Objects]
    area: Callable[[Objects], Tensor]
    intersection: Callable[[Objects, Objects], Tensor]  # [N, M]


def _pixel_area(objects: Objects) -> Tensor:
    return rectangle_area(objects.boxes)


def _pixel_intersection(a: Objects, b: Objects) -> Tensor:
    return wrapped_intersection(a.boxes[:, None], b.boxes, a.camera.width)


def _on_sphere(objects: Objects) -> Objects:
    return replace(objects, spherical=objects.spherical_boxes())


OVERLAPS = {
    "planar": Overlap(Objects.cut, Objects.cut, _pixel_area, _pixel_intersection),
    "wrapped": Overlap(Objects.joined, lambda found: found, _pixel_area, _pixel_intersection),
    "spherical": Overlap(
        lambda labels: _on_sphere(labels.joined()),
        _on_sphere,
        lambda objects: spherical_area(objects.spherical_boxes()),
        lambda a, b: spherical_intersection(a.spherical_boxes(), b.spherical_boxes()),
    ),
}
