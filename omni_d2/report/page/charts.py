"""Line charts, as inline SVG."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.ticker import MaxNLocator

from .markup import Content, Html, legend, tag

_COLOURS = ("#2563c9", "#e07b14", "#1a9e6e", "#c2459b", "#6b5bd2", "#8a6d3b", "#18a5bf", "#666")
_LEFT, _RIGHT, _TOP, _BOTTOM = 42, 18, 8, 36  # margins around the plot
_MOST_POINTS, _MOST_DOTS = 200, 30


def line_chart(
    title: Content,
    lines: Mapping[str, np.ndarray],
    axis_names: tuple[str, str],
    size: tuple[int, int] = (480, 260),
    reach: Sequence[tuple[float, float]] = (),
    ring: tuple[float, float] | None = None,
) -> Html:
    """A chart under its `title`. Both axes include 0.

    Args:
        lines: by name, [N, 2] finite points in the order of x. Long ones are averaged down.
        axis_names: of x and y.
        size: the width and height, in about the pixels that it is shown at.
        reach: further points that the axes include.
        ring: a point to mark.
    """
    lines = {name: _averaged(points) for name, points in lines.items()}
    everything = np.vstack([(0, 0), *reach, *lines.values()])
    x_ticks, y_ticks = _ticks(everything[:, 0]), _ticks(everything[:, 1])
    low = np.array([x_ticks[0], y_ticks[0]])
    high = np.array([max(everything[:, 0].max(), x_ticks[1]), y_ticks[-1]])
    (width, height), bottom = size, size[1] - _BOTTOM
    extent = np.array([width - _LEFT - _RIGHT, _TOP - bottom])

    def place(points: np.ndarray | tuple[float, float]) -> list:
        return ((points - low) / (high - low) * extent + (_LEFT, bottom)).round(1).tolist()

    parts = []
    for tick in x_ticks[x_ticks <= high[0]]:
        x, _ = place((tick, 0))
        parts.append(tag("path", d=f"M{x} {_TOP}V{bottom}", class_="grid"))
        parts.append(tag("text", f"{tick:g}", x=x, y=bottom + 15))
    for tick in y_ticks:
        _, y = place((0, tick))
        parts.append(tag("path", d=f"M{_LEFT} {y}H{width - _RIGHT}", class_="grid"))
        parts.append(tag("text", f"{tick:g}", x=_LEFT - 5, y=y, dy=4, class_="end"))
    parts.append(tag("text", axis_names[0], x=_LEFT + extent[0] / 2, y=height - 4))
    parts.append(tag("text", axis_names[1], x=-bottom / 2, y=10, transform="rotate(-90)"))

    colours = dict(zip(lines, cycle(_COLOURS)))
    for name, colour in colours.items():
        parts += _line(place(lines[name]), colour)
    if ring:
        x, y = place(ring)
        parts.append(tag("circle", cx=x, cy=y, r=4.5, class_="ring"))
    drawing = tag("svg", parts, viewBox=f"0 0 {width} {height}", role="img")
    key = legend(colours.items()) if any(lines) else None
    return tag("figure", tag("figcaption", title), drawing, key, class_="chart")


def _line(points: list[list[float]], colour: str) -> list[Html]:
    line = tag("polyline", points=" ".join(f"{x},{y}" for x, y in points), stroke=colour)
    dotted = points if len(points) <= _MOST_DOTS else []
    return [line, *(tag("circle", cx=x, cy=y, r=2.5, fill=colour) for x, y in dotted)]


def _ticks(values: np.ndarray) -> np.ndarray:
    low, high = values.min(), values.max()
    locator = MaxNLocator(5, steps=[1, 2, 2.5, 5, 10])
    return np.asarray(locator.tick_values(low, high if high > low else low + 1))


def _averaged(points: np.ndarray) -> np.ndarray:
    if len(points) <= _MOST_POINTS:
        return points
    return np.stack([part.mean(axis=0) for part in np.array_split(points, _MOST_POINTS)])
