"""The ways to compare detections with labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from torch import Tensor

from ..detections import Detections
from ..geometry import ground_area, ground_intersection, spherical_area, spherical_intersection
from ..geometry.wrapped_boxes import rectangle_area, wrapped_intersection

Change = Callable[[Detections], Detections]


def _as_they_are(objects: Detections) -> Detections:
    return objects


@dataclass(frozen=True)
class Overlap:
    """How objects are measured.

    Attributes:
        summary: what is compared, in a few words for a reader.
        area: gives [N] for N objects.
        intersection: gives the [N] areas that two lists of N objects share, row with row.
        prepare_labels, prepare_detections: bring those of one image into form.
        complete: adds what `area` needs to those of many images at once.
    """

    summary: str
    area: Callable[[Detections], Tensor]
    intersection: Callable[[Detections, Detections], Tensor]
    prepare_labels: Change = _as_they_are
    prepare_detections: Change = _as_they_are
    complete: Change = _as_they_are

    def compared(self, objects: Detections) -> Detections:
        """The `objects` as they are to be drawn: as pixel boxes alone, if those are compared."""
        if self.area is _pixel_area:
            return replace(objects, spherical=None, ground=None)
        return objects


def _pixel_area(objects: Detections) -> Tensor:
    return rectangle_area(objects.boxes)


def _pixel_intersection(a: Detections, b: Detections) -> Tensor:
    return wrapped_intersection(a.boxes, b.boxes, a.camera.width)


OVERLAPS = {
    "planar": Overlap(
        "rectangles, cut in two at the seam",
        _pixel_area,
        _pixel_intersection,
        Detections.cut,
        Detections.cut,
    ),
    "wrapped": Overlap(
        "rectangles that may cross the seam", _pixel_area, _pixel_intersection, Detections.joined
    ),
    "spherical": Overlap(
        "boxes on the sphere",
        lambda objects: spherical_area(objects.spherical_boxes()),
        lambda a, b: spherical_intersection(a.spherical_boxes(), b.spherical_boxes(), aligned=True),
        Detections.joined,
        complete=lambda objects: replace(objects, spherical=objects.spherical_boxes()),
    ),
    "ground": Overlap(
        "upright boxes on the ground",
        lambda people: ground_area(people.ground_boxes(), people.camera).double(),
        lambda a, b: ground_intersection(a.ground_boxes(), b.ground_boxes(), a.camera).double(),
    ),
    "rectangles": Overlap("rectangles", _pixel_area, _pixel_intersection),
}
