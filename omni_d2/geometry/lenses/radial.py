"""Lenses in which the radius on the plane depends only on the angle from the axis."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from .base import Lens
from .curves import count_before_fold, interpolate, polynomial_at, samples


class _Radial(Lens):
    """One table of angles and radii serves both directions."""

    @abstractmethod
    def _sample_curve(self) -> tuple[Tensor, Tensor]:
        """Angles in radians, and their radii."""

    @cached_property
    def _curve(self) -> tuple[Tensor, Tensor]:
        angles, radii = self._sample_curve()
        steps = min(count_before_fold(angles.diff()), count_before_fold(radii.diff()))
        end = 1 + max(1, steps)
        return angles[:end], radii[:end]

    def _to_plane(self, x: Tensor, y: Tensor, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        angles, radii = self._curve
        sine = x.hypot(y).clamp(min=1e-12)
        angle = sine.atan2(z)
        gain = interpolate(angle, angles, radii) / sine
        return x * gain, y * gain, angle < float(angles[-1]) - 1e-6

    def _from_plane(self, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        angles, radii = self._curve
        angle = interpolate(u.hypot(v), radii, angles)[..., None]
        sideways = F.normalize(torch.stack([u, v], dim=-1), dim=-1)
        rays = torch.cat([sideways * angle.sin(), angle.cos()], dim=-1)
        return rays, angle[..., 0] < float(angles[-1]) - 1e-6


@dataclass(frozen=True, kw_only=True)
class KannalaBrandt(_Radial):
    """The model of `cv2.fisheye`, also past 90 degrees. See `Lens` for the other attributes.

    Attributes:
        distortion: k1 to k4. A ray t radians from the axis lands at the radius
            t + k1 t^3 + k2 t^5 + k3 t^7 + k4 t^9. With zeros, the lens is equidistant.
    """

    distortion: tuple[float, ...] = (0.0,) * 4

    def _sample_curve(self) -> tuple[Tensor, Tensor]:
        angles = samples(math.pi)
        return angles, angles * polynomial_at((1, *self.distortion), angles**2)


@dataclass(frozen=True, kw_only=True)
class RadialPolynomial(_Radial):
    """WoodScape's model. See `Lens` for the other attributes.

    Attributes:
        polynomial: k1, k2 and so on. A ray t radians from the axis lands at the radius
            k1 t + k2 t^2 + ...
    """

    polynomial: tuple[float, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.polynomial or self.polynomial[0] <= 0:
            raise ValueError("the polynomial should start with a positive number")

    def _sample_curve(self) -> tuple[Tensor, Tensor]:
        angles = samples(math.pi)
        return angles, angles * polynomial_at(self.polynomial, angles)


@dataclass(frozen=True, kw_only=True)
class Scaramuzza(_Radial):
    """OCamCalib's model. See `Lens` for the other attributes.

    Attributes:
        polynomial: from the lowest power up. The point at radius r looks along
            (r, -polynomial(r)), sideways and forwards.
    """

    polynomial: tuple[float, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.polynomial or self.polynomial[0] >= 0:
            raise ValueError("the polynomial should start with a negative number")

    def _sample_curve(self) -> tuple[Tensor, Tensor]:
        radii = samples(-20 * self.polynomial[0])
        return radii.atan2(-polynomial_at(self.polynomial, radii)), radii
