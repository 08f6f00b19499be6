"""Finds the image circle of a fisheye or a mirror in a small grey picture.

Pictures are float32 [rows, columns], from 0 to 255. Pixel i spans [i, i+1).
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..views.resampling import sample

_BRIGHTEST_SURROUND = 80  # grey levels
_LEAST_CONTRAST = 10  # grey levels between the surround and what counts as lit
_SMALLEST_RADIUS = 0.3  # of the picture's shorter side
_TOLERANCE = 0.012  # of the radius, by which a point of the rim may miss the circle
_TRIALS = 96
_DIRECTIONS = np.exp(1j * np.linspace(0, math.tau, 360, endpoint=False))


class Circle(NamedTuple):
    """A centre and a radius, in pixels."""

    x: float
    y: float
    radius: float

    def scaled(self, factor: float) -> "Circle":
        """The circle in the picture enlarged by `factor`."""
        return Circle(*(factor * each for each in self))

    def rings(self, picture: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """[len(shares), 360]: `picture` at those `shares` of the radius, or NaN outside it.

        Columns are degrees clockwise from the right.
        """
        points = complex(self.x, self.y) + self.radius * np.outer(shares, _DIRECTIONS)
        pixels = points.astype(np.complex64).view(np.float32).reshape(*points.shape, 2)
        inside = (pixels >= 0.5) & (pixels <= np.subtract(picture.shape[::-1], 0.5))
        return np.where(inside.all(axis=-1), sample(picture, pixels, wraps=False), np.nan)


class Rim(NamedTuple):
    """What a picture shows of a circle.

    Attributes:
        in_frame: the share of the circle that lies in the picture.
        edge: the share of that part along which the picture steps down to the surround.
        dark: the share of the picture outside the circle that is as dark as the surround.
    """

    in_frame: float
    edge: float
    dark: float

    @property
    def seen(self) -> float:
        """The share of the whole circle that shows as an edge."""
        return self.in_frame * self.edge


def rim_of(picture: np.ndarray, circle: Circle) -> Rim:
    """Measure whether `picture` ends at `circle`, with a dark surround."""
    threshold = _lit_threshold(picture)
    rings = circle.rings(picture, np.array([0.94, 0.97, 1.02, 1.05, 1.1, 1.17, 1.25, 1.35]))
    in_frame = np.isfinite(rings[:3]).all(axis=0)
    if threshold is None or not in_frame.any():
        return Rim(0, 0, 0)
    inside, outside = rings[:2, in_frame].max(axis=0), rings[2, in_frame]
    steps_down = (outside < threshold) & (inside > outside + _LEAST_CONTRAST)
    beyond = rings[2:][np.isfinite(rings[2:])]
    return Rim(in_frame.mean(), steps_down.mean(), (beyond < threshold).mean())


def lit_circle(picture: np.ndarray) -> Circle | None:
    """The circle that best bounds what is lit in `picture`, if its corners are dark.

    Dark things at the rim, and text in the surround, do not move it. `rim_of` tells if it is real.
    """
    threshold = _lit_threshold(picture)
    if threshold is None:
        return None
    points = _outline(picture > threshold)
    if len(points) < 20:
        return None
    height, width = picture.shape
    middle = complex(width, height) / 2
    triples = points[np.random.default_rng(0).integers(len(points), size=(3, _TRIALS))]
    centres = np.r_[_circumcentres(*triples), np.full(_TRIALS // 3, middle)]
    radii = np.abs(np.r_[triples[0], triples[1, : _TRIALS // 3]] - centres)
    is_usable = _is_plausible(centres, radii, picture)
    if not is_usable.any():
        return None
    centres, radii = centres[is_usable], radii[is_usable]
    misses = (np.abs(points - centres[:, None]) / radii[:, None] - 1) / _TOLERANCE
    best = ((np.abs(misses) < 1).sum(axis=1) - 2 * (misses > 3).sum(axis=1)).argmax()
    return _refined(points, centres[best], radii[best], middle)


def has_dark_corners(picture: np.ndarray) -> bool:
    """Whether at least three corners of `picture` are dark enough to be a circle's surround."""
    return _lit_threshold(picture) is not None


