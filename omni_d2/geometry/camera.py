"""Cameras map rays to pixels and back.

Pixel i spans [i, i+1). A camera's own frame is OpenCV's: x right, y down, z forward. Its `Mount`
turns that into the level frame, in which all longitudes, latitudes and spherical boxes are given.
"""

import functools
import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import torch
from torch import Tensor

from ..conventions import (
    CYLINDRICAL,
    FULL_CIRCLE,
    FULL_SPHERE,
    UNPLACED_ADVICE,
    Coverage,
    coverage_of,
    wrap_degrees,
)
from ..errors import InputError
from .rotations import lonlat_to_rays, rays_to_lonlat, rotate, rotation_matrix

_BAND_PIXELS = 2**16
_DETAIL_PROBES = 48  # each way across the image
_STEEPEST = 89.9  # the degrees of latitude up to which a cylinder's rows go on

logger = logging.getLogger(__name__)
_reported_notes: set[str] = set()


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
    """A central camera, for images of `width` by `height` pixels."""

    width: int
    height: int
    mount: Mount = field(default=Mount(), kw_only=True)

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


def image_camera(
    stated: Camera | None,
    size: tuple[int, int],
    tagged: Coverage | None = None,
    name: str = "The image",
) -> Camera:
    """The camera of one image, or of a video's frame. Each kind of unused tag is logged once.

    A stated lens turns with the image's orientation, and overrides all panorama tags. Otherwise,
    a tagged crop overrides a stated panorama's, and a stated mount's angles a tagged pose.

    Args:
        stated: the camera that a user gave, at any size. Without one, the image is a panorama.
        size: the image's width and height, as it is shown.
        tagged: what the image says of itself.
        name: what messages call the image.

    Raises:
        InputError: if the image does not fit `stated`, or is tagged as what cannot be placed.
    """
    camera, coverage = stated or WHOLE_SPHERE, coverage_of(size, tagged, stated is not None)
    _report(coverage.notes, name)
    if camera.grid is None:
        if coverage.is_cropped or any(coverage.pose):
            _report(["its tagged crop and pose are not used, since its lens is stated"], name)
        return camera.for_turned_image(size, coverage.orientation, name)
    if coverage.fault and camera.wraps and camera.grid.has_even_rows:
        raise InputError(f"{name} cannot be placed: {coverage.fault}. {UNPLACED_ADVICE}")

    mount, (west, east) = _posed(camera.mount, coverage.pose, name), coverage.longitude
    if coverage.projection == CYLINDRICAL:
        return Cylinder(*size, coverage.latitude, (west, east), mount=mount)
    if not coverage.is_cropped:
        return replace(camera.for_image(*size, name), mount=mount)
    if east - west >= 360:
        return Equirectangular(*size, coverage.latitude, mount=mount)
    return PanoramaPart(*size, coverage.latitude, (west, east), mount=mount)


def _posed(mount: Mount, pose: tuple[float, float], name: str) -> Mount:
    if not any(pose):
        return mount
    if mount.pitch or mount.roll:
        _report(["its tagged pose is not used, since its camera's mount has its own"], name)
        return mount
    pitch, roll = pose
    return replace(mount, pitch=pitch, roll=-roll if mount.mirrored else roll)


def _report(notes: Sequence[str], name: str) -> None:
    for note in notes:
        if note not in _reported_notes:
            _reported_notes.add(note)
            logger.warning(f"{name}, and any like it: {note}.")
