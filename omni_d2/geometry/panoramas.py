"""Panoramas: cameras whose columns are longitudes, and whose rows are latitudes."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from ..conventions import FULL_CIRCLE, FULL_SPHERE, wrap_degrees
from .camera import Camera
from .rotations import lonlat_to_rays, rays_to_lonlat

_STEEPEST = 89.9  # the degrees of latitude up to which a cylinder's rows go on


@dataclass(frozen=True)
class LonLatGrid(Camera):
    """Columns are evenly spaced longitudes, and rows are latitudes, in the camera's own frame.

    Attributes:
        latitude: the (south, north) band that the rows cover, in degrees.
    """

    latitude: tuple[float, float] = FULL_SPHERE

    def __post_init__(self) -> None:
        south, north = self.latitude
        if min(self.width, self.height) < 1 or not -90 <= south < north <= 90:
            raise ValueError(f"Expected a positive size and -90 <= south < north <= 90, got {self}")

    @property
    @abstractmethod
    def west_and_span(self) -> tuple[float, float]:
        """The longitude of the left edge, and the degrees from there to the right edge."""

    @property
    def grid(self) -> Self:
        return self

    @property
    def has_even_rows(self) -> bool:
        """Whether the rows' latitudes are evenly spaced, as they are but on a cylinder."""
        return True

    @property
    def panorama_width(self) -> int:
        return round(self.width * 360 / self.west_and_span[1])

    def resized(self, width: int, height: int) -> Self:
        return replace(self, width=width, height=height)

    def band(self, top: int, bottom: int) -> Self:
        """The camera of `image[top:bottom]`."""
        south, north = self.latitude
        low = max(south, north - bottom / self.height * (north - south))
        high = north - top / self.height * (north - south)
        return replace(self, height=bottom - top, latitude=(low, high))

    def window(self, left: int, top: int, width: int, height: int) -> "PanoramaPart":
        """The camera of a rectangle of pixels, which may run on past the seam."""
        west, span = self.west_and_span
        longitude = west + span * left / self.width, west + span * (left + width) / self.width
        latitude = self.band(top, top + height).latitude
        return PanoramaPart(width, height, latitude, longitude, mount=self.mount)

    def to_lonlat(self, pixels: Tensor) -> Tensor:
        """Map [..., 2] `pixels` to degrees in the camera's frame. Longitudes are not wrapped."""
        (west, span), (south, north) = self.west_and_span, self.latitude
        x, y = pixels.unbind(-1)
        lon, lat = x * (span / self.width) + west, north - y * ((north - south) / self.height)
        return torch.stack([lon, lat], dim=-1)

    def to_pixels(self, lonlat: Tensor) -> Tensor:
        """The inverse of `to_lonlat`, for [..., 2] `lonlat`."""
        (west, span), (south, north) = self.west_and_span, self.latitude
        lon, lat = lonlat.unbind(-1)
        x, y = (lon - west) * (self.width / span), (north - lat) * (self.height / (north - south))
        return torch.stack([x, y], dim=-1)

    def project(self, points: Tensor) -> tuple[Tensor, Tensor]:
        lonlat = rays_to_lonlat(points)
        (west, span), (south, north) = self.west_and_span, self.latitude
        seen = (lonlat[..., 1] >= south) & (lonlat[..., 1] <= north) & points.any(dim=-1)
        if not self.wraps:
            from_middle = wrap_degrees(lonlat[..., 0] - west - span / 2)
            lonlat[..., 0] = west + span / 2 + from_middle
            seen &= from_middle.abs() <= span / 2
        return self.to_pixels(lonlat), seen

    def unproject(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        inside = (pixels[..., 1] >= 0) & (pixels[..., 1] <= self.height)
        if not self.wraps:
            inside &= (pixels[..., 0] >= 0) & (pixels[..., 0] <= self.width)
        return lonlat_to_rays(self.to_lonlat(pixels)), inside


@dataclass(frozen=True)
class Equirectangular(LonLatGrid):
    """A 360-degree panorama of any aspect ratio."""

    @property
    def wraps(self) -> bool:
        return True

    @property
    def west_and_span(self) -> tuple[float, float]:
        return -180, 360


@dataclass(frozen=True)
class PanoramaPart(LonLatGrid):
    """A panorama that does not go all the way round.

    Attributes:
        longitude: of its west and east edges, in degrees. The east one may lie past 180.
    """

    longitude: tuple[float, float] = (-90.0, 90.0)

    @property
    def west_and_span(self) -> tuple[float, float]:
        return self.longitude[0], self.longitude[1] - self.longitude[0]

    def flipped(self) -> Self:
        return replace(super().flipped(), longitude=(-self.longitude[1], -self.longitude[0]))


@dataclass(frozen=True)
class Cylinder(PanoramaPart):
    """A cylindrical panorama, whose rows are evenly spaced in the tangent of their latitude."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if max(map(abs, self.latitude)) >= 90:
            raise ValueError(f"a cylinder cannot reach a pole, as latitudes {self.latitude} do")

    @property
    def wraps(self) -> bool:
        return self.longitude == FULL_CIRCLE

    @property
    def has_even_rows(self) -> bool:
        return False

    @property
    def _top_and_step(self) -> tuple[float, float]:
        """The height of the top edge, and that of a row, on a cylinder of radius 1."""
        bottom, top = (math.tan(math.radians(edge)) for edge in self.latitude)
        return top, (top - bottom) / self.height

    def band(self, top: int, bottom: int) -> Self:
        highest, step = self._top_and_step
        south, north = (math.degrees(math.atan(highest - row * step)) for row in (bottom, top))
        return replace(self, height=bottom - top, latitude=(south, north))

    def window(self, left: int, top: int, width: int, height: int) -> "Cylinder":
        part = super().window(left, top, width, height)
        return Cylinder(width, height, part.latitude, part.longitude, mount=self.mount)

    def to_lonlat(self, pixels: Tensor) -> Tensor:
        top, step = self._top_and_step
        lat = (top - pixels[..., 1] * step).atan().rad2deg()
        return torch.stack([super().to_lonlat(pixels)[..., 0], lat], dim=-1)

    def to_pixels(self, lonlat: Tensor) -> Tensor:
        top, step = self._top_and_step
        y = (top - lonlat[..., 1].clamp(-_STEEPEST, _STEEPEST).deg2rad().tan()) / step
        return torch.stack([super().to_pixels(lonlat)[..., 0], y], dim=-1)


# The camera of images of which nothing is known, until `for_image` gives it their size.
WHOLE_SPHERE = Equirectangular(2, 1)
