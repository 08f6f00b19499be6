"""What all lens models share: the map from their plane to pixels, and the image's size."""

import logging
import math
from abc import abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from ...conventions import ORIENTATIONS, turned_size, wrap_degrees
from ...errors import InputError
from ..camera import Camera

logger = logging.getLogger(__name__)

# How far, as a share of each side, a lens of unknown size may be from the image's middle. The
# closest common sizes, such as 1920 and 2048 or 960 and 1024, move the middle twice as far.
_OFF_CENTRE = 0.015
_LARGEST_PARAMETER = 1e15  # its square still fits float32
_ANY_ANGLE = (0.0, 180.0)


@dataclass(frozen=True, kw_only=True)
class Lens(Camera):
    """A camera with an optical axis. Its frame is OpenCV's: x right, y down, z along the axis.

    Attributes:
        width, height: of the image, or both 0 if the calibration does not give them.
        focal: pixels per unit of the model's plane, along x and along y.
        centre: the (x, y) pixel of the optical axis. Pixel i spans [i, i+1).
        skew: pixels along x per unit of y, and along y per unit of x.
        view: the picture lies between these two angles from the axis, in degrees.
    """

    focal: tuple[float, ...]
    centre: tuple[float, ...]
    skew: tuple[float, ...] = (0.0, 0.0)
    view: tuple[float, ...] = _ANY_ANGLE

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            values = value if isinstance(value, tuple) else (value,)
            if any(isinstance(each, float) and abs(each) > _LARGEST_PARAMETER for each in values):
                raise ValueError(f"the {field.name} {value} is too large for any lens")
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
        """Find where points appear in the image.

        Args:
            points: [..., 3], in the camera's frame and any unit.

        Returns:
            [..., 2] pixels as (x, y), and [...] bools that say whether the camera sees each point.
            The pixel of an unseen point is finite, and has no meaning past the fold.
        """
        x, y, z = points.unbind(-1)
        scale = (x * x + y * y + z * z).rsqrt()
        z = z * scale
        u, v, seen = self._to_plane(x * scale, y * scale, z)
        column = self.focal[0] * u + self.skew[0] * v + self.centre[0]
        row = self.skew[1] * u + self.focal[1] * v + self.centre[1]
        pixels = torch.stack([column, row], dim=-1).nan_to_num(0, 0, 0)
        return pixels, self._in_picture(seen, column, row, z)

    def unproject(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Find the direction in which each pixel looks.

        Args:
            pixels: [..., 2], as (x, y).

        Returns:
            [..., 3] unit rays in the camera's frame, and [...] bools that say whether each pixel
            has one. A pixel without a ray gets the optical axis.
        """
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
        """The lens of the image scaled to `width` x `height` pixels, evenly or not."""
        if not self.width:
            raise InputError("The calibration gives no image size. Add `size` to a camera file.")
        x, y = width / self.width, height / self.height
        focal, centre, skew = ((x * a, y * b) for a, b in (self.focal, self.centre, self.skew))
        return replace(self, width=width, height=height, focal=focal, centre=centre, skew=skew)

    def for_image(self, width: int, height: int, name: str = "The image") -> Self:
        """The lens of an image, which must be the calibrated one, or that scaled evenly.

        A lens of unknown size cannot be scaled. It takes only an image that has the lens's centre
        in its middle, and logs that it does.

        Args:
            width, height: of the image, in pixels.
            name: what messages call the image.

        Raises:
            InputError: if the lens may not have taken that image.
        """
        if not self.width:
            return self._with_assumed_size(width, height, name)
        if abs(width * self.height - height * self.width) > max(self.width, self.height):
            raise InputError(
                f"{name} is {width}x{height}, and does not fit the calibration, which is for "
                f"{self.width}x{self.height} or that size scaled evenly."
            )
        return self.resized(width, height)

    def for_turned_image(self, size: tuple[int, int], orientation: int, name: str) -> Self:
        """The lens of an image that EXIF's `orientation` has turned to that (width, height).

        Each pixel keeps the direction that it had as it was stored. Only a calibration that cannot
        be of the stored pixels, by its size, is taken for one of the turned image.
        """
        try:
            lens = self.for_image(*turned_size(size, orientation), name)
        except InputError:
            return self.for_image(*size, name)
        turn = ORIENTATIONS[orientation]
        if turn.transposes:
            lens = lens.transposed()
        if turn.flips_x:
            lens = lens._mirrored()
        return lens.transposed()._mirrored().transposed() if turn.flips_y else lens

    def _mirrored(self) -> Self:
        """As `flipped`, but each pixel keeps its direction in the level frame."""
        return replace(self.flipped(), mount=replace(self.mount, mirrored=not self.mount.mirrored))

    def transposed(self) -> Self:
        """The lens of the image with x and y swapped. Each pixel keeps its level direction."""
        roll = wrap_degrees(self.mount.roll + (90 if self.mount.mirrored else -90))
        return replace(
            self,
            width=self.height,
            height=self.width,
            focal=self.focal[::-1],
            centre=self.centre[::-1],
            skew=self.skew[::-1],
            mount=replace(self.mount, roll=roll, mirrored=not self.mount.mirrored),
        )

    def _with_assumed_size(self, width: int, height: int, name: str) -> Self:
        x, y = self.centre
        if max(abs(x / width - 0.5), abs(y / height - 0.5)) > _OFF_CENTRE:
            raise InputError(
                f"{name} is {width}x{height}, and may not fit the calibration, which gives no "
                f"image size and has its centre at ({x:.0f}, {y:.0f}). Give the size at which the "
                "camera was calibrated in a camera file, as `size: [WIDTH, HEIGHT]`."
            )
        if (width, height) not in self._reported_sizes:
            self._reported_sizes.add((width, height))
            logger.warning(
                f"The calibration gives no image size. By its centre, it is for {width}x{height}. "
                "`size` in a camera file states it."
            )
        return replace(self, width=width, height=height)

    @cached_property
    def _reported_sizes(self) -> set[tuple[int, int]]:
        return set()

    def flipped(self) -> Self:
        """The lens of the image flipped left to right, in which every azimuth is negated."""
        centre, skew = (self.width - self.centre[0], self.centre[1]), (-self.skew[0], -self.skew[1])
        return replace(super().flipped(), centre=centre, skew=skew)
