"""Cameras map rays to pixels and back.

Pixel i spans [i, i+1). A camera's own frame is OpenCV's: x right, y down, z forward. Its `Mount`
turns that into the level frame, in which all longitudes, latitudes and spherical boxes are given.
"""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import torch
from torch import Tensor

from ..errors import InputError
from .rotations import rotate, rotation_matrix

if TYPE_CHECKING:
    from .panoramas import LonLatGrid

_BAND_PIXELS = 2**16
_DETAIL_PROBES = 48  # each way across the image


@dataclass(frozen=True)
class Mount:
    """How a camera stands over flat ground.

    The level frame has the camera at its origin, y straight down, and z at azimuth 0. A camera
    with pitch -90 looks straight down, and has azimuth 0 at the top of its image.

    Attributes:
        height: metres above the ground, if known.
        pitch: degrees of the optical axis above the horizon.
        roll: degrees clockwise about that axis.
        yaw: degrees to the right of azimuth 0.
        mirrored: whether the image shows the world with left and right swapped.
    """

    height: float | None = None
    pitch: float = 0.0
    roll: float = 0.0
    yaw: float = 0.0
    mirrored: bool = False

    @property
    def is_level(self) -> bool:
        """Whether the camera's own frame is the level frame."""
        return not (self.pitch or self.roll or self.yaw or self.mirrored)

    @functools.cached_property
    def to_level(self) -> Tensor:
        """The [3, 3] float64 matrix from the camera's frame to the level frame."""
        angles = torch.tensor([self.yaw, self.pitch, self.roll], dtype=torch.float64, device="cpu")
        matrix = rotation_matrix(*angles)
        return matrix * matrix.new_tensor([-1 if self.mirrored else 1, 1, 1])

    def rays_to_level(self, rays: Tensor) -> Tensor:
        """Turn [..., 3] `rays` from the camera's frame into the level frame."""
        return rays if self.is_level else rotate(self.to_level.to(rays), rays)

    def rays_from_level(self, rays: Tensor) -> Tensor:
        """Turn [..., 3] `rays` from the level frame into the camera's frame."""
        return rays if self.is_level else rotate(self.to_level.T.to(rays), rays)


