"""The rules that weigh the cues of one picture, and say what kind of camera took it."""

import enum
import functools
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..conventions import WIDEST_SPHERE
from . import cues
from .circles import (
    Circle,
    blind_centre,
    dark_corners,
    edge_share,
    find_rim,
    mirror_circle,
    rim_of,
    surround_detail,
)
from .lines import Lines, measure_lines

GLANCE_PIXELS = 120_000  # in the copy of an image that is measured
ONE_EYE, SIDE_BY_SIDE, OVER_UNDER = (1, 1), (2, 1), (1, 2)

_WRAPS, _MAY_WRAP = 0.3, 0.15  # of `seam_continuity`
_TWINS, _MAY_BE_TWINS = 0.55, 0.15  # of `twin_likeness`
_POLE = 0.45  # of `pole_detail`, under which the rows may be poles
_SAME_SIDES = 8  # of `side_mismatch`, under which the sides may be one blank wall
_LONG_RIM = 0.4  # the share of a circle that shows a lens beyond doubt
# From each such share on, how far two findings of one circle may differ, in radii.
_SAME_CIRCLE = ((0.6, 0.015), (0.25, 0.12), (0, 0.3))
_SPHERE_SHAPES = (1, 16 / 9, 2)  # the aspect ratios in which spheres are stored


class Kind(enum.Enum):
    """The kinds of picture. Each value is what messages call it."""

    SPHERE = "a whole sphere"
    STRIP = "a 360-degree strip"
    PHOTO = "an ordinary photo"
    FISHEYE = "a fisheye"
    MIRROR = "a mirror image"
    DUAL_FISHEYE = "a dual fisheye"
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Finding:
    """What a picture is.

    Attributes:
        kind: of the picture, or of each eye of a stereo pair.
        eyes: how many lie across the picture, and how many down it.
        circles: of its lenses, in the pixels of one eye at full size.
        rim: the share of those circles that can be seen. At 0, only bent lines tell of a lens.
        fov: the degrees across such a lens's circle, if the lines tell.
        doubt: why it is unclear, if it is.
    """

    kind: Kind
    eyes: tuple[int, int] = ONE_EYE
    circles: tuple[Circle, ...] = ()
    rim: float = 0.0
    fov: float | None = None
    doubt: str = ""


