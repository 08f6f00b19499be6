"""Carries labels from one camera's pixels to those of another at the same place."""

import functools
import math
from dataclasses import dataclass

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from .. import geometry
from ..geometry import Camera
from ..geometry.ground_fitting import ellipses, subdivide
from .records import Label

_OUTLINE_POINTS = 64
_LEAST_SEEN = 0.5  # of its outline, or a label becomes `difficult`
_LEAST_PIXELS = 2
_MASK_SIDE = 640  # a label that the picture's edge cuts is traced at about this size


@dataclass(frozen=True)
class LabelCarrier:
    """Moves labels from the image of `source` to that of `target`. Their mounts turn them."""

    source: Camera
    target: Camera

    def __call__(self, label: Label) -> Label | None:
        """The `label` with its outline as a polygon, and a box around that, or None if unseen.

        Spherical and ground boxes are in the level frame, so they stay as they are.
        """
        rays, valid = self._outline(label)
        rays = rays[valid]
        if len(rays) < 3:
            return None
        pixels, seen = self.target.project_level(rays)
        if not seen.all():
            traced = self._traced(rays)
            if traced is None:
                return None
            rays, pixels = self.target.unproject_level(traced)[0], traced
        box = self._box(rays, pixels)
        if (box[2:] - box[:2]).min() < _LEAST_PIXELS:
            return None
        if self.target.wraps:  # on the same turn as the box
            middle = (box[:2] + box[2:]) / 2
            pixels = middle + self.target.offsets(middle, pixels)
        same_ground = self.source.mount.height == self.target.mount.height
        return Label(
            label.name,
            _rounded(box),
            spherical_box=label.spherical_box if seen.all() and valid.all() else None,
            difficult=label.difficult or bool(seen.float().mean() < _LEAST_SEEN),
            crowd=label.crowd,
            polygon=_rounded(pixels),
            ground_box=label.ground_box if same_ground else None,
        )

    def _box(self, rays: Tensor, pixels: Tensor) -> Tensor:
        if self.target.grid and self.target.wraps:  # an outline may go round a pole
            return geometry.enclose_outlines(rays[None], self.target.grid)[0]
        return torch.cat([pixels.amin(dim=0), pixels.amax(dim=0)])

    @functools.cached_property
    def _coarse(self) -> tuple[Tensor, Tensor, Tensor]:
        """Rays of the target at a small size, which are valid, and the scale back to its pixels."""
        size = torch.tensor([self.target.width, self.target.height], dtype=torch.float64)
        small = (size / math.ceil(size.max() / _MASK_SIDE)).ceil()
        coarse = self.target.resized(*small.int().tolist())
        return *coarse.unproject_level(coarse.pixel_centres()), size / small

    def _traced(self, outline: Tensor) -> Tensor | None:
        """The target's pixels around what it sees of the inside of an outline of rays."""
        rays, valid, scale = self._coarse
        outline = F.normalize(outline.float(), dim=-1)
        lon, lat = geometry.rays_to_lonlat(outline.mean(dim=0))
        frame = geometry.rotation_matrix(lon, lat, torch.zeros(()))
        corners, points = _stereographic(outline @ frame), _stereographic(rays @ frame)
        zoom = 250 / corners.abs().max()

        inside = np.zeros((512, 512), np.uint8)
        cv2.fillPoly(inside, [(corners * zoom + 256).round().int().numpy()], (1,))
        x, y = (points * zoom + 256).round().long().clamp(0, 511).unbind(-1)
        mask = (torch.from_numpy(inside)[y, x] * valid).numpy()
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        if not contours:
            return None
        traced = np.concatenate([cv2.approxPolyDP(each, 0.7, True) for each in contours])[:, 0]
        return (torch.from_numpy(traced) + 0.5) * scale

    def _outline(self, label: Label) -> tuple[Tensor, Tensor]:
        """Points in the level frame, and whether the source camera saw each."""

        def row(values: tuple[float, ...]) -> Tensor:
            return torch.tensor([values], dtype=torch.float64)

        source, per_edge = self.source, _OUTLINE_POINTS // 4
        if label.spherical_box:
            outline = geometry.spherical_outlines(row(label.spherical_box), per_edge)[0]
            return outline, source.project_level(outline)[1]
        if label.ground_box and source.mount.height:
            outline = geometry.ground_outlines(row(label.ground_box), source, per_edge)[0]
            return outline, source.project_level(outline)[1]
        if label.rotated_box:
            return source.unproject_level(ellipses(row(label.rotated_box))[0])
        if label.polygon:
            corners = source.unwrapped(row(label.polygon).view(1, -1, 2))
        else:
            corners = row(label.box or ())[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
        pixels = subdivide(corners, max(1, _OUTLINE_POINTS // corners.shape[1]))[0]
        pixels[:, 1].clamp_(0, source.height)
        return source.unproject_level(pixels)


def _stereographic(rays: Tensor) -> Tensor:
    return rays[..., :2] / (1.001 + rays[..., 2:])


def _rounded(values: Tensor) -> tuple[float, ...]:
    return tuple(round(value, 2) for value in values.flatten().tolist())
