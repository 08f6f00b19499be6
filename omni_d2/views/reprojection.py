"""Carries images from one camera to another at the same place."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ..geometry import Camera, LonLatGrid
from .resampling import PixelMap, Pyramid, level_for, spacing

_PROBE_WIDTH = 720  # of the small panorama on which a narrow camera's picture is looked for
_WORTH_A_WINDOW = 0.25  # if the picture fills less of a panorama, only its window is mapped


def pixel_map(
    source: Camera, target: Camera, radius: float = 1.0, origin: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Where each pixel of `target` lies in the image of `source`.

    Args:
        radius: in metres, of the sphere around the target on which the two line up.
        origin: [3], where the source stands in the target's level frame, in metres. By default
            they stand at one place.

    Returns:
        [height, width, 2] pixels of the source, and [height, width] whether it sees them.
    """
    pixels = torch.empty(target.height, target.width, 2)
    seen = torch.empty(target.height, target.width, dtype=torch.bool)
    for rows, centres in target.pixel_bands():
        rays, valid = target.unproject_level(centres)
        points = rays if origin is None else radius * rays - origin
        pixels[rows], visible = source.project_level(points)
        seen[rows] = valid & visible
    return pixels, seen


class Reprojection:
    """Renders images of `source` as `target` would see them. Their mounts turn them.

    Attributes:
        shrink: how many times smaller than `source` an image may be, with no loss.
    """

    def __init__(self, source: Camera, target: Camera) -> None:
        self.source, self.target = source, target
        self._corner, mapped = (0, 0), target
        if target.grid and target.wraps and (window := _window_of(source, target.grid)):
            self._corner, mapped = window[:2], target.grid.window(*window)
        pixels, seen = pixel_map(source, mapped)
        self._map = PixelMap(pixels.numpy(), seen.numpy(), source)
        self.shrink = 2 ** level_for(float(spacing(pixels, seen)))

    def image(self, image: np.ndarray) -> np.ndarray:
        """The target's picture, from the source's `image`. What that does not show is black."""
        halvings = round(math.log2(self.shrink * image.shape[1] / self.source.width))
        picture = self._map(Pyramid(image, self.source.wraps).level(max(0, halvings)))
        shape = (self.target.height, self.target.width, *picture.shape[2:])
        if picture.shape == shape:
            return picture
        (left, top), whole = self._corner, np.zeros(shape, picture.dtype)
        columns = np.arange(left, left + picture.shape[1]) % self.target.width
        whole[top : top + len(picture), columns] = picture
        return whole


def _window_of(source: Camera, panorama: LonLatGrid) -> tuple[int, int, int, int] | None:
    """The left, top, width and height of a small window that holds all that `source` sees."""
    if source.wraps or panorama.width <= 4 * _PROBE_WIDTH:
        return None
    rows = math.ceil(_PROBE_WIDTH * panorama.height / panorama.width)
    seen = pixel_map(source, panorama.resized(_PROBE_WIDTH, rows))[1].numpy()
    if not seen.any():
        return None
    lit_rows, lit_columns = np.flatnonzero(seen.any(axis=1)), np.flatnonzero(seen.any(axis=0))
    gaps = np.diff(lit_columns, prepend=lit_columns[-1] - _PROBE_WIDTH)
    margin, across, down = 3, panorama.width / _PROBE_WIDTH, panorama.height / rows
    left = int((lit_columns[gaps.argmax()] - margin) * across)
    width = min(panorama.width, int((_PROBE_WIDTH - gaps.max() + 1 + 2 * margin) * across))
    top = max(0, int((lit_rows[0] - margin) * down))
    height = min(panorama.height, int((lit_rows[-1] + 1 + margin) * down)) - top
    small = width * height < _WORTH_A_WINDOW * panorama.width * panorama.height
    return (left, top, width, height) if small else None


def at_height_of(source: Camera, target: Camera) -> Camera:
    """`target`, at the height of `source` if that is known: a picture keeps its point of view."""
    height = source.mount.height or target.mount.height
    return replace(target, mount=replace(target.mount, height=height))