class Glance:
    """A small copy of an image, and its cues, each measured when it is first needed.

    Args:
        image: [height, width, 3] uint8 BGR, at any scale.
        size: the width and height of the image at full size.
        expects_panorama: whether only clear evidence is to make it anything else.
        is_photographed: whether its tags give an ordinary lens's focal length.
    """

    def __init__(
        self,
        image: np.ndarray,
        size: tuple[int, int],
        expects_panorama: bool = False,
        is_photographed: bool = False,
    ) -> None:
        self.size, self.aspect = size, size[0] / size[1]
        self.expects_panorama, self.is_photographed = expects_panorama, is_photographed
        self.colours = shrunk(image, GLANCE_PIXELS)
        self.grey = cv2.cvtColor(self.colours, cv2.COLOR_BGR2GRAY).astype(np.float32)
        self.zoom = size[0] / self.grey.shape[1], size[1] / len(self.grey)
        self._eyes: dict[tuple[int, int], Glance] = {}
        # Sharp columns match best, unless a resize has darkened the outermost ones.
        self._columns = [cues.seam_columns(each, len(self.grey)) for each in (image, self.colours)]

    def eye(self, eyes: tuple[int, int]) -> "Glance":
        """The left or upper one of so many `eyes` across and down."""
        if eyes == ONE_EYE:
            return self
        if eyes not in self._eyes:
            size = self.size[0] // eyes[0], self.size[1] // eyes[1]
            self._eyes[eyes] = Glance(first_eye(self.colours, eyes), size, self.expects_panorama)
        return self._eyes[eyes]

    @functools.cached_property
    def is_blank(self) -> bool:
        """Whether it shows too little to tell anything by, as a black frame does."""
        return min(self.grey.shape) < 24 or bool(self.grey.std() < 2)

    @functools.cached_property
    def finding(self) -> Finding:
        """What it is by its own pixels."""
        if self.is_blank:
            return self._by_edges()
        dual = self._dual_fisheye()
        eyes = self._eyes_of_lenses(dual) if dual else self._eyes_by_likeness()
        if eyes == ONE_EYE:
            return dual or self._single_view()
        eye = self.eye(eyes)._single_view()
        # An eye may be squeezed to any shape.
        return replace(eye, kind=Kind.SPHERE if eye.kind is Kind.STRIP else eye.kind, eyes=eyes)

    def allows(self, other: Finding) -> bool:
        """Whether it may be of the camera of the `other` picture, which has its size."""
        own = self.finding
        if self.is_blank:
            return True
        if own.eyes != other.eyes and (own.eyes != ONE_EYE or not self._is_split(other.eyes)):
            return False
        eye = self.eye(other.eyes)
        if other.circles:
            return eye._allows_lens(own, other)
        if own.kind in (other.kind, Kind.UNCLEAR):
            return True
        if other.kind is Kind.PHOTO:
            return own.rim < 0.1 and eye._seam < 1.5 * _WRAPS and eye._bent_share < 0.85
        if own.circles:
            return False
        if other.kind is Kind.STRIP:  # something close to the lenses can break its seam
            return eye._mismatch < 4 * _SAME_SIDES
        return eye._pole_detail < (_POLE if eye._may_wrap else _POLE / 4)

    def _allows_lens(self, own: Finding, other: Finding) -> bool:
        if own.circles:
            rim = min(own.rim, other.rim)
            tolerance = next(share for least, share in _SAME_CIRCLE if rim >= least)
            return len(own.circles) == len(other.circles) and all(
                math.dist(mine, theirs) < tolerance * theirs.radius
                for mine, theirs in zip(own.circles, other.circles, strict=True)
            )
        if self._seam >= 1.5 * _WRAPS:
            return False
        if other.rim < _LONG_RIM:
            bent, others, _ = self._lines
            dark = dark_corners(self.grey)
            return dark >= 3 or others < (3 * bent + 24 if dark == 2 else 2 * bent + 6)
        circles = [each.scaled(1 / self.zoom[0]) for each in other.circles]
        if len(circles) > 1:
            return dark_corners(self.grey) >= 3
        return rim_of(self.grey, circles[0]).dark > 0.9 or edge_share(self.grey, circles[0]) > 0.45

    @functools.cached_property
    def _seam(self) -> float:
        return 0.0 if self.is_blank else max(map(cues.seam_continuity, self._columns))

    @functools.cached_property
    def _mismatch(self) -> float:
        return cues.side_mismatch(self.grey)

    @property
    def _may_wrap(self) -> bool:
        return self._seam >= _MAY_WRAP or self._mismatch < _SAME_SIDES

    @functools.cached_property
    def _pole_detail(self) -> float:
        return 0.0 if self.is_blank else cues.pole_detail(self.grey)

    @functools.cached_property
    def _lines(self) -> Lines:
        return measure_lines(self.grey)

    @property
    def _bent_share(self) -> float:
        return self._lines.bent / (self._lines.bent + self._lines.others + 4)

    def _halves(self, eyes: tuple[int, int]) -> list[np.ndarray]:
        return np.split(self.grey, 2, axis=1 if eyes == SIDE_BY_SIDE else 0)

    def _eyes_by_likeness(self) -> tuple[int, int]:
        likeness = {x: cues.twin_likeness(*self._halves(x)) for x in (SIDE_BY_SIDE, OVER_UNDER)}
        eyes = max(likeness, key=likeness.__getitem__)
        if likeness[eyes] >= _TWINS:
            return eyes
        if likeness[eyes] < _MAY_BE_TWINS or not cues.looks_natural(self.grey):
            return ONE_EYE
        # Near things leave few blocks alike, so another sign must come with those.
        is_two_wide = self.aspect > WIDEST_SPHERE and self._seam < _MAY_WRAP
        return eyes if self._is_split(eyes) or (is_two_wide and eyes == SIDE_BY_SIDE) else ONE_EYE

    def _eyes_of_lenses(self, dual: Finding) -> tuple[int, int]:
        """Whether two fisheyes look the same way. Their rims, which always match, are left out."""
        circles = [each.scaled(1 / self.zoom[0]) for each in dual.circles]
        side = round(1.3 * circles[0].radius)
        insides = (cv2.getRectSubPix(self.grey, (side, side), each[:2]) for each in circles)
        if cues.twin_likeness(*insides) < 2 * _MAY_BE_TWINS:
            return ONE_EYE
        return SIDE_BY_SIDE if self.aspect > 1 else OVER_UNDER

    def _is_split(self, eyes: tuple[int, int]) -> bool:
        return cues.breaks_in_middle(self.grey if eyes == SIDE_BY_SIDE else self.grey.T)

    def _dual_fisheye(self) -> Finding | None:
        if 0.62 < self.aspect < 1.6:
            return None
        eyes = SIDE_BY_SIDE if self.aspect > 1 else OVER_UNDER
        circles, rims = [], []
        for half in self._halves(eyes):
            rim = find_rim(half)
            if not rim or rim.seen < 0.2 or rim.dark < 0.85:
                return None
            circles.append(rim.circle)
            rims.append(rim.seen)
        first, second = circles
        if abs(first.radius / second.radius - 1) > 0.08:
            return None
        rows, columns = half.shape
        second = Circle(
            second.x + columns * (eyes[0] - 1), second.y + rows * (eyes[1] - 1), second.radius
        )
        return self._lens(Kind.DUAL_FISHEYE, [first, second], min(rims))

    def _single_view(self) -> Finding:
        if self.is_blank:
            return self._by_edges()
        rim = find_rim(self.grey)
        if rim and rim.dark > 0.93:
            is_sharp = rim.edge > 0.85 and rim.seen > 0.08 and self._seam < _WRAPS
            if is_sharp or rim.seen > (0.5 if self._seam >= _WRAPS else 0.35):
                has_hole = rim.seen > _LONG_RIM and blind_centre(self.grey, rim.circle) > 0.9
                return self._lens(Kind.MIRROR if has_hole else Kind.FISHEYE, [rim.circle], rim.seen)

        by_edges = self._by_edges()
        if by_edges.kind in (Kind.SPHERE, Kind.STRIP) or not 0.45 < self.aspect < WIDEST_SPHERE:
            return by_edges
        if surround_detail(self.grey) < 0.55 and (mirror := mirror_circle(self.grey)):
            edge = edge_share(self.grey, mirror)
            if edge > 0.45 and blind_centre(self.grey, mirror) > 0.7:
                return self._lens(Kind.MIRROR, [mirror], edge)
        if self.is_photographed or self._bent_share < (
            0.6 if dark_corners(self.grey) >= 3 else 0.88
        ):
            return by_edges
        if rim and rim.dark > 0.9 and rim.edge > 0.6:
            return self._lens(Kind.FISHEYE, [rim.circle], rim.seen)
        width, height = self.size
        frame = Circle(width / 2, height / 2, math.hypot(width, height) / 2)
        return Finding(Kind.FISHEYE, circles=(frame,), fov=min(2 * self._lines.corner_angle, 200))

    def _lens(self, kind: Kind, circles: list[Circle], rim: float) -> Finding:
        across, down = self.zoom
        scale = math.sqrt(across * down)
        enlarged = tuple(Circle(x * across, y * down, radius * scale) for x, y, radius in circles)
        return Finding(kind, circles=enlarged, rim=float(rim))

    def _by_edges(self) -> Finding:
        """A panorama or a photo, by its shape, its seam and its poles."""
        is_wide, has_poles = self.aspect > WIDEST_SPHERE, self._pole_detail < _POLE
        shape = next((x for x in _SPHERE_SHAPES if abs(self.aspect / x - 1) < 0.02), None)
        panorama = Finding(Kind.STRIP if is_wide else Kind.SPHERE)
        if self._seam >= _WRAPS and (is_wide or shape == 2 or (shape and has_poles)):
            return panorama
        if self._seam >= 1.5 * _WRAPS:
            if has_poles or self.expects_panorama:
                return panorama
            return unclear("its sides meet, but its top and bottom are no poles")
        if self.is_photographed:
            return Finding(Kind.PHOTO)

        is_natural = not self.is_blank and cues.looks_natural(self.grey)
        if not is_natural and (shape == 2 or self.expects_panorama):
            return panorama
        if shape == 2 and not self._may_wrap and self._is_split(SIDE_BY_SIDE):
            return unclear("it seems to be two pictures side by side")
        if shape == 2 and has_poles and (self._may_wrap or self.expects_panorama):
            return panorama
        if shape == 2 and has_poles:
            return unclear("it has a sphere's shape, but its sides do not meet")
        may_wrap = self._may_wrap or (is_wide and self._mismatch < 3 * _SAME_SIDES)
        if may_wrap and is_natural and (is_wide or shape == 2 or (shape and has_poles)):
            if self.expects_panorama:
                return panorama
            if is_wide or shape == 2 or self._mismatch < _SAME_SIDES:
                return unclear("its sides show too little to tell whether they meet")
        return Finding(Kind.PHOTO)


def unclear(doubt: str) -> Finding:
    """No kind, for the reason `doubt`."""
    return Finding(Kind.UNCLEAR, doubt=doubt)


def first_eye(image: np.ndarray, eyes: tuple[int, int]) -> np.ndarray:
    """The left or upper part of an `image` that has so many `eyes` across and down."""
    return np.ascontiguousarray(image[: len(image) // eyes[1], : image.shape[1] // eyes[0]])


def shrunk(image: np.ndarray, most_pixels: int) -> np.ndarray:
    """The `image` with even sides, and evenly scaled to at most about `most_pixels`."""
    height, width = image.shape[:2]
    scale = min(1, math.sqrt(most_pixels / (width * height)))
    size = tuple(2 * max(1, round(side * scale / 2)) for side in (width, height))
    while image.shape[1] >= 2 * size[0] and len(image) >= 2 * size[1]:  # halving is fast
        image = cv2.resize(image, (image.shape[1] // 2, len(image) // 2))
    return cv2.resize(image, size)
