"""Finds the image circle of a fisheye or a mirror in a small grey picture.

Pictures are float32 [rows, columns], from 0 to 255. Pixel i spans [i, i+1).
"""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..views.resampling import sample

_BRIGHTEST_SURROUND = 80  # grey levels
_LEAST_CONTRAST = 10  # grey levels between the surround and what counts as lit
_GLARE = 0.4  # of the picture's brightness, which a lens's barrel may reflect
_SMALLEST_RADIUS = 0.3  # of the picture's shorter side
_TOLERANCE = 0.012  # of the radius, by which a point of the rim may miss the circle
_TRIALS = 96  # circles through three points of the outline; a third as many are centred
_FEWEST_POINTS, _MOST_POINTS = 20, 400  # of a rim
_SMALLEST_REGION = 0.03  # of the picture's area
_FARTHEST_CENTRE = 0.2  # from the middle, as a share of the picture's width and of its height
_USUAL_OFFSET, _WEIGHT_ASIDE = 0.12, 0.3  # in radii; and the weight of a circle far beyond that
_PULL_TO_MIDDLE = 0.3  # in least squares, where each point of the rim has a weight of 1
_AROUND_RIM = np.array([0.94, 0.97, 1.02, 1.05, 1.1, 1.17, 1.25, 1.35])  # two inside, in radii
_BLIND_RADII = 0.02 * 1.15 ** np.arange(24)  # of a mirror's blind centre, up to half of its own
# A mirror is looked for in a copy with this shorter side. The other lengths are its pixels.
_MIRROR_SIDE = 200
_MIRROR_LEAST_RADIUS, _MIRROR_OFFSET = 65, 20
_MIRROR_FEWEST_POINTS = 200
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
        circle: in the picture's pixels.
        in_frame: the share of the circle that lies in the picture.
        edge: the share of that part along which the picture steps down to the surround.
        dark: the share of the picture outside the circle that is as dark as the surround.
    """

    circle: Circle
    in_frame: float
    edge: float
    dark: float

    @property
    def seen(self) -> float:
        """The share of the whole circle that shows as an edge."""
        return self.in_frame * self.edge


def rim_of(picture: np.ndarray, circle: Circle) -> Rim:
    """Measure whether `picture` ends at `circle`, with a dark surround."""
    thresholds = _lit_thresholds(picture)
    rings = circle.rings(picture, _AROUND_RIM)
    in_frame = np.isfinite(rings[:3]).all(axis=0)
    if not thresholds or not in_frame.any():
        return Rim(circle, 0, 0, 0)
    inside, outside = rings[:2, in_frame].max(axis=0), rings[2, in_frame]
    steps_down = (outside < thresholds[-1]) & (inside > outside + _LEAST_CONTRAST)
    is_dark = rings[2:][np.isfinite(rings[2:])] < thresholds[-1]
    return Rim(circle, *(float(each.mean()) for each in (in_frame, steps_down, is_dark)))


def find_rim(picture: np.ndarray) -> Rim | None:
    """The circle that best bounds what is lit in `picture`, if its corners are dark.

    Dark things at the rim, and text or glare in the surround, do not move it.
    """
    circles = (_bounding_circle(picture, each) for each in _lit_thresholds(picture))
    rims = [rim_of(picture, circle) for circle in circles if circle]

    def merit(rim: Rim) -> float:
        x, y, radius = rim.circle
        return rim.seen * rim.edge**4 * rim.dark**2 * _centredness(complex(x, y), radius, picture)

    return max(rims, key=merit, default=None)


def _centredness(centres: Any, radii: Any, picture: np.ndarray) -> Any:
    """A weight, by which a few arcs give a circle in the middle before one that lies aside."""
    offsets = np.abs(centres - complex(*picture.shape[::-1]) / 2) / radii
    return 1 / (1 + (offsets / _USUAL_OFFSET) ** 2) + _WEIGHT_ASIDE


def _bounding_circle(picture: np.ndarray, threshold: float) -> Circle | None:
    points = _outline(picture > threshold)
    if len(points) < _FEWEST_POINTS:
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
    support = (np.abs(misses) < 1).sum(axis=1) * _centredness(centres, radii, picture)
    # Points may lie inside the circle, behind dark things, but nothing is lit well outside it.
    best = (support - 2 * (misses > 3).sum(axis=1)).argmax()
    return _on_steepest(picture, _refined(points, centres[best], radii[best], middle), middle)


def _on_steepest(picture: np.ndarray, circle: Circle, middle: complex) -> Circle:
    """The circle nearby on which `picture` falls most steeply, which no threshold biases."""
    shares = np.linspace(0.96, 1.04, 17)
    rings = circle.rings(picture, shares)
    falls = np.nan_to_num(rings[:-2] - rings[2:])
    falls = (falls + np.roll(falls, 1, axis=1) + np.roll(falls, -1, axis=1)) / 3
    is_rim = (falls.max(axis=0) > _LEAST_CONTRAST / 2) & np.isfinite(rings[10])
    if is_rim.sum() < _FEWEST_POINTS:
        return circle
    weights = falls[:, is_rim].clip(min=0) ** 4
    radii = circle.radius * (shares[1:-1] @ weights) / weights.sum(axis=0)
    centre = complex(circle.x, circle.y)
    return _refined(centre + radii * _DIRECTIONS[is_rim], centre, circle.radius, middle)


def dark_corners(picture: np.ndarray) -> int:
    """How many corners of `picture` are dark enough to be a circle's surround."""
    corners = _corners(picture)
    return int((corners[:, corners.shape[1] // 2] <= _BRIGHTEST_SURROUND).sum())


def _corners(picture: np.ndarray) -> np.ndarray:
    """[4, N]: the grey levels in each corner, in rising order."""
    side = max(2, min(picture.shape) // 40)
    ends = np.r_[:side, -side:0]
    patches = picture[np.ix_(ends, ends)].reshape(2, side, 2, side).swapaxes(1, 2)
    return np.sort(patches.reshape(4, -1), axis=1)


def _lit_thresholds(picture: np.ndarray) -> list[float]:
    """Grey levels just above the surround's noise, and above its glare. Empty if it is lit."""
    corners = _corners(picture)
    levels = corners[:, corners.shape[1] // 2]
    level = float(np.sort(levels)[2])
    if level > _BRIGHTEST_SURROUND:
        return []
    noise = float(np.median(levels - corners[:, corners.shape[1] // 4]))
    faint = level + max(_LEAST_CONTRAST, 5 * noise)
    height, width = picture.shape
    middle = picture[height // 4 : -height // 4, width // 4 : -width // 4].mean()
    return [faint, max(faint, level + _GLARE * float(middle - level))]


def _outline(lit: np.ndarray) -> np.ndarray:
    """[N] complex points around the large `lit` regions, but for those on the picture's border."""
    solid = cv2.morphologyEx(lit.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    contours, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    large = [each[:, 0] for each in contours if cv2.contourArea(each) > _SMALLEST_REGION * lit.size]
    points = np.concatenate([np.empty((0, 2)), *large])
    points = points[((points > 0) & (points < np.subtract(lit.shape[::-1], 1))).all(axis=1)]
    return (points[:: 1 + len(points) // _MOST_POINTS] + 0.5) @ np.array([1, 1j])


def _circumcentres(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    b, c = b - a, c - a
    return a + (np.abs(c) ** 2 * b - np.abs(b) ** 2 * c) / (2j * (b * c.conj()).imag + 1e-9)


def _is_plausible(centres: np.ndarray, radii: np.ndarray, picture: np.ndarray) -> np.ndarray:
    height, width = picture.shape
    offsets = centres - complex(width, height) / 2
    is_central = np.abs(offsets.real) < _FARTHEST_CENTRE * width
    is_central &= np.abs(offsets.imag) < _FARTHEST_CENTRE * height
    return is_central & (radii > _SMALLEST_RADIUS * min(width, height))


def _refined(points: np.ndarray, centre: complex, radius: float, middle: complex) -> Circle:
    """Least squares on the `points` near a circle. What short arcs leave open stays centred."""
    for _ in range(4):
        offsets = points - centre
        offsets = offsets[np.abs(np.abs(offsets) / radius - 1) < 1.5 * _TOLERANCE]
        normals = offsets / np.abs(offsets)
        design = np.column_stack([normals.real, normals.imag, np.ones(len(normals))])
        design = np.vstack([design, _PULL_TO_MIDDLE * np.eye(2, 3)])
        to_middle = _PULL_TO_MIDDLE * (middle - centre)
        wanted = np.r_[np.abs(offsets) - radius, to_middle.real, to_middle.imag]
        x, y, growth = np.linalg.lstsq(design, wanted, rcond=None)[0]
        centre, radius = centre + complex(x, y), radius + growth
    return Circle(float(centre.real), float(centre.imag), float(radius))


def mirror_circle(picture: np.ndarray) -> Circle | None:
    """The rim of a mirror that is seen against any background, found around its blind centre."""
    scale = _MIRROR_SIDE / min(picture.shape)
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    if not _has_dark_patch(small):
        return None
    smooth = cv2.GaussianBlur(small, (0, 0), 1)
    dx, dy = (cv2.Sobel(smooth, cv2.CV_32F, *order).astype(np.int16) for order in ((1, 0), (0, 1)))
    rows, columns = np.nonzero(cv2.Canny(dx, dy, 5, 10, L2gradient=True))
    middle = complex(*small.shape[::-1]) / 2
    points = columns + 1j * rows + (0.5 + 0.5j)
    normals = np.exp(1j * np.arctan2(dy[rows, columns], dx[rows, columns], dtype=float))
    outward = (points - middle) * normals.conj()
    is_rim = np.abs(outward.real) > _MIRROR_LEAST_RADIUS
    is_rim &= np.abs(outward.imag) < 1.25 * _MIRROR_OFFSET  # its normal passes near the middle
    points, normals = points[is_rim], normals[is_rim]
    if len(points) < _MIRROR_FEWEST_POINTS:
        return None
    centre, radius = _most_voted_circle(points, normals, middle)
    return _refined(points, centre, radius, middle).scaled(1 / scale)


def _most_voted_circle(
    points: np.ndarray, normals: np.ndarray, middle: complex
) -> tuple[complex, float]:
    """Hough's transform: each of the [N] `points` votes for the centres that lie on its normal."""
    steps = np.arange(-_MIRROR_OFFSET, _MIRROR_OFFSET + 1, 2.0)
    centres = (middle + steps + 1j * steps[:, None]).ravel()
    turned = (points - centres[:, None]).astype(np.complex64) * normals.conj().astype(np.complex64)
    which, point = np.nonzero(np.abs(turned.imag) < 0.1 * np.abs(turned.real))
    radii = np.abs(turned[which, point]).astype(int).clip(max=_MIRROR_SIDE - 1)
    counts = np.bincount(which * _MIRROR_SIDE + radii, minlength=_MIRROR_SIDE * len(centres))
    votes = counts.reshape(len(centres), _MIRROR_SIDE)
    votes = votes[:, :-2] + votes[:, 1:-1] + votes[:, 2:]  # for three radii together
    best, radius = np.unravel_index(votes.argmax(), votes.shape)
    return centres[best], float(radius + 1.5)


def _has_dark_patch(picture: np.ndarray) -> bool:
    """Whether anything near the middle could be a blind centre. It spares most photos a search."""
    row, column = len(picture) // 2, picture.shape[1] // 2
    middle, patch = picture[row - 22 : row + 22, column - 22 : column + 22], np.ones((7, 7))
    highest, lowest = cv2.dilate(middle, patch), cv2.erode(middle, patch)
    darkest = min(_BRIGHTEST_SURROUND, picture.mean())
    return bool(((highest < darkest) & (highest - lowest < _LEAST_CONTRAST)).any())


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
    rings = np.nan_to_num(circle.rings(picture, _BLIND_RADII))
    level = np.median(rings[0])
    if level > min(_BRIGHTEST_SURROUND, 0.8 * np.median(rings[-3:])):
        return 0.0
    is_lit = np.abs(rings - level) > _LEAST_CONTRAST / 2
    is_blind = ~np.logical_or.accumulate(is_lit)
    return float((is_blind[:-3] & is_lit[3:]).mean(axis=1).max())
