"""Lenses with OpenCV's radial and tangential distortion, which has no closed inverse."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor

from .base import Lens
from .curves import count_before_fold, interpolate, polynomial_at, samples

_NEWTON_STEPS = 20
_NEARLY_A_RIGHT_ANGLE = 1.57  # radians


class _Distorted(Lens):
    """A model that projects a ray to (x, y), and then distorts that to (u, v)."""

    @abstractmethod
    def _distort(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """u, v, and the squared radius of (x, y)."""

    @abstractmethod
    def _derivatives(self, x: Tensor, y: Tensor, squared: Tensor) -> tuple[Tensor, ...]:
        """du/dx, du/dy, dv/dx and dv/dy."""

    @abstractmethod
    def _sample_curve(self) -> tuple[Tensor, Tensor]:
        """Radii before and after the radial distortion, as far as no direction folds."""

    @cached_property
    def _curve(self) -> tuple[Tensor, Tensor]:
        return self._sample_curve()

    def _before_fold(self, squared: Tensor) -> Tensor:
        return squared <= float(self._curve[0][-1]) ** 2

    def _undistort(self, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """x, y, their squared radius, and whether they exist. Newton's method finds them."""
        before, after = self._curve
        radius = u.hypot(v).clamp(min=1e-12)
        shrink = interpolate(radius, after, before) / radius
        x, y = u * shrink, v * shrink
        for _ in range(_NEWTON_STEPS):
            reached_u, reached_v, squared = self._distort(x, y)
            error_u, error_v = reached_u - u, reached_v - v
            solved = error_u.hypot(error_v) * self.focal[0] < 1e-6
            inside = self._before_fold(squared)
            if (solved | ~inside).all():
                break
            ux, uy, vx, vy = self._derivatives(x, y, squared)
            rate = torch.where(solved, 0, 1 / (ux * vy - uy * vx))
            x = x - rate * (vy * error_u - uy * error_v)
            y = y - rate * (ux * error_v - vx * error_u)
        return x, y, squared, solved & inside


def _symmetric_derivatives(
    x: Tensor, y: Tensor, gain: Tensor, growth: Tensor, p1: float, p2: float
) -> tuple[Tensor, Tensor, Tensor]:
    """du/dx, du/dy = dv/dx and dv/dy. `growth` is the radial gain's slope over the radius."""
    ux = gain + growth * x * x + 2 * p1 * y + 6 * p2 * x
    vy = gain + growth * y * y + 6 * p1 * y + 2 * p2 * x
    return ux, growth * x * y + 2 * p1 * x + 2 * p2 * y, vy


