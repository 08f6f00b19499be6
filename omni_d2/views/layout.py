"""Chooses the views in which a detector of ordinary photos is shown a camera's image.

A view is a rectangle of longitudes and latitudes in the level frame, so whatever stands upright
looks so, through any lens and on any mount. There are three kinds:

- overviews, in which even a person beside the camera fits whole;
- close views along the horizon, since what is far away is both small and there;
- views of the poles. A camera above people's heads gets six of the floor, from all sides.

Angles are degrees, and a scale is pixels a degree.
"""

import math
from typing import NamedTuple

import numpy as np

from ..geometry import Camera, Mount, PanoramaPart
from .field import Field, Span

Size = tuple[int, int]  # (width, height)

_OVERVIEW_PIXELS = 0.7e6  # of all overviews together
_OVERVIEW_ZOOM = 1.3  # times the camera's own scale, at most
_OVERVIEW_WIDTH, _OVERVIEW_OVERLAP = 260.0, 0.28  # degrees, and a share of them
_OVERVIEW_LATITUDE = 60.0  # where a view of the pole takes over

_CLOSE_ZOOM, _MOST_ZOOM = 2.4, 4.0
_CLOSE_HEIGHT, _CLOSE_MIDDLE = 45.0, -3.0
_CLOSE_OVERLAP = 0.2
_LEAST_STEP, _MOST_STEP = 1.4, 3.5  # between the scales of two kinds of view

_NEAR_POLE = 80.0  # a camera that sees past this latitude gets a view of the pole
_ABOVE_HEADS = 2.2  # metres
_FLOOR_SCALE = 6.0


class _Budget(NamedTuple):
    """The `pixels` of all close views together, and the most that one is wider than high."""

    pixels: float
    aspect: float


_USUAL = _Budget(2.4e6, 2.2)
_FROM_ABOVE = _Budget(4e6, 1.4)  # nobody hides the crowd, and its people are small


class _Ring(NamedTuple):
    """Square views of one pitch, turned evenly about the vertical."""

    views: int
    pitch: float
    side: float


_ZENITH = _Ring(1, 90.0, 90.0)
_NADIR = _Ring(2, -90.0, 120.0)  # in a single view, a tripod passes for a person
_FLOOR = _Ring(6, -60.0, 84.0)


def choose_views(camera: Camera, input_size: Size, detail: float = 1.0) -> list[PanoramaPart]:
    """Overlapping views that cover all that `camera` sees.

    Args:
        input_size: the (width, height) in pixels that no view exceeds.
        detail: multiplies the scale of the close views.
    """
    field, native = Field.of(camera), camera.panorama_width / 360
    south, north = field.latitudes
    poles = [pitch for pitch, far in ((-90.0, -south), (90.0, north)) if far > _NEAR_POLE]
    band = (
        -_OVERVIEW_LATITUDE if -90 in poles else south,
        _OVERVIEW_LATITUDE if 90 in poles else north,
    )
    views, scale = [], min(_OVERVIEW_ZOOM * native, min(input_size) / _NADIR.side)
    if band[0] < band[1]:
        fitting = min(_OVERVIEW_ZOOM * native, input_size[1] / (band[1] - band[0]))
        scale = min(fitting, _affordable(_OVERVIEW_PIXELS, field, band, _OVERVIEW_OVERLAP))
        size = min(input_size[0], round(_OVERVIEW_WIDTH * scale)), input_size[1]
        views += _tiles(field, band, band[1] - band[0], scale, size, _OVERVIEW_OVERLAP)
        views += _close_views(camera, field, band, scale, input_size, detail)

    polar = scale * max(1.0, detail)
    if 90 in poles:
        views += _ring(_ZENITH, polar, input_size)
    if -90 in poles and _is_above_heads(camera):
        views += _ring(_FLOOR, min(_FLOOR_SCALE * detail**0.5, _CLOSE_ZOOM * native), input_size)
    elif -90 in poles:
        views += _ring(_NADIR, polar, input_size)
    return views


def photo_views(photo: PanoramaPart, input_size: Size, detail: float = 1.0) -> list[PanoramaPart]:
    """The whole of a `photo`, and tiles if that would lose much of its detail.

    Args:
        photo: a narrow panorama with square pixels, which stands for it.
        input_size, detail: as for `choose_views`.
    """
    field, native = Field.of(photo), photo.width / photo.west_and_span[1]
    whole = photo.resized(*fitted_size(photo, input_size))
    affordable = _affordable(_USUAL.pixels, field, photo.latitude, 2 * _CLOSE_OVERLAP)
    finest = min(detail * min(_OVERVIEW_ZOOM * native, affordable), _MOST_ZOOM * native)
    views = [whole]
    for scale in _scales(native * whole.width / photo.width, finest):
        views += _tiles(field, photo.latitude, 180, scale, input_size, _CLOSE_OVERLAP)
    return views


