"""`Detections`: the objects of one image, whether a model found them or someone labelled them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import torch
from torch import Tensor

from . import geometry
from .conventions import edge_tolerance, wrap_degrees
from .geometry import Camera, Mount
from .geometry.conversion import boxes_from_level, boxes_to_level, mirror_spherical_boxes
from .geometry.spherical_fitting import rectangle_centres, spherical_within_rectangles
from .geometry.standing import Extents, box_extents, floor_positions
from .geometry.standing_classes import is_off_floor, is_person

ANY_CLASS = -1


@dataclass(frozen=True)
class Detections:
    """N objects, and the camera in whose image they lie. Tensors are on the CPU.

    Index it as a tensor, by a mask or by indices, to choose objects.

    Attributes:
        camera: at the size of the image.
        boxes: [N, 4] float64 XYXY pixels. On a panorama's seam, x2 lies past the width.
        classes: [N] int64 indices into a list of names, or `ANY_CLASS` for an ignored region.
        scores: [N], from 0 to 1. A label has 1, or its sureness if a model made it.
        spherical: [N, 5] (lon, lat, fov_x, fov_y, roll) in degrees, in the level frame, if the
            source gave them. `spherical_boxes` has them for any objects.
        ground: [N, 4] (rho, beta, w, h) in metres and degrees, if the source gave them. The row
            of an object that no ground box can stand for is NaN.
        extras: further [N, ...] columns by name. Labels have `ignored`, `crowd` and `fill`, and
            OmniDRL adds what its agent did.
        floor: [N, 2] `positions` that `placed` has worked out from the boxes.
        from_head: [N] bool, which of those rest on a person's head and not on the lower edge.
    """

    camera: Camera
    boxes: Tensor
    classes: Tensor
    scores: Tensor
    spherical: Tensor | None = None
    ground: Tensor | None = None
    extras: Mapping[str, Tensor] = field(default_factory=dict)
    floor: Tensor | None = None
    from_head: Tensor | None = None

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, index: Tensor | slice) -> Self:
        columns: dict[str, Any] = {name: values[index] for name, values in self._columns().items()}
        extras = {name: values[index] for name, values in self.extras.items()}
        return replace(self, **columns, extras=extras)

    def _columns(self) -> dict[str, Tensor]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}

    @classmethod
    def empty(cls, camera: Camera) -> Self:
        """No objects in the image of `camera`."""
        boxes = torch.empty(0, 4, dtype=torch.float64)
        return cls(camera, boxes, torch.empty(0, dtype=torch.long), torch.empty(0))

    @staticmethod
    def cat(parts: Sequence["Detections"]) -> "Detections":
        """Join one or more `parts`, which have the same camera and the same columns."""
        first = parts[0]
        columns: dict[str, Any] = {
            name: torch.cat([getattr(part, name) for part in parts]) for name in first._columns()
        }
        extras = {name: torch.cat([part.extras[name] for part in parts]) for name in first.extras}
        return replace(first, **columns, extras=extras)

    def with_extras(self, **columns: Tensor) -> Self:
        """The same objects, with these [N, ...] `columns` added or replaced."""
        return replace(self, extras={**self.extras, **columns})

    @property
    def ignored(self) -> Tensor:
        """[N] bool: labels that are neither targets nor errors."""
        return self._flag("ignored")

    @property
    def crowd(self) -> Tensor:
        """[N] bool: labels that stand for a group of objects, as COCO's `iscrowd` does."""
        return self._flag("crowd")

    @property
    def fill(self) -> Tensor:
        """[N]: the share of its pixel box that each object covers."""
        return self.extras["fill"] if "fill" in self.extras else torch.ones(len(self))

    def _flag(self, name: str) -> Tensor:
        return (
            self.extras[name] if name in self.extras else torch.zeros(len(self), dtype=torch.bool)
        )

    def spherical_boxes(self) -> Tensor:
        """[N, 5]: `spherical`, or else the spherical boxes that the pixel boxes enclose."""
        if self.spherical is None:
            return spherical_within_rectangles(self.boxes, self.camera)
        return self.spherical

    def ground_boxes(self) -> Tensor:
        """[N, 4]: `ground`, or else rows of NaN."""
        return torch.full((len(self), 4), torch.nan) if self.ground is None else self.ground

    def lonlat(self) -> Tensor:
        """[N, 2]: each centre's longitude and latitude in degrees, in the level frame."""
        if self.spherical is None:
            return rectangle_centres(self.boxes, self.camera)
        return self.spherical[:, :2]

    def positions(self) -> Tensor:
        """[N, 2]: metres from under the camera, towards azimuth 90 and 0. NaN if not known."""
        return geometry.ground_positions(self.ground_boxes()) if self.floor is None else self.floor

    def extents(self) -> Extents:
        """The rays to each box's lower and upper edge, and whether the picture cuts it there."""
        return box_extents(self.boxes, self.spherical, self.camera)

    def placed(self, names: Sequence[str]) -> Self:
        """The objects with `floor` and `from_head`, if the camera has a height and is no guess.

        Ground boxes say where they stand already, and are left as they are.

        Args:
            names: those that `classes` index. They tell people, and what stands on no floor.
        """
        height = self.camera.mount.height
        if height is None or self.camera.guessed or self.ground is not None:
            return self
        people, off_floor = (
            torch.tensor([is_kind(name) for name in names], dtype=torch.bool)[self.classes]
            for is_kind in (is_person, is_off_floor)
        )
        floor, from_head = floor_positions(self.extents(), people, height)
        floor[off_floor] = torch.nan
        return replace(self, floor=floor, from_head=from_head)

    def _in_pixels(self) -> Self:
        return replace(self, spherical=None, ground=None, floor=None, from_head=None)

    def without_guesses(self) -> Self:
        """The objects as results give them: if the camera is `guessed`, in pixels alone."""
        return self._in_pixels() if self.camera.guessed else self

    def outlines(self, points_per_edge: int = 32) -> Tensor:
        """[N, 4 * points_per_edge, 2] pixels around each ground box, or else spherical box.

        A point that the camera does not see is NaN.
        """
        if self.ground is None:
            points = geometry.spherical_outlines(self.spherical_boxes(), points_per_edge)
        else:
            points = geometry.ground_outlines(self.ground, self.camera, points_per_edge)
        pixels, seen = self.camera.project_level(points)
        return pixels.masked_fill(~seen[..., None], torch.nan)

    def joined(self) -> Self:
        """On a 360-degree panorama, make halves at the two side edges one object."""
        width = self.camera.width
        if not self.camera.wraps or self.spherical is not None or self.ground is not None:
            return self
        if not (self.boxes[:, 0] <= edge_tolerance(width)).any():
            return self
        boxes, halves = geometry.join_at_seam(self.boxes, 2 * self.classes + self.crowd, width)
        whole = replace(self[halves[:, 0]], boxes=boxes)
        return whole.with_extras(ignored=self.ignored[halves].all(dim=1)) if self.extras else whole

    def cut(self) -> Self:
        """On a 360-degree panorama, cut objects on the seam in two. Only pixel boxes remain."""
        if not self.camera.wraps:
            return self
        boxes, source = geometry.cut_at_seam(self.boxes, self.camera.width)
        return replace(self[source]._in_pixels(), boxes=boxes)

    def stretched_to(self, camera: Camera) -> Self:
        """The objects once their image is scaled to the size of `camera`, and taken for its."""
        scale = [camera.width / self.camera.width, camera.height / self.camera.height]
        return replace(self, camera=camera, boxes=self.boxes * self.boxes.new_tensor(scale * 2))

    def in_own_frame(self) -> Self:
        """The objects as if the camera stood level. Ground boxes, which need its mount, go."""
        spherical = self.spherical
        if spherical is not None:
            spherical = boxes_from_level(spherical, self.camera.mount)
        camera = replace(self.camera, mount=Mount())
        return replace(self._in_pixels(), camera=camera, spherical=spherical)

    def flipped(self) -> Self:
        """The objects once their image is flipped left to right."""
        width, spherical, ground = self.camera.width, self.spherical, self.ground
        x1, y1, x2, y2 = self.boxes.unbind(1)
        boxes = torch.stack([width - x2, y1, width - x1, y2], dim=1)
        return replace(
            self,
            camera=self.camera.flipped(),
            boxes=geometry.wrap_boxes(boxes, width) if self.camera.wraps else boxes,
            spherical=None if spherical is None else mirror_spherical_boxes(spherical),
            ground=None if ground is None else ground * ground.new_tensor([1, -1, 1, 1]),
            floor=None if self.floor is None else self.floor * self.floor.new_tensor([-1, 1]),
        )

    def rolled(self, columns: int) -> Self:
        """The objects of a 360-degree panorama after `np.roll(image, columns, axis=1)`.

        Halves are joined, since they end up side by side. Ground boxes go.
        """
        width, mount = self.camera.width, self.camera.mount
        if columns % width == 0:
            return self
        whole = self.joined()
        boxes = whole.boxes + whole.boxes.new_tensor([columns, 0, columns, 0])
        spherical = whole.spherical
        if spherical is not None:
            spherical = boxes_from_level(spherical, mount).clone()
            spherical[:, 0] = wrap_degrees(spherical[:, 0] + 360 * columns / width)
            spherical = boxes_to_level(spherical, mount)
        boxes = geometry.wrap_boxes(boxes, width)
        return replace(whole._in_pixels(), boxes=boxes, spherical=spherical)
