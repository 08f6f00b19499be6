"""Cameras map rays to pixels and back. Pixel i spans [i, i+1)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from .rotations import lonlat_to_rays, rays_to_lonlat


@dataclass(frozen=True)
class Camera(ABC):
    width: int
    height: int

    @abstractmethod
    def project(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """[..., 3] points -> [..., 2] pixels, and whether the camera sees each point."""

    @abstractmethod
    def unproject(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """[..., 2] pixels -> [..., 3] unit rays, and whether each pixel has one."""

    def pixel_rays(self) -> tuple[Tensor, Tensor]:
        """`unproject` of every pixel's centre: [height, width, 3] and [height, width]."""
        columns, rows = torch.arange(self.width) + 0.5, torch.arange(self.height) + 0.5
        return self.unproject(torch.stack(torch.meshgrid(columns, rows, indexing="xy"), dim=-1))


@dataclass(frozen=True)
class Equirectangular(Camera):
    """A 360-degree panorama of any aspect ratio, over a (south, north) band of latitudes."""

    latitude: tuple[float, float] = (-90.0, 90.0)

    def __post_init__(self) -> None:
        south, north = self.latitude
        if min(self.width, self.height) < 1 or not -90 <= south < north <= 90:
            raise ValueError(f"Expected a positive size and -90 <= south < north <= 90, got {self}")

    def resized(self, width: int, height: int) -> Self:
        return replace(self, width=width, height=height)

    def band(self, top: int, bottom: int) -> Self:
        """The camera of those rows alone."""
        south, north = self.latitude
        bounds = (north - row / self.height * (north - south) for row in (bottom, top))
        low, high = (max(bound, south) for bound in bounds)
        return replace(self, height=bottom - top, latitude=(low, high))

    def to_lonlat(self, pixels: Tensor) -> Tensor:
        south, north = self.latitude
        x, y = pixels.unbind(-1)
        lon, lat = x * (360 / self.width) - 180, north - y * ((north - south) / self.height)
        return torch.stack([lon, lat], dim=-1)

    def to_pixels(self, lonlat: Tensor) -> Tensor:
        south, north = self.latitude
        lon, lat = lonlat.unbind(-1)
        x, y = (lon + 180) * (self.width / 360), (north - lat) * (self.height / (north - south))
        return torch.stack([x, y], dim=-1)

    def project(self, points: Tensor) -> tuple[Tensor, Tensor]:
        lonlat = rays_to_lonlat(points)
        south, north = self.latitude
        seen = (lonlat[..., 1] >= south) & (lonlat[..., 1] <= north) & points.any(dim=-1)
        return self.to_pixels(lonlat), seen

    def unproject(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        inside = (pixels[..., 1] >= 0) & (pixels[..., 1] <= self.height)
        return lonlat_to_rays(self.to_lonlat(pixels)), inside
