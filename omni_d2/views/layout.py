"""Chooses the views in which a detector of ordinary photos is shown a camera's image.

A view is a rectangle of longitudes and latitudes in the level frame, so whatever stands upright
looks so, through any lens and on any mount. There are three kinds:

- an overview, in which even a person beside the camera fits whole;
- close views along the horizon, since what is far away is both small and there;
- one view of each pole, where upright has no meaning.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..geometry import Camera, Equirectangular, Mount, PanoramaPart
from .reprojection import pixel_map

Band = tuple[float, float]  # (south, north) in degrees


@dataclass(frozen=True)
class Row:
    """Views side by side, of the latitudes `band`, at `scale` pixels a degree."""

    band: Band
    scale: float
    overlap: float
    squeeze: float = 1.0


def choose_views(camera: Camera, input_size: tuple[int, int], detail: float) -> list[PanoramaPart]:
    native = camera.panorama_width / 360
    rows = [Row((-65, 55), 3.0, 80), Row((-25, 20), detail * min(2 * native, 8), 20)]
    if camera.mount.pitch < -40 and not camera.grid:
        rows = [Row((-75, 0), 3.5, 70, 0.8), Row((-50, 0), detail * min(2 * native, 9), 20, 0.9)]
    views = [view for row in rows for view in tile_row(row, camera, input_size)]
    for pitch in (-90, 90):
        view = PanoramaPart(400, 400, (-45, 45), (-45, 45), mount=Mount(pitch=pitch))
        if camera.project_level(view.mount.to_level[:, 2])[1]:
            views.append(view)
    return views


def tile_row(row: Row, camera: Camera, input_size: tuple[int, int]) -> Iterator[PanoramaPart]:
    south, north = row.band
    probe = Equirectangular(360, round(north - south), row.band)
    seen = pixel_map(camera, probe)[1].numpy()
    if not seen.any():
        return
    rows, columns = np.flatnonzero(seen.any(axis=1)), np.flatnonzero(seen.any(axis=0))
    south, north = north - rows[-1] - 1, north - rows[0]
    scale = min(row.scale, input_size[1] / (north - south))
    widest = min(260, input_size[0] / scale / row.squeeze)
    overlap = min(row.overlap, widest / 3)
    if len(columns) == 360:
        count = math.ceil(360 / (widest - overlap))
        span = 360 / count + overlap
        centres = np.arange(count) * 360 / count
    else:
        gaps = np.diff(columns, prepend=columns[-1] - 360)
        west, extent = columns[gaps.argmax()] - 180, 361 - gaps.max()
        count = max(1, math.ceil((extent - overlap) / (widest - overlap)))
        span = (extent + (count - 1) * overlap) / count
        centres = west + span / 2 + np.arange(count) * (span - overlap)
    size = round(span * scale * row.squeeze), round((north - south) * scale)
    for centre in centres:
        yield PanoramaPart(
            *size,
            (float(south), float(north)),
            (-float(span) / 2, float(span) / 2),
            mount=Mount(yaw=float(centre)),
        )
