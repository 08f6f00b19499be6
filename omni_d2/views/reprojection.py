"""Carries images and labels from one camera to another at the same place."""

import functools
import math
from dataclasses import replace

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from .. import geometry
from ..geometry import Camera, Equirectangular
from ..geometry.ground_fitting import ellipses, subdivide
from ..geometry.rotations import rotate
from ..labels import Label
from .resampling import PixelMap, Pyramid, level_for, spacing

_OUTLINE_POINTS = 64
_LEAST_SEEN = 0.5  # of its outline, or a label becomes `difficult`
_LEAST_PIXELS = 2
_MASK_SIDE = 640  # a label that the picture's edge cuts is traced at about this size


def pixel_map(
    source: Camera, target: Camera, radius: float = 1.0, origin: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """For each target pixel, the source's pixel and whether it has one.

    A source that stands at `origin`, and not at the target, sees the sphere of that radius.
    """
    pixels = torch.empty(target.height, target.width, 2)
    seen = torch.empty(target.height, target.width, dtype=torch.bool)
    for rows, centres in target.pixel_bands():
        rays, valid = target.unproject_level(centres)
        pixels[rows], visible = source.project_level(
            rays if origin is None else radius * rays - origin
        )
        seen[rows] = valid & visible
    return pixels, seen


class Reprojection:
    """The two cameras' mounts say how they are turned against each other."""

    def __init__(self, source: Camera, target: Camera) -> None:
        self.source, self.target = source, target
        pixels, seen = pixel_map(source, target)
        self._map = PixelMap(pixels.numpy(), seen.numpy(), source)
        self.shrink = 2 ** level_for(float(spacing(pixels, seen)))  # what the source can spare

    def image(self, image: np.ndarray) -> np.ndarray:
        """`image` may be up to `shrink` times smaller. What the source did not see is black."""
        halvings = round(math.log2(self.shrink * image.shape[1] / self.source.width))
        return self._map(Pyramid(image, self.source.wraps).level(max(0, halvings)))

    def label(self, label: Label) -> Label | None:
        """With its outline as a polygon, and a box around that. None if it is out of view."""
        rays, valid = self._outline(label)
        if len(rays := rays[valid]) < 3:
            return None
        pixels, seen = self.target.project_level(rays)
        if not seen.all():
            if (traced := self._traced(rays)) is None:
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
            difficult=label.difficult or bool(seen.float().mean() < _LEAST_SEEN),
            crowd=label.crowd,
            polygon=_rounded(pixels),
            ground_box=label.ground_box if same_ground else None,
        )

    def _box(self, rays: Tensor, pixels: Tensor) -> Tensor:
        if isinstance(self.target, Equirectangular):  # an outline may go round a pole
            rays = rotate(self.target.mount.to_level.T, rays)
            return geometry.enclose_outlines(rays[None], self.target)[0]
        return torch.cat([pixels.amin(dim=0), pixels.amax(dim=0)])

    @functools.cached_property
    def _coarse(self) -> tuple[Tensor, Tensor, Tensor]:
        """Rays of the target at a small size, which are valid, and the scale back to its pixels."""
        size = torch.tensor([self.target.width, self.target.height], dtype=torch.float64)
        coarse = self.target.resized(
            *(size / math.ceil(size.max() / _MASK_SIDE)).ceil().int().tolist()
        )
        scale = size / size.new_tensor([coarse.width, coarse.height])
        return *coarse.unproject_level(coarse.pixel_centres()), scale

    def _traced(self, outline: Tensor) -> Tensor | None:
        """The target's pixels around what it sees of the inside of an outline of rays."""
        rays, valid, scale = self._coarse
        outline = F.normalize(outline.float(), dim=-1)
        lon, lat = geometry.rays_to_lonlat(outline.mean(dim=0))
        frame = geometry.rotation_matrix(lon, lat, torch.zeros(()))
        corners, points = (
            local[..., :2] / (1.001 + local[..., 2:]) for local in (outline @ frame, rays @ frame)
        )
        zoom = 250 / corners.abs().max()  # both are now stereographic, about the label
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
            return rotate(source.mount.to_level, outline), source.project(outline)[1]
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


def _rounded(values: Tensor) -> tuple[float, ...]:
    return tuple(round(value, 2) for value in values.flatten().tolist())


def at_height_of(source: Camera, target: Camera) -> Camera:
    """The target, at the source's height if that is known: a picture keeps its point of view."""
    height = source.mount.height or target.mount.height
    return replace(target, mount=replace(target.mount, height=height))