def fitted_size(camera: Camera, input_size: Size) -> Size:
    """The size of the image of `camera` once it just fits `input_size`, upright or on its side."""
    sides = camera.width, camera.height
    zoom = min(max(input_size) / max(sides), min(input_size) / min(sides))
    return max(1, round(camera.width * zoom)), max(1, round(camera.height * zoom))


def _close_views(
    camera: Camera, field: Field, limits: Span, coarsest: float, input_size: Size, detail: float
) -> list[PanoramaPart]:
    native, budget = camera.panorama_width / 360, _FROM_ABOVE if _is_above_heads(camera) else _USUAL
    usual_band = _near_horizon(limits, _CLOSE_HEIGHT)
    usual = min(_CLOSE_ZOOM * native, _affordable(budget.pixels, field, usual_band, _CLOSE_OVERLAP))
    height, views = _CLOSE_HEIGHT * math.sqrt(max(1.0, detail)), []
    for scale in _scales(coarsest, min(detail * usual, _MOST_ZOOM * native)):
        size = min(input_size[0], round(budget.aspect * height * scale)), input_size[1]
        views += _tiles(field, limits, height, scale, size, _CLOSE_OVERLAP)
    return views


def _scales(coarsest: float, finest: float) -> list[float]:
    """Those above `coarsest`, so close that what one cuts is large enough for the one before."""
    if finest < _LEAST_STEP * coarsest:
        return []
    steps = math.ceil(math.log(finest / coarsest, _MOST_STEP))
    return np.geomspace(coarsest, finest, steps + 1)[1:].tolist()


def _affordable(pixels: float, field: Field, band: Span, overlap: float) -> float:
    """The scale at which views of the latitudes `band` have so many `pixels`."""
    west, east = field.longitudes(band)
    area = (east - west) * _squeeze(band) * (band[1] - band[0])
    return math.sqrt(pixels * (1 - overlap) / max(area, 1e-9))


def _near_horizon(limits: Span, height: float) -> Span:
    """A band of at most that `height` within `limits`, as near to the horizon as they allow."""
    south = max(limits[0], min(_CLOSE_MIDDLE - height / 2, limits[1] - height))
    return south, min(limits[1], south + height)


def _squeeze(band: Span) -> float:
    """How long a degree of longitude is in the middle of `band`."""
    return math.cos(math.radians(sum(band) / 2))


def _tiles(
    field: Field, limits: Span, height: float, scale: float, size: Size, overlap: float
) -> list[PanoramaPart]:
    """Views of at most `size` pixels, of a band of that `height` within the latitudes `limits`."""
    usual_band = _near_horizon(limits, height)
    across, views = scale * _squeeze(usual_band), []
    for west, east in _pieces(field.longitudes(usual_band), size[0] / across, overlap):
        column = field.between(west, east)
        if not len(column.lat):
            continue
        south, north = np.clip(column.latitudes, *limits).tolist()
        for band in _pieces(_near_horizon((south, north), height), size[1] / scale, overlap):
            half, mount = (east - west) / 2, Mount(yaw=(west + east) / 2)
            pixels = round(2 * half * across), round((band[1] - band[0]) * scale)
            if min(pixels) > 0:
                views.append(PanoramaPart(*pixels, band, (-half, half), mount=mount))
    return views


def _pieces(span: Span, longest: float, overlap: float) -> list[Span]:
    """Equal pieces of `span` that overlap by that share. Round a whole circle, the ends do too."""
    start, length = span[0], span[1] - span[0]
    spare = 0 if length >= 360 else overlap
    count = max(1, math.ceil((length / longest - spare) / (1 - overlap) - 1e-6))
    piece = length / (count * (1 - overlap) + spare)
    starts = start + piece * (1 - overlap) * np.arange(count)
    return [(first, first + piece) for first in starts.tolist()]


def _ring(ring: _Ring, scale: float, input_size: Size) -> list[PanoramaPart]:
    side, span = min(math.ceil(ring.side * scale), *input_size), (-ring.side / 2, ring.side / 2)
    mounts = (Mount(pitch=ring.pitch, yaw=360 * i / ring.views) for i in range(ring.views))
    return [PanoramaPart(side, side, span, span, mount=mount) for mount in mounts]


def _is_above_heads(camera: Camera) -> bool:
    if camera.mount.height:
        return camera.mount.height > _ABOVE_HEADS
    return camera.grid is None and camera.mount.pitch < -30
