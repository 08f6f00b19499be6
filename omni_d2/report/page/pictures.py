"""Pictures inside the page. Outlines lie over them as SVG, so they are sharp at any zoom."""

import base64
import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from .markup import Html, tag

_QUALITIES = (80, 60, 40, 20, 5)  # of the JPEG: the first that fits is taken
_BYTES_PER_PIXEL, _HEADER_BYTES = 0.3, 2000
_MOST_OUTLINES = 200
_BADGE_RADIUS = 9


class Outline(NamedTuple):
    """A line around something in an image.

    Attributes:
        curve: [P, 2] pixels of the whole image, with a gap at each NaN.
        colour: in CSS.
        tooltip: shown while the pointer is on it.
    """

    curve: np.ndarray
    colour: str
    tooltip: str
    dashed: bool = False


class Badge(NamedTuple):
    """A short `text` on a disc of a CSS `colour`, just above the image's pixel (`x`, `y`)."""

    text: str
    x: float
    y: float
    colour: str


class Window(NamedTuple):
    """A part of an image, in whole pixels. If the image wraps, it may lie across a side edge."""

    left: int
    top: int
    width: int
    height: int


def picture(
    image: np.ndarray,
    window: Window,
    shown_width: int,
    outlines: Sequence[Outline] = (),
    badges: Sequence[Badge] = (),
) -> Html:
    """A `window` of the [height, width, 3] BGR `image`, `shown_width` pixels wide on the page.

    Args:
        outlines: the most important first. Of very many in the window, the last are left out.
        badges: those in the window are drawn.
    """
    scale = shown_width / window.width
    size = shown_width, max(1, round(window.height * scale))
    source = _data_address(_cut(image, window, size))
    backdrop = tag("image", href=source, width=size[0], height=size[1], preserveAspectRatio="none")
    lefts = [window.left]  # across an edge, the window is seen from both ends of the image
    lefts += [window.left + image.shape[1]] if window.left < 0 else []
    lefts += [window.left - image.shape[1]] if window.left + window.width > image.shape[1] else []
    lines: list[Html] = []
    for outline in outlines:
        curves = [(outline.curve - (left, window.top)) * scale for left in lefts]
        if path := "".join(_path(curve, size) for curve in curves):
            lines.append(_stroked(path, outline))
        if len(lines) == _MOST_OUTLINES:
            break
    discs = _discs(badges, window, scale, size)
    frame = {"viewBox": f"0 0 {size[0]} {size[1]}", "width": size[0], "role": "img"}
    return tag("svg", backdrop, lines[::-1], discs, class_="picture", **frame)


def _cut(image: np.ndarray, window: Window, size: tuple[int, int]) -> np.ndarray:
    """The window's pixels at no more than `size`. The browser does any enlarging."""
    rows, right = image[window.top : window.top + window.height], window.left + window.width
    if window.left < 0 or right > image.shape[1]:
        part = rows[:, np.arange(window.left, right) % image.shape[1]]
    else:
        part = rows[:, window.left : right]
    while part.shape[1] >= 2 * size[0] and len(part) >= 2:  # halving is the fast way to average
        part = cv2.resize(part, (part.shape[1] // 2, len(part) // 2))
    return cv2.resize(part, size, interpolation=cv2.INTER_AREA) if part.shape[1] > size[0] else part


def _data_address(image: np.ndarray) -> str:
    most_bytes = _HEADER_BYTES + _BYTES_PER_PIXEL * len(image) * image.shape[1]
    for quality in _QUALITIES:
        content = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
        if len(content) <= most_bytes:
            break
    return f"data:image/jpeg;base64,{base64.b64encode(content).decode()}"


def _path(curve: np.ndarray, size: tuple[int, int]) -> str:
    """SVG's commands for the pieces of `curve` that may show in a picture of that `size`."""
    commands = []
    for piece in np.split(curve, np.flatnonzero(~np.isfinite(curve).all(axis=1))):
        points = piece[np.isfinite(piece).all(axis=1)].astype(np.float32)
        if len(points) < 2 or (points.max(axis=0) < 0).any() or (points.min(axis=0) > size).any():
            continue
        corners = cv2.approxPolyDP(points[:-1], 0.4, False)[:, 0].tolist()
        commands.append("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in [*corners, points[-1]]))
    return "".join(commands)


def _stroked(path: str, outline: Outline) -> Html:
    """A dark line under the coloured one shows on any background."""
    line = tag("path", d=path, stroke=outline.colour, class_="dashed" if outline.dashed else None)
    return tag("g", tag("title", outline.tooltip), tag("path", d=path, class_="halo"), line)


def _discs(
    badges: Sequence[Badge], window: Window, scale: float, size: tuple[int, int]
) -> list[Html]:
    """A disc that would hide another moves aside, towards the middle."""
    discs = []
    places: list[tuple[float, float]] = []
    for badge in badges:
        if not window.left <= badge.x < window.left + window.width:
            continue
        wish = (badge.x - window.left) * scale, (badge.y - window.top) * scale - _BADGE_RADIUS - 2
        x, y = np.clip(wish, _BADGE_RADIUS, np.subtract(size, _BADGE_RADIUS)).round().tolist()
        step = 2 if x < size[0] / 2 else -2
        while any(math.dist((x, y), place) < 2 * _BADGE_RADIUS for place in places):
            x += step
        places.append((x, y))
        disc = tag("circle", cx=x, cy=y, r=_BADGE_RADIUS, fill=badge.colour)
        discs.append(tag("g", disc, tag("text", badge.text, x=x, y=y + 4)))
    return discs
