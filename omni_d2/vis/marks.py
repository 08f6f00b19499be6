"""Colours, curves and captions."""

import colorsys
from collections.abc import Iterable

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, ...]
_GOLDEN_RATIO = 0.618  # as a step in hue, it keeps any number of colours apart
_SUBPIXEL_BITS = 4


def colour_of(index: int) -> Colour:
    channels = colorsys.hsv_to_rgb((0.5 + index * _GOLDEN_RATIO) % 1, 0.7, 1)
    return tuple(round(255 * channel) for channel in channels)


def draw_curve(image: np.ndarray, pixels: np.ndarray, colour: Colour, thickness: int) -> None:
    """Through [P, 2] pixels, with a gap at each NaN."""
    segments = np.stack([pixels[:-1], pixels[1:]], axis=1)
    segments = segments[np.isfinite(segments).all(axis=(1, 2))]
    points = (2**_SUBPIXEL_BITS * (segments - 0.5)).round().astype(np.int32)
    cv2.polylines(image, list(points), False, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def with_captions(
    image: np.ndarray, captions: Iterable[tuple[str, float, float, Colour]], size: int = 0
) -> np.ndarray:
    """Each caption's lower left corner is at its x and y, as far as the image allows."""
    canvas = Image.fromarray(image)
    draw, font = ImageDraw.Draw(canvas), ImageFont.load_default(size or max(10, canvas.width // 90))
    for text, x, y, colour in captions:
        _, _, width, height = draw.textbbox((0, 0), f" {text} ", font)
        x, y = min(x, canvas.width - width), max(y - height, 0)
        draw.rectangle((x, y, x + width, y + height), colour)
        draw.text((x, y), f" {text} ", (0, 0, 0), font)
    return np.array(canvas)
