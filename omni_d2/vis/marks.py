"""Colours, curves and captions."""

import colorsys
import functools
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, ...]
Caption = tuple[str, float, float, Colour]
Mark = tuple[list[list[float]], Caption]  # a curve with a gap at each NaN, in plain values
_LARGEST_SCALE = 3000  # in a larger image, lines and captions would hide small objects
_GOLDEN_RATIO = 0.618  # as a step in hue, it keeps any number of colours apart
_SUBPIXEL_BITS = 4


def colour_of(index: int) -> Colour:
    """The BGR colour of the class or person with that `index`."""
    channels = colorsys.hsv_to_rgb((0.5 + index * _GOLDEN_RATIO) % 1, 0.7, 1)
    return tuple(round(255 * channel) for channel in channels)


def draw_curve(image: np.ndarray, pixels: np.ndarray, colour: Colour, thickness: int) -> None:
    """Draw a line of `colour` and `thickness` on `image` through [P, 2] `pixels`, but for NaNs."""
    segments = np.stack([pixels[:-1], pixels[1:]], axis=1)
    segments = segments[np.isfinite(segments).all(axis=(1, 2))]
    points = (2**_SUBPIXEL_BITS * (segments - 0.5)).round().astype(np.int32)
    cv2.polylines(image, list(points), False, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def with_captions(image: np.ndarray, captions: Iterable[Caption], size: int = 0) -> np.ndarray:
    """Draw `captions` on the BGR `image`, and return it.

    Each has its lower left corner at its x and y, as far as it fits. `size` is the font's in
    pixels, or 0 for one that suits the image.
    """
    font, (rows, columns) = _font(size or max(10, image.shape[1] // 90)), image.shape[:2]
    for text, x, y, colour in captions:
        line = f" {' '.join(text.split())} "
        _, _, width, height = map(int, font.getbbox(line))
        label = Image.new("RGB", (width + 1, height + 1), tuple(colour))
        ImageDraw.Draw(label).text((0, 0), line, (0, 0, 0), font)
        left, top = max(0, min(int(x), columns - width)), min(max(int(y) - height, 0), rows - 1)
        place = image[top : top + label.height, left : left + label.width]
        place[:] = np.asarray(label)[: len(place), : place.shape[1]]
    return image


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """matplotlib's has accents, Greek and Cyrillic, which Pillow's own lacks."""
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)


def draw_marks(image: np.ndarray, marks: Sequence[Mark]) -> np.ndarray:
    """Draw the curves and captions of `marks` on the BGR `image`, and return it."""
    side = min(max(image.shape[:2]), _LARGEST_SCALE)
    for curve, (_, _, _, colour) in marks:
        draw_curve(image, np.array(curve, float).reshape(-1, 2), tuple(colour), max(1, side // 400))
    return with_captions(image, (caption for _, caption in marks), max(10, side // 80))


def closed_curve(outline: np.ndarray, width: float) -> np.ndarray:
    """A [P, 2] `outline` led back to its start, with a NaN where it jumps over half of `width`."""
    closed = np.concatenate([outline, outline[:1]])
    jumps = np.flatnonzero(np.abs(np.diff(closed[:, 0])) > width / 2)
    return np.insert(closed, jumps + 1, np.nan, axis=0)
