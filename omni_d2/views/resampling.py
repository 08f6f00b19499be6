"""Reads an image at any pixel positions, without aliasing.

Images are [H, W] or [H, W, C] arrays. Positions are (x, y), and pixel i spans [i, i+1).
"""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from ..geometry import Camera

LARGEST_IMAGE = 40_000_000  # pixels to render at once
_NO_SECOND_MAP: Any = None  # OpenCV 5 misreads the first map if the second is an empty array
_PROBES = 8  # each way, to measure how far apart positions lie


def sample(image: np.ndarray, pixels: np.ndarray, wraps: bool) -> np.ndarray:
    """Read an image bilinearly. To shrink it much, use a `Pyramid`.

    Args:
        image: [H, W] or [H, W, C].
        pixels: float32 [rows, columns, 2] positions.
        wraps: whether it is a panorama, whose side edges meet and whose first and last rows go on.
            Around any other image, all is black.

    Returns:
        [rows, columns] or [rows, columns, C], of the image's type.
    """
    positions = _positions(pixels, len(image), wraps)
    return cv2.remap(image, positions, _NO_SECOND_MAP, cv2.INTER_LINEAR, borderMode=_border(wraps))


def resize(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """The `image` at `width` by `height`. Shrinking averages areas, so that nothing aliases."""
    if image.shape[:2] == (height, width):
        return image
    if width <= image.shape[1]:
        return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    scale_x, scale_y = image.shape[1] / width, image.shape[0] / height
    x = (np.arange(width, dtype=np.float32) + 0.5) * scale_x
    y = (np.arange(height, dtype=np.float32) + 0.5) * scale_y
    return sample(image, np.stack(np.meshgrid(x, y), axis=-1), wraps=True)


def _positions(pixels: np.ndarray, rows: int, wraps: bool) -> np.ndarray:
    """As OpenCV counts them. A panorama wraps at its sides, and not from pole to pole."""
    positions = pixels - np.float32(0.5)
    if wraps:
        np.clip(positions[..., 1], 0, rows - 1, out=positions[..., 1])
    return positions


def _border(wraps: bool) -> int:
    return cv2.BORDER_WRAP if wraps else cv2.BORDER_CONSTANT


def spacing(pixels: Tensor, seen: Tensor) -> Tensor:
    """How far apart the positions of sampling grids lie.

    Args:
        pixels: [..., rows, columns, 2] positions.
        seen: bool [..., rows, columns], those that count.

    Returns:
        [...]: the median side of a grid's cells in pixels, or 1 if none of its probes is seen.
    """
    down, across = (max(1, side // _PROBES) for side in pixels.shape[-3:-1])

    def probes(grid: Tensor, row: int, column: int) -> Tensor:
        rows, columns = grid.shape[-3:-1]
        return grid[..., row : rows - 1 + row : down, column : columns - 1 + column : across, :]

    a, b = (probes(pixels, i, 1 - i) - probes(pixels, 0, 0) for i in (0, 1))
    areas = (a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]).abs()
    areas = areas.masked_fill(~probes(seen[..., None], 0, 0)[..., 0], torch.nan).flatten(-2)
    return areas.nanmedian(dim=-1).values.nan_to_num(1).sqrt()


class Pyramid:
    """An image, and its copies at each half scale, which are made when they are first needed.

    Args:
        image: [H, W] or [H, W, C].
        wraps: whether its side edges meet.
    """

    def __init__(self, image: np.ndarray, wraps: bool) -> None:
        self.levels, self.wraps = [image], wraps

    @property
    def most_bytes(self) -> int:
        """The memory that it takes once all levels are made."""
        return self.levels[0].nbytes * 4 // 3

    def level(self, halvings: int) -> np.ndarray:
        """The image halved so many times, or until a side has at most 8 pixels."""
        while len(self.levels) <= halvings and min(self.levels[-1].shape[:2]) > 8:
            last = self.levels[-1]
            size = (last.shape[1] // 2, len(last) // 2)
            self.levels.append(cv2.resize(last, size, interpolation=cv2.INTER_AREA))
        return self.levels[min(halvings, len(self.levels) - 1)]

    def sample(self, pixels: np.ndarray, seen: np.ndarray, spacing: float) -> np.ndarray:
        """Read the level whose pixels are about as far apart as the positions.

        Args:
            pixels: float32 [rows, columns, 2] positions in the full-size image.
            seen: bool [rows, columns]. The result is black where it is false.
            spacing: of the positions in pixels, as the function `spacing` measures it.
        """
        level = self.level(level_for(spacing))
        scale = np.divide(level.shape[1::-1], self.levels[0].shape[1::-1], dtype=np.float32)
        return _masked(sample(level, pixels * scale, self.wraps), seen)

    def cut(self, rectangle: Sequence[float], rows: int, columns: int) -> np.ndarray:
        """An XYXY rectangle of the full-size image, resized to `rows` by `columns` pixels.

        It is faster than `sample`, since it needs no map, but does not read across a seam.
        """
        corner, far_corner = np.reshape(rectangle, (2, 2))
        steps = (far_corner - corner) / (columns, rows)
        level = self.level(level_for(math.sqrt(abs(steps.prod()))))
        scale = np.divide(level.shape[1::-1], self.levels[0].shape[1::-1])
        matrix = np.column_stack([np.diag(steps * scale), (corner + steps / 2) * scale - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(level, matrix, (columns, rows), flags=flags)


class PixelMap:
    """Positions in a camera's image, kept ready for sampling image after image at any one size.

    Args:
        pixels: float32 [rows, columns, 2] positions, at the camera's own size.
        seen: bool [rows, columns]. The results are black where it is false.
        camera: whose images are to be sampled.
    """

    def __init__(self, pixels: np.ndarray, seen: np.ndarray, camera: Camera) -> None:
        self._pixels, self._seen, self._camera = pixels, seen, camera
        self._ready: dict[tuple[int, ...], tuple[np.ndarray, np.ndarray]] = {}

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """Read one of the camera's images, of any size, bilinearly: [rows, columns, C]."""
        camera, size = self._camera, image.shape[1::-1]
        maps = self._ready.get(size)
        if maps is None:
            scale = np.divide(size, (camera.width, camera.height), dtype=np.float32)
            positions = _positions(self._pixels * scale, len(image), camera.wraps)
            maps = cv2.convertMaps(positions, _NO_SECOND_MAP, cv2.CV_16SC2)
            self._ready = {size: maps}
        sampled = cv2.remap(
            image, maps[0], maps[1], cv2.INTER_LINEAR, borderMode=_border(camera.wraps)
        )
        return _masked(sampled, self._seen)


def level_for(spacing: float) -> int:
    """How often to halve an image that is to be read at positions `spacing` pixels apart."""
    return max(0, math.floor(math.log2(max(spacing, 1)) + 0.25))


def _masked(image: np.ndarray, seen: np.ndarray) -> np.ndarray:
    return image if seen.all() else cv2.copyTo(image, seen.view(np.uint8))
