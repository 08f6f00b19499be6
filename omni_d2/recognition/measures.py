"""A small copy of an image and its cues, with the levels from which those mean something."""

import functools
import math

import cv2
import numpy as np

from . import cues
from .circles import Circle
from .kinds import ONE_EYE, SIDE_BY_SIDE, Eyes, first_eye
from .lines import Lines, measure_lines

MEASURED_PIXELS = 120_000  # in the copy

MAY_WRAP, WRAPS, SURELY_WRAPS = 0.15, 0.3, 0.45  # of `seam`
SAME_SIDES = 8  # of `side_mismatch`, under which the sides may be one blank wall
POLE = 0.45  # of `pole_detail`, under which the rows may be poles
MOST_CORNERS = 3  # of `dark_corners`; the fourth may hold a caption

_SHORTEST_SIDE, _LEAST_DEVIATION = 24, 2  # pixels and grey levels, of a picture that is not blank
_PRIOR_LINES = 4  # count as straight, so that a few bent ones prove nothing


class Measures:
    """The cues of one picture. Each is measured when it is first needed.

    Args:
        image: [height, width, 3] uint8 BGR, at any scale.
        size: the width and height of the image at full size.
        expects_panorama: whether only clear evidence is to make it anything else.
        is_photographed: whether its tags give an ordinary lens's focal length.

    Attributes:
        grey: the copy, as float32 [rows, columns] with even sides.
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
        self._colours = shrunk(image, MEASURED_PIXELS)
        self.grey = cv2.cvtColor(self._colours, cv2.COLOR_BGR2GRAY).astype(np.float32)
        self._zoom = size[0] / self.grey.shape[1], size[1] / len(self.grey)
        self._eyes: dict[Eyes, Measures] = {}
        # Sharp columns match best, unless a resize has darkened the outermost ones.
        self._columns = [cues.seam_columns(each, len(self.grey)) for each in (image, self._colours)]

    def eye(self, eyes: Eyes) -> "Measures":
        """Those of the left or upper one of so many `eyes`."""
        if eyes == ONE_EYE:
            return self
        if eyes not in self._eyes:
            size = self.size[0] // eyes[0], self.size[1] // eyes[1]
            self._eyes[eyes] = Measures(first_eye(self._colours, eyes), size, self.expects_panorama)
        return self._eyes[eyes]

    def halves(self, eyes: Eyes) -> list[np.ndarray]:
        """The two parts of `grey` that would be such `eyes`."""
        return np.split(self.grey, 2, axis=1 if eyes == SIDE_BY_SIDE else 0)

    def is_split(self, eyes: Eyes) -> bool:
        """Whether the picture breaks where two such `eyes` would meet."""
        return cues.breaks_in_middle(self.grey if eyes == SIDE_BY_SIDE else self.grey.T)

    def in_copy(self, circle: Circle) -> Circle:
        """A `circle` of the image at full size, in the pixels of `grey`."""
        return circle.scaled(1 / self._zoom[0])

    def at_full_size(self, circle: Circle) -> Circle:
        """A `circle` of `grey`, in the pixels of the image at full size."""
        across, down = self._zoom
        return Circle(circle.x * across, circle.y * down, circle.radius * math.sqrt(across * down))

    @functools.cached_property
    def is_blank(self) -> bool:
        """Whether it shows too little to tell anything by, as a black frame does."""
        return min(self.grey.shape) < _SHORTEST_SIDE or bool(self.grey.std() < _LEAST_DEVIATION)

    @functools.cached_property
    def seam(self) -> float:
        """Its `cues.seam_continuity`."""
        return 0.0 if self.is_blank else max(map(cues.seam_continuity, self._columns))

    @functools.cached_property
    def side_mismatch(self) -> float:
        """Its `cues.side_mismatch`."""
        return cues.side_mismatch(self.grey)

    @property
    def may_wrap(self) -> bool:
        """Whether its sides continue a little into each other, or are too alike to tell."""
        return self.seam >= MAY_WRAP or self.side_mismatch < SAME_SIDES

    @functools.cached_property
    def pole_detail(self) -> float:
        """Its `cues.pole_detail`."""
        return 0.0 if self.is_blank else cues.pole_detail(self.grey)

    @functools.cached_property
    def lines(self) -> Lines:
        """Counts of its smooth edges."""
        return measure_lines(self.grey)

    @property
    def bent_share(self) -> float:
        """The share of its `lines` that bow as a fisheye's do."""
        return self.lines.bent / (self.lines.bent + self.lines.others + _PRIOR_LINES)


def shrunk(image: np.ndarray, most_pixels: int) -> np.ndarray:
    """The `image` with even sides, and evenly scaled to at most about `most_pixels`."""
    height, width = image.shape[:2]
    scale = min(1, math.sqrt(most_pixels / (width * height)))
    size = tuple(2 * max(1, round(side * scale / 2)) for side in (width, height))
    while image.shape[1] >= 2 * size[0] and len(image) >= 2 * size[1]:  # halving is fast
        image = cv2.resize(image, (image.shape[1] // 2, len(image) // 2))
    return cv2.resize(image, size)
