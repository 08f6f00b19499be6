"""What one picture is by itself, and whether it may still be of another picture's camera.

The limits here are looser than those of `rules`, since the other picture has shown the camera.
"""

import functools
import math

from .circles import dark_corners, edge_share, rim_of
from .kinds import LONG_RIM, ONE_EYE, Finding, Kind
from .measures import MOST_CORNERS, POLE, SAME_SIDES, SURELY_WRAPS, Measures
from .rules import FAINT_DARK, MIRROR_EDGE, judge

_PHOTO_RIM, _PHOTO_BENT = 0.1, 0.85  # the most of a rim, and of `bent_share`, in a photo
_BROKEN_SEAM = 4 * SAME_SIDES  # something close to a strip's lenses can part its sides so far
_SURE_POLE = POLE / 4  # shows a sphere even if the sides do not meet
# From each share of the rim on, how far two findings of one circle may differ, in radii.
_SAME_CIRCLE = ((0.6, 0.015), (0.25, 0.12), (0, 0.3))
# How many other lines a fisheye may show: so many for each bent one, and so many more.
_OTHER_LINES, _OTHER_LINES_IN_TWO_DARK_CORNERS = (2, 6), (3, 24)


class Glance:
    """A first look at the picture that has those `measures`."""

    def __init__(self, measures: Measures) -> None:
        self._measures = measures
        self.is_blank = measures.is_blank

    @functools.cached_property
    def finding(self) -> Finding:
        """What it is by its own pixels."""
        return judge(self._measures)

    def allows(self, other: Finding) -> bool:
        """Whether it may be of the camera of the `other` picture, which has its size."""
        if self.is_blank:
            return True
        own = self.finding
        if own.eyes != other.eyes:
            may_be_a_pair = own.eyes == ONE_EYE and self._measures.is_split(other.eyes)
            if not may_be_a_pair:
                return False
        eye = self._measures.eye(other.eyes)
        if other.circles:
            return _has_same_circles(own, other) if own.circles else _may_hide_lens(eye, other)
        if own.kind in (other.kind, Kind.UNCLEAR):
            return True
        if other.kind is Kind.PHOTO:
            return own.rim < _PHOTO_RIM and eye.seam < SURELY_WRAPS and eye.bent_share < _PHOTO_BENT
        if own.circles:
            return False
        if other.kind is Kind.STRIP:
            return eye.side_mismatch < _BROKEN_SEAM
        return eye.pole_detail < (POLE if eye.may_wrap else _SURE_POLE)


def _has_same_circles(own: Finding, other: Finding) -> bool:
    rim = min(own.rim, other.rim)
    tolerance = next(share for least, share in _SAME_CIRCLE if rim >= least)
    return len(own.circles) == len(other.circles) and all(
        math.dist(mine, theirs) < tolerance * theirs.radius
        for mine, theirs in zip(own.circles, other.circles, strict=True)
    )


def _may_hide_lens(picture: Measures, lens: Finding) -> bool:
    """Whether a `picture` in which no circle was found may yet have been taken through `lens`."""
    if picture.seam >= SURELY_WRAPS:
        return False
    corners = dark_corners(picture.grey)
    if lens.rim < LONG_RIM:
        for_each, more = _OTHER_LINES_IN_TWO_DARK_CORNERS if corners == 2 else _OTHER_LINES
        return (
            corners >= MOST_CORNERS or picture.lines.others < for_each * picture.lines.bent + more
        )
    if len(lens.circles) > 1:
        return corners >= MOST_CORNERS
    circle = picture.in_copy(lens.circles[0])
    is_dark_outside = rim_of(picture.grey, circle).dark > FAINT_DARK
    return is_dark_outside or edge_share(picture.grey, circle) > MIRROR_EDGE