def _lit_threshold(picture: np.ndarray) -> float | None:
    """The grey level from which a pixel is no surround. None unless three corners are dark."""
    side = max(2, min(picture.shape) // 40)
    ends = np.r_[:side, -side:0]
    corners = picture[np.ix_(ends, ends)].reshape(2, side, 2, side).swapaxes(1, 2).reshape(4, -1)
    levels = np.median(corners, axis=1)
    third = np.argsort(levels)[2]
    if levels[third] > _BRIGHTEST_SURROUND:
        return None
    noise = np.median(np.abs(corners - levels[:, None]))
    return float(levels[third] + max(_LEAST_CONTRAST, 5 * noise))


def _outline(lit: np.ndarray) -> np.ndarray:
    """[N] complex points around the large `lit` regions, but for those on the picture's border."""
    solid = cv2.morphologyEx(lit.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    contours, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    large = [each[:, 0] for each in contours if cv2.contourArea(each) > 0.03 * lit.size]
    points = np.concatenate([np.empty((0, 2)), *large])
    points = points[((points > 0) & (points < np.subtract(lit.shape[::-1], 1))).all(axis=1)]
    return (points[:: 1 + len(points) // 400] + 0.5) @ np.array([1, 1j])


def _circumcentres(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    b, c = b - a, c - a
    return a + (np.abs(c) ** 2 * b - np.abs(b) ** 2 * c) / (2j * (b * c.conj()).imag + 1e-9)


def _is_plausible(centres: np.ndarray, radii: np.ndarray, picture: np.ndarray) -> np.ndarray:
    height, width = picture.shape
    offsets = centres - complex(width, height) / 2
    is_central = (np.abs(offsets.real) < 0.2 * width) & (np.abs(offsets.imag) < 0.2 * height)
    return is_central & (radii > _SMALLEST_RADIUS * min(width, height))


def _refined(points: np.ndarray, centre: complex, radius: float, middle: complex) -> Circle:
    """Least squares on the `points` near a circle. What short arcs leave open stays centred."""
    for _ in range(4):
        offsets = points - centre
        offsets = offsets[np.abs(np.abs(offsets) / radius - 1) < 1.5 * _TOLERANCE]
        normals, pull = offsets / np.abs(offsets), 0.3
        design = np.column_stack([normals.real, normals.imag, np.ones(len(normals))])
        design = np.vstack([design, pull * np.eye(2, 3)])
        to_middle = pull * (middle - centre)
        wanted = np.r_[np.abs(offsets) - radius, to_middle.real, to_middle.imag]
        x, y, growth = np.linalg.lstsq(design, wanted, rcond=None)[0]
        centre, radius = centre + complex(x, y), radius + growth
    return Circle(float(centre.real), float(centre.imag), float(radius))


def mirror_circle(picture: np.ndarray) -> Circle | None:
    """The rim of a mirror that is seen against any background, found around its blind centre."""
    scale = 200 / min(picture.shape)
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(small, (0, 0), 1)
    dx, dy = (cv2.Sobel(smooth, cv2.CV_32F, *order).astype(np.int16) for order in ((1, 0), (0, 1)))
    rows, columns = np.nonzero(cv2.Canny(dx, dy, 5, 10, L2gradient=True))
    middle = complex(*small.shape[::-1]) / 2
    points = columns + 1j * rows + (0.5 + 0.5j)
    normals = np.exp(1j * np.arctan2(dy[rows, columns], dx[rows, columns], dtype=float))
    turned = (points - middle) * normals.conj()
    is_rim = (np.abs(turned.real) > 65) & (np.abs(turned.imag) < 25)
    points, normals = points[is_rim], normals[is_rim]
    if len(points) < 200:
        return None
    steps = np.arange(-20, 21, 2.0)
    centres = (middle + steps + 1j * steps[:, None]).ravel()
    turned = (points - centres[:, None]).astype(np.complex64) * normals.conj().astype(np.complex64)
    which, point = np.nonzero(np.abs(turned.imag) < 0.1 * np.abs(turned.real))
    bins = np.abs(turned[which, point]).astype(int).clip(max=199)
    votes = np.bincount(which * 200 + bins, minlength=200 * len(centres)).reshape(-1, 200)
    votes = votes[:, :-2] + votes[:, 1:-1] + votes[:, 2:]
    best, radius = np.unravel_index(votes.argmax(), votes.shape)
    return _refined(points, centres[best], radius + 1.5, middle).scaled(1 / scale)


def edge_share(picture: np.ndarray, circle: Circle) -> float:
    """The share of `circle` that runs along an edge of either sign in `picture`."""
    rings = cv2.blur(np.nan_to_num(circle.rings(picture, np.linspace(0.95, 1.05, 11))), (3, 1))
    radial = np.abs(rings[3:] - rings[:-3])
    on, beside = radial[2:6].max(axis=0), radial[[0, -1]].mean(axis=0)
    along = np.abs(np.roll(rings, 2, axis=1) - rings)[3:8].mean(axis=0)
    return float((on > 2 * np.maximum(along, beside) + 1).mean())


def surround_detail(picture: np.ndarray) -> float:
    """The detail in the corners of `picture`, as a share of that in its middle."""
    cells = cv2.resize(np.abs(cv2.Laplacian(picture, -1)), (6, 6), interpolation=cv2.INTER_AREA)
    return float(np.median(cells[::5, ::5]) / (cells[1:5, 1:5].mean() + 0.1))


def blind_centre(picture: np.ndarray, circle: Circle) -> float:
    """How far a dark, plain disc lies in the middle of `circle`, where a mirror shows its camera.

    Returns:
        The share of the directions in which the picture steps up from it, at the best radius.
    """
    rings = np.nan_to_num(circle.rings(picture, 0.02 * 1.15 ** np.arange(24)))
    level = np.median(rings[0])
    if level > min(_BRIGHTEST_SURROUND, 0.8 * np.median(rings[-3:])):
        return 0.0
    is_lit = np.abs(rings - level) > _LEAST_CONTRAST / 2
    is_blind = ~np.logical_or.accumulate(is_lit)
    return float((is_blind[:-3] & is_lit[3:]).mean(axis=1).max())
