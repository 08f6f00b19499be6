"""The extended unified and double sphere models, which have closed inverses.

Both end in one projection, which divides (x, y) by `alpha * length + (1 - alpha) * z`.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from .base import Lens


@dataclass(frozen=True, kw_only=True)
class _Blended(Lens):
    alpha: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.alpha <= 1:
            raise ValueError(f"alpha should be 0 to 1, not {self.alpha}")

    def _blend(self, length: Tensor, z: Tensor) -> tuple[Tensor, Tensor]:
        """The divisor, and whether the point lies before the fold."""
        smaller, larger = sorted((self.alpha, 1 - self.alpha))
        return self.alpha * length + (1 - self.alpha) * z, z > -smaller / larger * length

    def _depth(self, squared: Tensor) -> tuple[Tensor, Tensor]:
        """The z at which a point of that squared radius has a divisor of 1, and if there is one."""
        discriminant = 1 - (2 * self.alpha - 1) * squared
        z = (1 - self.alpha**2 * squared) / (self.alpha * discriminant.sqrt() + 1 - self.alpha)
        return z, discriminant > 0


@dataclass(frozen=True, kw_only=True)
class ExtendedUnified(_Blended):
    """The model of Khomutenko et al., Kalibr's `eucm`. See `Lens` for the other attributes.

    Attributes:
        alpha: from 0, a pinhole camera, to 1.
        beta: positive. It stretches the unified model's sphere, for which it is 1, to an ellipsoid.
    """

    beta: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.beta <= 0:
            raise ValueError(f"beta should be positive, not {self.beta}")

    def _to_plane(self, x: Tensor, y: Tensor, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        divisor, seen = self._blend((self.beta * (x * x + y * y) + z * z).sqrt(), z)
        return x / divisor, y / divisor, seen

    def _from_plane(self, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        z, valid = self._depth(self.beta * (u * u + v * v))
        return F.normalize(torch.stack([u, v, z], dim=-1), dim=-1), valid


@dataclass(frozen=True, kw_only=True)
class DoubleSphere(_Blended):
    """The model of Usenko et al., Kalibr's `ds`. See `Lens` for the other attributes.

    Attributes:
        alpha: from 0 to 1.
        xi: above -1. How far the second sphere's centre lies behind that of the first.
    """

    xi: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.xi <= -1:
            raise ValueError(f"xi should be above -1, not {self.xi}")

    def _to_plane(self, x: Tensor, y: Tensor, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        shifted = z + self.xi
        divisor, seen = self._blend((x * x + y * y + shifted * shifted).sqrt(), shifted)
        if self.xi > 1:  # the second centre is outside the first sphere, and sees one side of it
            seen = seen & (z > -1 / self.xi)
        return x / divisor, y / divisor, seen

    def _from_plane(self, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        squared = u * u + v * v
        z, valid = self._depth(squared)
        discriminant = z * z + (1 - self.xi**2) * squared
        reach = (z * self.xi + discriminant.sqrt()) / (z * z + squared)  # to the first sphere
        rays = torch.stack([reach * u, reach * v, reach * z - self.xi], dim=-1)
        return rays, valid & (discriminant > 0) & (reach > 0)
