"""Mirror, fisheye and pinhole cameras.

Each model maps a ray to a plane, and one affine map takes that plane to pixels. A ray is seen if
it lands in the image, and lies before the angle at which the model folds back on itself.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor

from ..errors import InputError
from .camera import Camera

_TABLE_SIZE = 2**15
_FLATTEST = 0.01  # a curve has folded where its slope falls to this share of that at the centre
_OFF_CENTRE = 0.1  # how far, as a share of the image, a lens of unknown size may be from its middle
_ANY_ANGLE = (0.0, 180.0)


@dataclass(frozen=True, kw_only=True)
class Lens(Camera):
    """Width and height are 0 if the calibration does not give them."""

    focal: tuple[float, ...]  # x and y
    centre: tuple[float, ...]
    skew: tuple[float, ...] = (0.0, 0.0)  # pixels along x per unit of y, and along y per unit of x
    view: tuple[float, ...] = _ANY_ANGLE  # the picture lies between these angles from the axis

    def __post_init__(self) -> None:
        if min(self.focal) <= 0 or math.prod(self.focal) <= abs(math.prod(self.skew)):
            raise ValueError(f"the focal lengths should be positive, not {self.focal}")
        if not 0 <= self.view[0] < self.view[1] <= 180:
            raise ValueError(f"`view` should be two rising angles from 0 to 180, not {self.view}")

    @abstractmethod
    def _to_plane(self, x: Tensor, y: Tensor, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A unit ray's point on the plane, and whether the ray lies before the fold."""

    @abstractmethod
    def _from_plane(self, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        """The inverse: unit rays, and whether each point has one."""

    def project(self, points: Tensor) -> tuple[Tensor, Tensor]:
        x, y, z = points.unbind(-1)
        scale = (x * x + y * y + z * z).rsqrt()
        u, v, seen = self._to_plane(x * scale, y * scale, z := z * scale)
        column = self.focal[0] * u + self.skew[0] * v + self.centre[0]
        row = self.skew[1] * u + self.focal[1] * v + self.centre[1]
        pixels = torch.stack([column, row], dim=-1).nan_to_num(0, 0, 0)
        return pixels, self._in_picture(seen, column, row, z)

    def unproject(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        column, row = pixels.double().unbind(-1)
        x, y = column - self.centre[0], row - self.centre[1]
        determinant = math.prod(self.focal) - math.prod(self.skew)
        u = (self.focal[1] * x - self.skew[0] * y) / determinant
        v = (self.focal[0] * y - self.skew[1] * x) / determinant
        rays, valid = self._from_plane(u, v)
        valid = self._in_picture(valid, column, row, rays[..., 2])
        rays = torch.where(valid[..., None], rays, rays.new_tensor([0, 0, 1]))
        return rays.to(torch.promote_types(pixels.dtype, torch.float32)), valid

    def _in_picture(self, seen: Tensor, column: Tensor, row: Tensor, z: Tensor) -> Tensor:
        if self.width:
            seen = seen & (column >= 0) & (column <= self.width) & (row >= 0) & (row <= self.height)
        if self.view != _ANY_ANGLE:
            inner, outer = (math.cos(math.radians(angle)) for angle in self.view)
            seen = seen & (z <= inner + 1e-6) & (z >= outer)
        return seen

    def resized(self, width: int, height: int) -> Self:
        if not self.width:
            raise InputError("The calibration gives no image size. Add `size` to a camera file.")
        x, y = width / self.width, height / self.height
        focal, centre, skew = ((x * a, y * b) for a, b in (self.focal, self.centre, self.skew))
        return replace(self, width=width, height=height, focal=focal, centre=centre, skew=skew)

    def for_image(self, width: int, height: int, name: str = "The image") -> Self:
        """It may be the calibrated image scaled evenly."""
        if self.width:
            if abs(width * self.height - height * self.width) > max(self.width, self.height):
                raise InputError(
                    f"{name} is {width}x{height}, and does not fit the calibration, which is for "
                    f"{self.width}x{self.height} or that size scaled evenly."
                )
            return self.resized(width, height)
        x, y = self.centre
        if max(abs(x / width - 0.5), abs(y / height - 0.5)) > _OFF_CENTRE:
            raise InputError(
                f"{name} is {width}x{height}, and does not fit the calibration, whose centre is at "
                f"({x:.0f}, {y:.0f}). Give the calibrated `size` in a camera file."
            )
        return replace(self, width=width, height=height)

    def flipped(self) -> Self:
        centre, skew = (self.width - self.centre[0], self.centre[1]), (-self.skew[0], -self.skew[1])
        return replace(super().flipped(), centre=centre, skew=skew)


def _polynomial(coefficients: tuple[float, ...], x: Tensor) -> Tensor:
    """The lowest power comes first."""
    value = torch.full_like(x, coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        value = value * x + coefficient
    return value


def _samples(end: float) -> Tensor:
    return torch.linspace(0, end, _TABLE_SIZE, dtype=torch.float64, device="cpu")


def _until_fold(slopes: Tensor) -> int:
    return int((slopes > _FLATTEST * slopes[0]).cumprod(0).sum())


def _interpolate(x: Tensor, known_x: Tensor, known_y: Tensor) -> Tensor:
    known_x, known_y = known_x.to(x.device), known_y.to(x.device)
    after = torch.searchsorted(known_x, x.double().contiguous()).clamp(1, len(known_x) - 1)
    share = (x - known_x[after - 1]) / (known_x[after] - known_x[after - 1])
    return known_y[after - 1].lerp(known_y[after], share.clamp(max=1)).to(x.dtype)


@dataclass(frozen=True, kw_only=True)
class Unified(Lens):
    """Mei's sphere model, as in `cv2.omnidir`. With xi 0, it is a pinhole camera."""

    xi: float
    distortion: tuple[float, ...] = (0.0,) * 5  # k1, k2, p1, p2, k3

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.xi <= -1:
            raise ValueError(f"xi should be above -1, not {self.xi}")

    def _distort(self, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Also returns the squared radius before."""
        k1, k2, p1, p2, k3 = self.distortion
        squared = u * u + v * v
        gain = _polynomial((1, k1, k2, k3), squared) + 2 * p1 * v + 2 * p2 * u
        return u * gain + p2 * squared, v * gain + p1 * squared, squared

    @cached_property
    def _radial_curve(self) -> tuple[Tensor, Tensor]:
        """Radii before and after the radial distortion, as far as no direction folds."""
        k1, k2, p1, p2, k3 = self.distortion
        radii = _samples(1.57).tan() / max(1, self.xi)
        slopes = _polynomial((1, 3 * k1, 5 * k2, 7 * k3), radii**2) - 6 * math.hypot(p1, p2) * radii
        radii = radii[: max(2, _until_fold(slopes))]
        return radii, radii * _polynomial((1, k1, k2, k3), radii**2)

    def _to_plane(self, x: Tensor, y: Tensor, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        depth = z + self.xi
        u, v, squared = self._distort(x / depth, y / depth)
        fold = -1 / self.xi if self.xi > 1 else -self.xi
        return u, v, (z > fold) & (squared <= float(self._radial_curve[0][-1]) ** 2)

    def _from_plane(self, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        x, y, squared, valid = self._undistort(u, v)
        discriminant = 1 + (1 - self.xi**2) * squared
        depth = (self.xi + discriminant.sqrt()) / (1 + squared)
        rays = torch.stack([depth * x, depth * y, depth - self.xi], dim=-1)
        return rays, valid & (discriminant > 0)

    def _undistort(self, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Newton's method, from the inverse of the radial part."""
        k1, k2, p1, p2, k3 = self.distortion
        before, after = self._radial_curve
        radius = u.hypot(v).clamp(min=1e-12)
        shrink = _interpolate(radius, after, before) / radius
        x, y = u * shrink, v * shrink
        for _ in range(20):
            reached_u, reached_v, squared = self._distort(x, y)
            error_u, error_v = reached_u - u, reached_v - v
            solved = error_u.hypot(error_v) * self.focal[0] < 1e-6
            inside = squared <= float(before[-1]) ** 2
            if (solved | ~inside).all():
                break
            gain = _polynomial((1, k1, k2, k3), squared)
            growth = _polynomial((2 * k1, 4 * k2, 6 * k3), squared)
            xx = gain + growth * x * x + 2 * p1 * y + 6 * p2 * x
            yy = gain + growth * y * y + 6 * p1 * y + 2 * p2 * x
            xy = growth * x * y + 2 * p1 * x + 2 * p2 * y
            rate = torch.where(solved, 0, 1 / (xx * yy - xy * xy))
            x = x - rate * (yy * error_u - xy * error_v)
            y = y - rate * (xx * error_v - xy * error_u)
        return x, y, squared, solved & inside

    def flipped(self) -> Self:
        k1, k2, p1, p2, k3 = self.distortion
        return replace(super().flipped(), distortion=(k1, k2, p1, -p2, k3))


class _Radial(Lens):
    """A model in which the radius on the plane depends only on the angle from the axis."""

    @abstractmethod
    def _sample_curve(self) -> tuple[Tensor, Tensor]:
        """Angles in radians, and their radii."""

    @cached_property
    def _curve(self) -> tuple[Tensor, Tensor]:
        angles, radii = self._sample_curve()
        end = 1 + max(1, min(_until_fold(angles.diff()), _until_fold(radii.diff())))
        return angles[:end], radii[:end]

    def _to_plane(self, x: Tensor, y: Tensor, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        angles, radii = self._curve
        sine = x.hypot(y).clamp(min=1e-12)
        angle = sine.atan2(z)
        gain = _interpolate(angle, angles, radii) / sine
        return x * gain, y * gain, angle < float(angles[-1]) - 1e-6

    def _from_plane(self, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        angles, radii = self._curve
        angle = _interpolate(u.hypot(v), radii, angles)[..., None]
        sideways = F.normalize(torch.stack([u, v], dim=-1), dim=-1)
        rays = torch.cat([sideways * angle.sin(), angle.cos()], dim=-1)
        return rays, angle[..., 0] < float(angles[-1]) - 1e-6


@dataclass(frozen=True, kw_only=True)
class KannalaBrandt(_Radial):
    """The model of `cv2.fisheye`, also past 90 degrees. Without distortion, it is equidistant."""

    distortion: tuple[float, ...] = (0.0,) * 4  # k1 to k4

    def _sample_curve(self) -> tuple[Tensor, Tensor]:
        angles = _samples(math.pi)
        return angles, angles * _polynomial((1, *self.distortion), angles**2)


@dataclass(frozen=True, kw_only=True)
class Scaramuzza(_Radial):
    """OCamCalib's model: the point at radius r looks along (r, -polynomial(r))."""

    polynomial: tuple[float, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.polynomial or self.polynomial[0] >= 0:
            raise ValueError("the polynomial should start with a negative number")

    def _sample_curve(self) -> tuple[Tensor, Tensor]:
        radii = _samples(-20 * self.polynomial[0])
        return radii.atan2(-_polynomial(self.polynomial, radii)), radii