@dataclass(frozen=True)
class Camera(ABC):
    """A central camera, for images of `width` by `height` pixels.

    Attributes:
        mount: how it stands.
        guessed: whether its field of view is only assumed. It is then good enough to find objects
            by, and results give no angles or metres.
    """

    width: int
    height: int
    mount: Mount = field(default=Mount(), kw_only=True)
    guessed: bool = field(default=False, kw_only=True, repr=False)  # journals store the repr's hash

    @property
    def wraps(self) -> bool:
        """Whether the image's side edges meet."""
        return False

    @abstractmethod
    def project(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """Map [..., 3] `points` in the camera's frame to [..., 2] pixels, and [...] "is seen"."""

    @abstractmethod
    def unproject(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Map [..., 2] `pixels` to [..., 3] unit rays in the camera's frame, and [...] "valid"."""

    @abstractmethod
    def resized(self, width: int, height: int) -> Self:
        """The camera of the image scaled to `width` by `height` pixels."""

    def for_image(self, width: int, height: int, name: str = "The image") -> Self:
        """The camera of an image of `width` by `height` pixels.

        Raises:
            InputError: if this camera cannot have taken it. The message calls the image `name`.
        """
        return self.resized(width, height)

    def flipped(self) -> Self:
        """The camera of the image flipped left to right, in which every azimuth is negated."""
        return replace(self, mount=replace(self.mount, roll=-self.mount.roll, yaw=-self.mount.yaw))

    def for_turned_image(self, size: tuple[int, int], orientation: int, name: str) -> Self:
        """As `for_image`, for one that has been turned to be shown.

        A lens is calibrated on the stored pixels, so it turns with them. A panorama's camera is
        that of the picture as it is shown.

        Args:
            size: the turned image's width and height.
            orientation: EXIF's number for that turn.
            name: what an error calls the image.
        """
        return self.for_image(*size, name)

    @property
    def summary(self) -> str:
        """What it is in a few words, for a message."""
        mount, kind = self.mount, f"a {type(self).__name__} lens"
        if grid := self.grid:
            (_, span), (south, north) = grid.west_and_span, grid.latitude
            kind = f"a {span:.0f}-degree panorama of latitudes {south:.0f} to {north:.0f}"
            kind += "" if grid.has_even_rows else ", cylindrical"
        facts = [
            f"{key} {getattr(mount, key):g}"
            for key in ("pitch", "roll", "yaw")
            if getattr(mount, key)
        ]
        facts += ["mirrored"] if mount.mirrored else []
        facts += [f"{mount.height:g} m high"] if mount.height else []
        return ", ".join([kind, *facts])

    @property
    def grid(self) -> "LonLatGrid | None":
        """This camera, if its columns are longitudes and its rows latitudes. None for a lens."""
        return None

    @functools.cached_property
    def panorama_width(self) -> int:
        """The width of a 360-degree panorama with as many pixels a degree as this camera has."""
        shares = (torch.arange(_DETAIL_PROBES, dtype=torch.float64) + 0.5) / _DETAIL_PROBES
        pixels = torch.cartesian_prod(shares * self.width, shares * self.height)
        neighbours = pixels + pixels.new_tensor([[[0, 0]], [[1, 0]], [[0, 1]]])
        (here, right, below), valid = self.unproject(neighbours)
        steradians = torch.linalg.cross(right - here, below - here).norm(dim=1)[valid.all(dim=0)]
        if not len(steradians):
            raise InputError("The camera sees nothing. Check its centre and field of view.")
        return round(2 * math.pi / math.sqrt(steradians.median()))

    @property
    def height_above_ground(self) -> float:
        """The mount's height in metres, or an `InputError` if it is not known."""
        if self.mount.height is None:
            raise InputError(
                "The camera has no height, which positions on the ground need. "
                "Give `height` in metres under `mount` in the camera file."
            )
        return self.mount.height

    def project_level(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """As `project`, for [..., 3] `points` in the level frame."""
        return self.project(self.mount.rays_from_level(points))

    def unproject_level(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """As `unproject` of [..., 2] `pixels`, with the rays in the level frame."""
        rays, valid = self.unproject(pixels)
        return self.mount.rays_to_level(rays), valid

    def offsets(self, start: Tensor, end: Tensor) -> Tensor:
        """`end - start` for [..., 2] pixels, by the shorter way round if the image wraps."""
        offsets = end - start
        if self.wraps:
            offsets[..., 0] -= (offsets[..., 0] / self.width).round() * self.width
        return offsets

    def unwrapped(self, curves: Tensor) -> Tensor:
        """The [N, P, 2] pixels of `curves`, with no jump where they cross a seam."""
        if not self.wraps:
            return curves
        steps = self.offsets(torch.cat([curves[:, :1], curves[:, :-1]], dim=1), curves)
        return curves[:, :1] + steps.cumsum(dim=1)

    def pixel_centres(self, rows: slice = slice(None)) -> Tensor:
        """The [rows, width, 2] centres of the pixels in those `rows`."""
        x, y = torch.arange(self.width) + 0.5, torch.arange(self.height)[rows] + 0.5
        return torch.stack(torch.meshgrid(x, y, indexing="xy"), dim=-1)

    def pixel_bands(self) -> Iterator[tuple[slice, Tensor]]:
        """A few rows at a time and their `pixel_centres`, so that work takes little memory."""
        step = max(1, _BAND_PIXELS // self.width)
        for top in range(0, self.height, step):
            rows = slice(top, top + step)
            yield rows, self.pixel_centres(rows)

    def pixel_rays(self) -> tuple[Tensor, Tensor]:
        """`unproject` of every pixel's centre: [height, width, 3] and [height, width]."""
        rays, valid = zip(*(self.unproject(band) for _, band in self.pixel_bands()), strict=True)
        return torch.cat(rays), torch.cat(valid)
