"""The groups of objects that are scored apart: by size, and by place on the sphere."""

import math
from typing import NamedTuple

import numpy as np

from ..detections import Detections
from ..geometry.wrapped_boxes import rectangle_area


class Subset(NamedTuple):
    """The objects whose `measure` is from `low` to `high`. Their scores' names end in `suffix`."""

    suffix: str
    title: str
    measure: str
    low: float
    high: float


SUBSETS = (
    Subset("", "all objects", "size", 0, math.inf),
    Subset("s", "small, to 32x32 pixels", "size", 0, 32**2),
    Subset("m", "medium size", "size", 32**2, 96**2),
    Subset("l", "large, from 96x96 pixels", "size", 96**2, math.inf),
    Subset("@seam", "on the seam", "seam", 1, 1),
    Subset("@lat0-20", "latitude 0 to 20", "latitude", 0, 20),
    Subset("@lat20-45", "latitude 20 to 45", "latitude", 20, 45),
    Subset("@lat45-90", "latitude 45 to 90", "latitude", 45, 90),
)


def members(objects: Detections) -> np.ndarray:
    """Bool [subsets, N]: which of N `objects` are in each of `SUBSETS`."""
    boxes, camera = objects.boxes, objects.camera
    measures = {
        "size": (rectangle_area(boxes) * objects.fill).round(decimals=6),
        "seam": ((boxes[:, 0] <= 0) | (boxes[:, 2] >= camera.width)) & camera.wraps,
        "latitude": objects.lonlat()[:, 1].abs(),
    }
    rows = [(measures[x.measure] >= x.low) & (measures[x.measure] <= x.high) for x in SUBSETS]
    return np.stack(rows)
