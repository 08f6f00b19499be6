"""Cameras map rays to pixels and back. Pixel i spans [i, i+1)."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import torch
from torch import Tensor

from ..conventions import wrap_degrees
from ..errors import InputError
from .rotations import lonlat_to_rays, rays_to_lonlat, rotate, rotation_matrix

_BAND_PIXELS = 2**16


@dataclass(frozen=True)
class Mount:
    """How a camera stands over flat ground.

    The level frame has the camera at its origin, y straight down, and z at azimuth 0. A camera
    with pitch -90 looks straight down, and has azimuth 0 at the top of its image.
    """

    height: float | None = None  # metres
    pitch: float = 0.0
    roll: float = 0.0
    yaw: float = 0.0
    mirrored: bool = False  # the image shows the world with left and right swapped

    @functools.cached_property
    def to_level(self) -> Tensor:
        """[3, 3], from the camera's frame."""
        angles = torch.tensor([self.yaw, self.pitch, self.roll], dtype=torch.float64, device="cpu")
        matrix = rotation_matrix(*angles)
        return matrix * matrix.new_tensor([-1 if self.mirrored else 1, 1, 1])


@dataclass(frozen=True)
class Camera(ABC):
    width: int
    height: int
    mount: Mount = field(default=Mount(), kw_only=True)

    wraps: ClassVar[bool] = False  # the image's side edges meet

    @abstractmethod
    def project(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """[..., 3] points -> [..., 2] pixels, and whether the camera sees each point."""

    @abstractmethod
    def unproject(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """[..., 2] pixels -> [..., 3] unit rays, and whether each pixel has one."""

    @abstractmethod
    def resized(self, width: int, height: int) -> Self:
        """The camera of the image scaled to that size."""

    def for_image(self, width: int, height: int, name: str = "The image") -> Self:
        """The camera of an image of that size, or an `InputError` if it cannot have taken it."""
        return self.resized(width, height)

    def flipped(self) -> Self:
        """The camera of the image flipped left to right, in which every azimuth is negated."""
        return replace(self, mount=replace(self.mount, roll=-self.mount.roll, yaw=-self.mount.yaw))

    @property
    def height_above_ground(self) -> float:
        if self.mount.height is None:
            raise InputError(
                "The camera has no height, which positions on the ground need. "
                "Give `height` in metres under `mount` in the camera file."
            )
        return self.mount.height

    def project_level(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """`project`, from the level frame."""
        return self.project(rotate(self.mount.to_level.T.to(points), points))

    def unproject_level(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """`unproject`, into the level frame."""
        rays, valid = self.unproject(pixels)
        return rotate(self.mount.to_level.to(rays), rays), valid

    def offsets(self, start: Tensor, end: Tensor) -> Tensor:
        """`end - start` for pixels, by the shorter way if the image wraps."""
        offsets = end - start
        if self.wraps:
            offsets[..., 0] -= (offsets[..., 0] / self.width).round() * self.width
        return offsets

    def unwrapped(self, curves: Tensor) -> Tensor:
        """[N, P, 2] pixels along curves, with no jump where they cross a seam."""
        steps = self.offsets(torch.cat([curves[:, :1], curves[:, :-1]], dim=1), curves)
        return curves[:, :1] + steps.cumsum(dim=1) if self.wraps else curves

    def pixel_centres(self, rows: slice = slice(None)) -> Tensor:
        """[rows, width, 2]."""
        x, y = torch.arange(self.width) + 0.5, torch.arange(self.height)[rows] + 0.5
        return torch.stack(torch.meshgrid(x, y, indexing="xy"), dim=-1)

    def pixel_bands(self) -> Iterator[tuple[slice, Tensor]]:
        """`pixel_centres`, a few rows at a time, so that work on them takes little memory."""
        step = max(1, _BAND_PIXELS // self.width)
        for rows in (slice(top, top + step) for top in range(0, self.height, step)):
            yield rows, self.pixel_centres(rows)

    def pixel_rays(self) -> tuple[Tensor, Tensor]:
        """`unproject` of every pixel's centre: [height, width, 3] and [height, width]."""
        rays, valid = zip(*(self.unproject(band) for _, band in self.pixel_bands()), strict=True)
        return torch.cat(rays), torch.cat(valid)


@dataclass(frozen=True)
class LonLatGrid(Camera):
    """Columns are evenly spaced longitudes, and rows a (south, north) band of latitudes."""

    latitude: tuple[float, float] = (-90.0, 90.0)

    def __post_init__(self) -> None:
        south, north = self.latitude
        if min(self.width, self.height) < 1 or not -90 <= south < north <= 90:
            raise ValueError(f"Expected a positive size and -90 <= south < north <= 90, got {self}")

    @property
    @abstractmethod
    def west_and_span(self) -> tuple[float, float]: ...

    def resized(self, width: int, height: int) -> Self:
        return replace(self, width=width, height=height)

    def band(self, top: int, bottom: int) -> Self:
        """The camera of those rows alone."""
        south, north = self.latitude
        bounds = (north - row / self.height * (north - south) for row in (bottom, top))
        low, high = (max(bound, south) for bound in bounds)
        return replace(self, height=bottom - top, latitude=(low, high))

    def to_lonlat(self, pixels: Tensor) -> Tensor:
        (west, span), (south, north) = self.west_and_span, self.latitude
        x, y = pixels.unbind(-1)
        lon, lat = x * (span / self.width) + west, north - y * ((north - south) / self.height)
        return torch.stack([lon, lat], dim=-1)

    def to_pixels(self, lonlat: Tensor) -> Tensor:
        (west, span), (south, north) = self.west_and_span, self.latitude
        lon, lat = lonlat.unbind(-1)
        x, y = (lon - west) * (self.width / span), (north - lat) * (self.height / (north - south))
        return torch.stack([x, y], dim=-1)

    def project(self, points: Tensor) -> tuple[Tensor, Tensor]:
        lonlat = rays_to_lonlat(points)
        (west, span), (south, north) = self.west_and_span, self.latitude
        seen = (lonlat[..., 1] >= south) & (lonlat[..., 1] <= north) & points.any(dim=-1)
        if not self.wraps:
            offsets = wrap_degrees(lonlat[..., 0] - west - span / 2)
            lonlat[..., 0], seen = west + span / 2 + offsets, seen & (offsets.abs() <= span / 2)
        return self.to_pixels(lonlat), seen

    def unproject(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        inside = (pixels[..., 1] >= 0) & (pixels[..., 1] <= self.height)
        if not self.wraps:
            inside &= (pixels[..., 0] >= 0) & (pixels[..., 0] <= self.width)
        return lonlat_to_rays(self.to_lonlat(pixels)), inside


@dataclass(frozen=True)
class Equirectangular(LonLatGrid):
    """A 360-degree panorama of any aspect ratio."""

    wraps: ClassVar[bool] = True

    @property
    def west_and_span(self) -> tuple[float, float]:
        return -180, 360


@dataclass(frozen=True)
class PanoramaPart(LonLatGrid):
    """A panorama that does not go all the way round."""

    longitude: tuple[float, float] = (-90.0, 90.0)  # west, and east, which may lie past 180

    @property
    def west_and_span(self) -> tuple[float, float]:
        return self.longitude[0], self.longitude[1] - self.longitude[0]

    def flipped(self) -> Self:
        return replace(super().flipped(), longitude=(-self.longitude[1], -self.longitude[0]))
