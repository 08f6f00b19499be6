"""What a camera sees of the sphere, and whether its own image shows that upright."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from ..conventions import wrap_degrees
from ..geometry import Camera, rays_to_lonlat

Span = tuple[float, float]  # (west, east) or (south, north), in degrees

_PROBES = 257  # each way across the image
_LEAST_GAP = 5.0  # degrees of longitude. With a narrower one, a camera sees all round
_PHOTO_CORNER = 55.0  # degrees from its axis. A lens that sees no further takes ordinary photos
_MOST_ROLL, _MOST_PITCH = 30.0, 30.0


@dataclass(frozen=True)
class Field:
    """What a camera sees, as [P] level longitudes and latitudes in degrees."""

    lon: np.ndarray
    lat: np.ndarray

    @classmethod
    def of(cls, camera: Camera) -> "Field":
        """That of `camera`, from a lattice over its image."""
        shares = torch.linspace(0, 1, _PROBES, dtype=torch.float64)
        pixels = torch.cartesian_prod(shares * camera.width, shares * camera.height)
        rays, valid = camera.unproject_level(pixels)
        return cls(*rays_to_lonlat(rays[valid]).numpy().T)

    @property
    def latitudes(self) -> Span:
        """The lowest and the highest."""
        return float(self.lat.min()), float(self.lat.max())

    def longitudes(self, band: Span) -> Span:
        """Those that it has within the latitudes `band`. East may lie past 180."""
        lon = np.sort(self.lon[(self.lat >= band[0]) & (self.lat <= band[1])])
        gaps = np.diff(lon, prepend=lon[-1] - 360)
        if gaps.max() < _LEAST_GAP:
            return -180.0, 180.0
        west = float(lon[gaps.argmax()])
        return west, west + 360 - float(gaps.max())

    def between(self, west: float, east: float) -> "Field":
        """The part from the longitude `west` to `east`."""
        inside = (self.lon - west) % 360 <= east - west
        return Field(self.lon[inside], self.lat[inside])


def takes_photos(camera: Camera) -> bool:
    """Whether the image of `camera` is as narrow and as upright as an ordinary photo."""
    if camera.grid or abs(wrap_degrees(camera.mount.roll)) > _MOST_ROLL:
        return False
    sides = torch.tensor([0.0, camera.width]), torch.tensor([0.0, camera.height])
    rays, valid = camera.unproject(torch.cartesian_prod(*sides))
    return bool(valid.all() and rays[:, 2].min() > math.cos(math.radians(_PHOTO_CORNER)))


def shows_upright(camera: Camera) -> bool:
    """Whether unwrapping the image of the lens `camera` would not make people more upright."""
    pitch, roll = abs(camera.mount.pitch), abs(wrap_degrees(camera.mount.roll))
    return (pitch <= _MOST_PITCH and roll <= _MOST_ROLL) or takes_photos(camera)
