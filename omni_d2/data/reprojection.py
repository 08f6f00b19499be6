"""Carries images and labels from one camera to another at the same place."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from .. import geometry
from ..geometry import Camera, Equirectangular
from ..geometry.ground_boxes import enclose_pixels
from ..geometry.ground_fitting import ellipses, subdivide
from ..geometry.rotations import rotate
from ..labels import Label
from .resampling import Pyramid, spacing

_OUTLINE_POINTS = 64
_LEAST_SEEN = 0.5  # of its outline, or a label becomes `difficult`
_LEAST_PIXELS = 2


class Reprojection:
    """The two cameras' mounts say how they are turned against each other."""

    def __init__(self, source: Camera, target: Camera) -> None:
        self.source, self.target = source, target
        rays, valid = target.unproject_level(target.pixel_centres())
        pixels, seen = source.project_level(rays)
        seen = seen & valid
        self._map = pixels.numpy(), seen.numpy(), float(spacing(pixels, seen))

    def image(self, image: np.ndarray) -> np.ndarray:
        """What the source camera did not see is black."""
        return Pyramid(image, self.source.wraps).sample(*self._map)

    def label(self, label: Label) -> Label | None:
        """With its outline as a polygon, and a box around that. None if it is out of view."""
        rays, valid = self._outline(label)
        pixels, seen = self.target.project_level(rays)
        if (seen := seen & valid).sum() < 3:
            return None
        box = self._box(rays[seen], pixels[seen])
        if (box[2:] - box[:2]).min() < _LEAST_PIXELS:
            return None
        pixels = pixels[seen]
        if self.target.wraps:  # on the same turn as the box
            middle = (box[:2] + box[2:]) / 2
            pixels = middle + self.target.offsets(middle, pixels)
        same_ground = self.source.mount.height == self.target.mount.height
        return Label(
            label.name,
            _rounded(box),
            difficult=label.difficult or bool(seen.sum() < _LEAST_SEEN * valid.sum()),
            crowd=label.crowd,
            polygon=_rounded(pixels),
            ground_box=label.ground_box if same_ground else None,
        )

    def _box(self, rays: Tensor, pixels: Tensor) -> Tensor:
        if isinstance(self.target, Equirectangular):  # an outline may go round a pole
            rays = rotate(self.target.mount.to_level.T, rays)
            return geometry.enclose_outlines(rays[None], self.target)[0]
        return enclose_pixels(pixels[None], torch.ones(1, len(pixels)).bool(), self.target)[0]

    def _outline(self, label: Label) -> tuple[Tensor, Tensor]:
        """Points in the level frame, and whether the source camera saw each."""

        def row(values: tuple[float, ...]) -> Tensor:
            return torch.tensor([values], dtype=torch.float64)

        source, per_edge = self.source, _OUTLINE_POINTS // 4
        if label.spherical_box:
            outline = geometry.spherical_outlines(row(label.spherical_box), per_edge)[0]
            return rotate(source.mount.to_level, outline), source.project(outline)[1]
        if label.ground_box and source.mount.height:
            outline = geometry.ground_outlines(row(label.ground_box), source, per_edge)[0]
            return outline, source.project_level(outline)[1]
        if label.rotated_box:
            return source.unproject_level(ellipses(row(label.rotated_box))[0])
        x1, y1, x2, y2 = label.box or ()
        corners = row(label.polygon or (x1, y1, x2, y1, x2, y2, x1, y2)).view(1, -1, 2)
        pixels = subdivide(corners, max(1, _OUTLINE_POINTS // corners.shape[1]))[0]
        pixels[:, 1].clamp_(0, source.height)
        return source.unproject_level(pixels)


def _rounded(values: Tensor) -> tuple[float, ...]:
    return tuple(round(value, 2) for value in values.flatten().tolist())


def at_height_of(source: Camera, target: Camera) -> Camera:
    """The target, at the source's height if that is known: a picture keeps its point of view."""
    return replace(
        target, mount=replace(target.mount, height=source.mount.height or target.mount.height)
    )