@dataclass(frozen=True, kw_only=True)
class Unified(_Distorted):
    """Mei's sphere model, as in `cv2.omnidir`. See `Lens` for the other attributes.

    Attributes:
        xi: how far behind the unit sphere's centre the pinhole lies. 0 is a pinhole camera.
        distortion: k1, k2, p1, p2 and k3, as OpenCV has them.
    """

    xi: float
    distortion: tuple[float, ...] = (0.0,) * 5

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.xi <= -1:
            raise ValueError(f"xi should be above -1, not {self.xi}")

    def _distort(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        k1, k2, p1, p2, k3 = self.distortion
        squared = x * x + y * y
        gain = polynomial_at((1, k1, k2, k3), squared) + 2 * p1 * y + 2 * p2 * x
        return x * gain + p2 * squared, y * gain + p1 * squared, squared

    def _derivatives(self, x: Tensor, y: Tensor, squared: Tensor) -> tuple[Tensor, ...]:
        k1, k2, p1, p2, k3 = self.distortion
        gain = polynomial_at((1, k1, k2, k3), squared)
        growth = polynomial_at((2 * k1, 4 * k2, 6 * k3), squared)
        ux, across, vy = _symmetric_derivatives(x, y, gain, growth, p1, p2)
        return ux, across, across, vy

    def _sample_curve(self) -> tuple[Tensor, Tensor]:
        k1, k2, p1, p2, k3 = self.distortion
        radii = samples(_NEARLY_A_RIGHT_ANGLE).tan() / max(1, self.xi)
        slopes = polynomial_at((1, 3 * k1, 5 * k2, 7 * k3), radii**2)
        least_slopes = slopes - 6 * math.hypot(p1, p2) * radii
        radii = radii[: max(2, count_before_fold(least_slopes))]
        return radii, radii * polynomial_at((1, k1, k2, k3), radii**2)

    def _to_plane(self, x: Tensor, y: Tensor, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        depth = z + self.xi
        u, v, squared = self._distort(x / depth, y / depth)
        fold = -1 / self.xi if self.xi > 1 else -self.xi
        return u, v, (z > fold) & self._before_fold(squared)

    def _from_plane(self, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        x, y, squared, valid = self._undistort(u, v)
        discriminant = 1 + (1 - self.xi**2) * squared
        depth = (self.xi + discriminant.sqrt()) / (1 + squared)
        rays = torch.stack([depth * x, depth * y, depth - self.xi], dim=-1)
        return rays, valid & (discriminant > 0)

    def flipped(self) -> Self:
        """The lens of the image flipped left to right, in which p2 changes its sign."""
        k1, k2, p1, p2, k3 = self.distortion
        return replace(super().flipped(), distortion=(k1, k2, p1, -p2, k3))

    def transposed(self) -> Self:
        """The lens of the image with x and y swapped, in which p1 and p2 swap too."""
        k1, k2, p1, p2, k3 = self.distortion
        return replace(super().transposed(), distortion=(k1, k2, p2, p1, k3))


@dataclass(frozen=True, kw_only=True)
class Rational(_Distorted):
    """A pinhole with OpenCV's rational and thin prism terms. See `Lens` for the other attributes.

    Attributes:
        distortion: k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3 and s4, as OpenCV has them.
    """

    distortion: tuple[float, ...] = (0.0,) * 12

    def _gain(self, squared: Tensor) -> tuple[Tensor, Tensor]:
        """The radial gain, and its denominator."""
        k1, k2, _, _, k3, k4, k5, k6 = self.distortion[:8]
        denominator = polynomial_at((1, k4, k5, k6), squared)
        return polynomial_at((1, k1, k2, k3), squared) / denominator, denominator

    def _gain_and_growth(self, squared: Tensor) -> tuple[Tensor, Tensor]:
        k1, k2, _, _, k3, k4, k5, k6 = self.distortion[:8]
        gain, denominator = self._gain(squared)
        above = polynomial_at((2 * k1, 4 * k2, 6 * k3), squared)
        below = polynomial_at((2 * k4, 4 * k5, 6 * k6), squared)
        return gain, (above - gain * below) / denominator

    def _distort(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        (p1, p2), (s1, s2, s3, s4) = self.distortion[2:4], self.distortion[8:]
        squared = x * x + y * y
        gain = self._gain(squared)[0] + 2 * p1 * y + 2 * p2 * x
        u = x * gain + (p2 + s1 + s2 * squared) * squared
        v = y * gain + (p1 + s3 + s4 * squared) * squared
        return u, v, squared

    def _derivatives(self, x: Tensor, y: Tensor, squared: Tensor) -> tuple[Tensor, ...]:
        (p1, p2), (s1, s2, s3, s4) = self.distortion[2:4], self.distortion[8:]
        ux, across, vy = _symmetric_derivatives(x, y, *self._gain_and_growth(squared), p1, p2)
        prism_u, prism_v = 2 * s1 + 4 * s2 * squared, 2 * s3 + 4 * s4 * squared
        return ux + prism_u * x, across + prism_u * y, across + prism_v * x, vy + prism_v * y

    def _sample_curve(self) -> tuple[Tensor, Tensor]:
        (p1, p2), (s1, s2, s3, s4) = self.distortion[2:4], self.distortion[8:]
        radii = samples(_NEARLY_A_RIGHT_ANGLE).tan()
        squared = radii**2
        gain, growth = self._gain_and_growth(squared)
        lopsided = 6 * math.hypot(p1, p2) + 2 * math.hypot(s1, s3)
        lopsided_slopes = (lopsided + 4 * math.hypot(s2, s4) * squared) * radii
        # Per radian, not per radius: this model is fitted to lenses that see nearly 180 degrees.
        least_slopes = (gain + growth * squared - lopsided_slopes) * (1 + squared)
        before_pole = self._gain(squared)[1] > 0
        end = max(2, count_before_fold(least_slopes.where(before_pole, 0)))
        return radii[:end], (radii * gain)[:end]

    def _to_plane(self, x: Tensor, y: Tensor, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        # In float64: the numerator and the denominator often come close to 0 together.
        u, v, squared = self._distort((x / z).double(), (y / z).double())
        return u.to(z.dtype), v.to(z.dtype), (z > 0) & self._before_fold(squared)

    def _from_plane(self, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        x, y, _, valid = self._undistort(u, v)
        return F.normalize(torch.stack([x, y, torch.ones_like(x)], dim=-1), dim=-1), valid

    def flipped(self) -> Self:
        """The lens of the image flipped left to right, in which p2, s1 and s2 change their sign."""
        k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = self.distortion
        distortion = (k1, k2, p1, -p2, k3, k4, k5, k6, -s1, -s2, s3, s4)
        return replace(super().flipped(), distortion=distortion)

    def transposed(self) -> Self:
        """The lens of the image with x and y swapped, in which the p and s terms swap too."""
        k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = self.distortion
        distortion = (k1, k2, p2, p1, k3, k4, k5, k6, s3, s4, s1, s2)
        return replace(super().transposed(), distortion=distortion)
