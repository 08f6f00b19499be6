"""Chooses the size of a view, and the height of each band of its rows, from the objects in it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .squeezing import band_edges

_SMALL_SIDE, _USUAL_SIDE = 18.0, 44.0  # pixels that the smallest tenth, and half, should have
_LEAST_PIXELS, _MOST_PIXELS = 0.15e6, 3e6  # of a view; the first before its rows are squeezed
_BANDS, _LEAST_SQUEEZE = 20, 0.25
_RARE = 0.02  # a band with a smaller share of the objects is not fitted to them
_NEIGHBOUR = 0.6  # a band has at least this share of the detail of the next
_ROW_MULTIPLE = 16


class ViewSize(NamedTuple):
    """A picture's `width` and `height`, and the `heights` that a `SqueezedViewer` is to give it."""

    width: int
    height: int
    heights: tuple[int, ...]


def fit_view_size(
    size: tuple[int, int],
    boxes: np.ndarray,
    width: int = 0,
    classes: Sequence[np.ndarray] = (),
    squeezes: bool = True,
    multiple: int = 32,
) -> ViewSize:
    """The smallest view in which small objects stay large enough to be found.

    Args:
        size: the picture's (width, height) with all the camera's detail, which is not exceeded.
        boxes: [N, 4] XYXY pixels in that picture, of one object or more.
        width: the view's, if it is not to be chosen.
        classes: the boxes of each class whose own small objects must stay large enough too.
        squeezes: whether rows may be squeezed. If not, `heights` is empty.
        multiple: a width that it chooses is a multiple of this.
    """
    sides = _sides(boxes)
    smallest = min(np.quantile(_sides(each), 0.1) for each in [boxes, *classes])
    zoom = max(_zoom_for(sides), _SMALL_SIDE / smallest, math.sqrt(_LEAST_PIXELS / math.prod(size)))
    squeeze = _squeeze_of_bands(size[1], boxes) if squeezes else np.ones(_BANDS)
    zoom = min(zoom, 1.0, math.sqrt(_MOST_PIXELS / (math.prod(size) * squeeze.mean())))
    width = width or max(1, round(zoom * size[0] / multiple)) * multiple
    height = max(_BANDS, round(size[1] * width / size[0]))
    if not squeezes:
        return ViewSize(width, height, ())

    rows = np.cumsum([0, *(squeeze * np.diff(band_edges(height, _BANDS)))])
    total = math.ceil(max(rows[-1], _BANDS / _LEAST_SQUEEZE) / _ROW_MULTIPLE) * _ROW_MULTIPLE
    heights = np.diff((rows * total / rows[-1]).round().astype(int))
    return ViewSize(width, height, tuple(heights.clip(min=1).tolist()))


def _squeeze_of_bands(height: int, boxes: np.ndarray) -> np.ndarray:
    """For each band of rows, the share of the view's detail that its objects need."""
    edges, needs, sides = band_edges(height, _BANDS), np.zeros(_BANDS), _sides(boxes)
    for band in range(_BANDS):
        inside = (boxes[:, 1] < edges[band + 1]) & (boxes[:, 3] > edges[band])
        if inside.mean() >= _RARE:
            needs[band] = min(1.0, _zoom_for(sides[inside]) / min(1.0, _zoom_for(sides)))
    steps = np.abs(np.subtract.outer(np.arange(_BANDS), np.arange(_BANDS)))
    return (needs * _NEIGHBOUR**steps).max(axis=1).clip(min=_LEAST_SQUEEZE)


def _sides(boxes: np.ndarray) -> np.ndarray:
    return np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(axis=1)).clip(min=1e-3)


def _zoom_for(sides: np.ndarray) -> float:
    small, usual = np.quantile(sides, [0.1, 0.5])
    return float(max(_SMALL_SIDE / small, _USUAL_SIDE / usual))
