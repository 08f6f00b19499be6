"""Labels from polygons, rotated boxes and ellipses, all in pixels with y downwards."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import replace

from ..conventions import edge_tolerance
from .records import Label

_SQUARE = (-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j)
_CIRCLE = tuple(cmath.rect(1, step * math.pi / 16) for step in range(32))


def bounds(corners: Sequence[float]) -> tuple[float, ...]:
    """The XYXY box around `corners`, which are x, y, x, y, ..."""
    xs, ys = corners[::2], corners[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def polygon_label(name: str, corners: tuple[float, ...]) -> Label:
    """A label of class `name`, with `corners` (x, y, x, y, ...) and the box around them."""
    return Label(name, bounds(corners), polygon=corners)


def united(parts: Sequence[tuple[float, ...]], width: float) -> tuple[float, ...]:
    """The corners of all of one object's polygons. Parts at both side edges meet across the seam.

    Args:
        parts: each as x, y, x, y, ...
        width: the image's, or 0 if it is not known.
    """
    spans = [(min(part[::2]), max(part[::2])) for part in parts]
    tolerance = edge_tolerance(width)
    at_left = any(low <= tolerance for low, _ in spans)
    at_right = any(high >= width - tolerance for _, high in spans)
    in_middle = any(low <= width / 2 <= high for low, high in spans)
    on_seam = width and at_left and at_right and not in_middle
    corners: list[float] = []
    for part, (_, high) in zip(parts, spans, strict=True):
        shift = width if on_seam and high < width / 2 else 0
        for x, y in zip(part[::2], part[1::2], strict=True):
            corners += x + shift, y
    return tuple(corners)


def rotated_corners(box: Sequence[float], shape: Sequence[complex] = _SQUARE) -> tuple[float, ...]:
    """The corners of a rotated box, as x, y, x, y, ...

    Args:
        box: cx, cy, w, h, degrees clockwise.
        shape: the points to place in it, where 1 + 1j is its lower right corner before it turns.
    """
    x, y, w, h, degrees = box
    turn = cmath.rect(1, math.radians(degrees))
    offsets = (complex(point.real * w, point.imag * h) / 2 * turn for point in shape)
    return tuple(value for offset in offsets for value in (x + offset.real, y + offset.imag))


def ellipse_corners(box: Sequence[float]) -> tuple[float, ...]:
    """The corners of a polygon close to the ellipse in `box` (cx, cy, w, h, degrees clockwise)."""
    return rotated_corners(box, _CIRCLE)


def centred(box: Sequence[float]) -> tuple[float, ...]:
    """An XYXY `box` as cx, cy, w, h."""
    x1, y1, x2, y2 = box
    return (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1


def with_rotated_box(label: Label, box: Sequence[float]) -> Label:
    """A copy of `label` with `box` (cx, cy, w, h, degrees clockwise) and the XYXY box around it."""
    return replace(label, box=bounds(rotated_corners(box)), rotated_box=tuple(box))


def turned(label: Label, degrees: float) -> Label:
    """`label`, with its box turned clockwise about its centre and kept as a polygon."""
    if not label.box or not degrees:
        return label
    corners = rotated_corners((*centred(label.box), degrees))
    return replace(label, box=bounds(corners), polygon=corners)
