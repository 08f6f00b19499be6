"""The rules that weigh the cues of one picture, and say what kind of camera took it."""

import math
from dataclasses import replace

import cv2

from ..conventions import WIDEST_SPHERE
from . import cues
from .circles import (
    Circle,
    Rim,
    blind_centre,
    dark_corners,
    edge_share,
    find_rim,
    mirror_circle,
    surround_detail,
)
from .kinds import LONG_RIM, ONE_EYE, OVER_UNDER, SIDE_BY_SIDE, Eyes, Finding, Kind, unclear
from .measures import MAY_WRAP, MOST_CORNERS, POLE, SAME_SIDES, SURELY_WRAPS, WRAPS, Measures

# Of `twin_likeness`. Two lenses' circles are compared without their rims, which always match.
_TWINS, _MAY_BE_TWINS, _TWIN_LENSES = 0.55, 0.15, 0.3
_INNER_SQUARE = 1.3  # the side of what is compared of such a circle, in radii

_NO_ROOM_FOR_TWO = (0.62, 1.6)  # aspect ratios between which a picture holds no two circles
_DUAL_SEEN, _DUAL_DARK = 0.2, 0.85  # the least of each `Rim` of a dual fisheye
_SAME_RADII = 0.08  # the share by which its two radii may differ

# The least of a `Rim` that shows a lens by itself: a dark surround, and a long or a sharp edge.
_DARK = 0.93
_SEEN, _SEEN_DESPITE_SEAM = 0.35, 0.5
_SHARP_EDGE, _SHARP_SEEN = 0.85, 0.08
# And of one that gives the circle, once bent lines have shown that there is a lens.
FAINT_DARK, _FAINT_EDGE = 0.9, 0.6

_TALLEST_LENS = 0.45  # the aspect ratio under which no mirror and no bent lines are looked for
_BENT, _BENT_IN_DARK_CORNERS = 0.88, 0.6  # of `bent_share`, from which a picture is a fisheye's
_WIDEST_RIMLESS = 200  # degrees from corner to corner

_BLIND_IN_RIM, _BLIND_IN_MIRROR = 0.9, 0.7  # of `blind_centre`, within a dark or a lit surround
_PLAIN_SURROUND = 0.55  # of `surround_detail`, under which a mirror is looked for
MIRROR_EDGE = 0.45  # of `edge_share`, from which a circle is a mirror's rim

_SPHERE_SHAPES = (1, 16 / 9, 2)  # the aspect ratios in which spheres are stored
_SHAPE_TOLERANCE = 0.02
_SAME_SIDES_OF_STRIP = 3 * SAME_SIDES


def judge(picture: Measures) -> Finding:
    """What `picture` is, by its own pixels."""
    if picture.is_blank:
        return _panorama_or_photo(picture)
    dual = _dual_fisheye(picture)
    eyes = _eyes_of_lenses(picture, dual) if dual else _eyes_by_likeness(picture)
    if eyes == ONE_EYE:
        return dual or _single_view(picture)
    eye = _single_view(picture.eye(eyes))
    kind = Kind.SPHERE if eye.kind is Kind.STRIP else eye.kind  # it may be squeezed to any shape
    return replace(eye, kind=kind, eyes=eyes)


def _eyes_by_likeness(picture: Measures) -> Eyes:
    likeness = {x: cues.twin_likeness(*picture.halves(x)) for x in (SIDE_BY_SIDE, OVER_UNDER)}
    eyes = max(likeness, key=likeness.__getitem__)
    if likeness[eyes] >= _TWINS:
        return eyes
    if likeness[eyes] < _MAY_BE_TWINS or not cues.looks_natural(picture.grey):
        return ONE_EYE
    # Near things leave few blocks alike, so another sign must come with those.
    is_two_wide = picture.aspect > WIDEST_SPHERE and picture.seam < MAY_WRAP
    return eyes if picture.is_split(eyes) or (is_two_wide and eyes == SIDE_BY_SIDE) else ONE_EYE


def _eyes_of_lenses(picture: Measures, dual: Finding) -> Eyes:
    """Two fisheyes are a stereo pair if they look the same way."""
    circles = [picture.in_copy(each) for each in dual.circles]
    side = round(_INNER_SQUARE * circles[0].radius)
    insides = [cv2.getRectSubPix(picture.grey, (side, side), (x, y)) for x, y, _ in circles]
    return ONE_EYE if cues.twin_likeness(*insides) < _TWIN_LENSES else _along_longer_side(picture)


def _along_longer_side(picture: Measures) -> Eyes:
    return SIDE_BY_SIDE if picture.aspect > 1 else OVER_UNDER


def _dual_fisheye(picture: Measures) -> Finding | None:
    if _NO_ROOM_FOR_TWO[0] < picture.aspect < _NO_ROOM_FOR_TWO[1]:
        return None
    eyes = _along_longer_side(picture)
    halves, rims = picture.halves(eyes), []
    for half in halves:
        rim = find_rim(half)
        if not rim or rim.seen < _DUAL_SEEN or rim.dark < _DUAL_DARK:
            return None
        rims.append(rim)
    first, second = (rim.circle for rim in rims)
    if abs(first.radius / second.radius - 1) > _SAME_RADII:
        return None
    rows, columns = halves[0].shape
    if eyes == SIDE_BY_SIDE:
        second = second._replace(x=second.x + columns)
    else:
        second = second._replace(y=second.y + rows)
    return _lens(picture, Kind.DUAL_FISHEYE, [first, second], min(rim.seen for rim in rims))


def _single_view(picture: Measures) -> Finding:
    """The signs are tried from the surest on: a rim, a seam, a mirror's shape, and bent lines."""
    if picture.is_blank:
        return _panorama_or_photo(picture)
    rim = find_rim(picture.grey)
    if rim and _shows_a_lens(picture, rim):
        has_hole = rim.seen > LONG_RIM and blind_centre(picture.grey, rim.circle) > _BLIND_IN_RIM
        return _lens(picture, Kind.MIRROR if has_hole else Kind.FISHEYE, [rim.circle], rim.seen)

    without_lens = _panorama_or_photo(picture)
    is_panorama = without_lens.kind in (Kind.SPHERE, Kind.STRIP)
    if is_panorama or not _TALLEST_LENS < picture.aspect < WIDEST_SPHERE:
        return without_lens
    return _mirror_in_any_surround(picture) or _fisheye_by_lines(picture, rim) or without_lens


def _shows_a_lens(picture: Measures, rim: Rim) -> bool:
    if rim.dark <= _DARK:
        return False
    if picture.seam >= WRAPS:
        return rim.seen > _SEEN_DESPITE_SEAM
    return rim.seen > _SEEN or (rim.edge > _SHARP_EDGE and rim.seen > _SHARP_SEEN)


def _mirror_in_any_surround(picture: Measures) -> Finding | None:
    if surround_detail(picture.grey) >= _PLAIN_SURROUND:
        return None
    circle = mirror_circle(picture.grey)
    if circle is None:
        return None
    edge = edge_share(picture.grey, circle)
    if edge > MIRROR_EDGE and blind_centre(picture.grey, circle) > _BLIND_IN_MIRROR:
        return _lens(picture, Kind.MIRROR, [circle], edge)
    return None


def _fisheye_by_lines(picture: Measures, rim: Rim | None) -> Finding | None:
    least_bent = _BENT_IN_DARK_CORNERS if dark_corners(picture.grey) >= MOST_CORNERS else _BENT
    if picture.is_photographed or picture.bent_share < least_bent:
        return None
    if rim and rim.dark > FAINT_DARK and rim.edge > _FAINT_EDGE:
        return _lens(picture, Kind.FISHEYE, [rim.circle], rim.seen)
    width, height = picture.size
    frame = Circle(width / 2, height / 2, math.hypot(width, height) / 2)
    fov = min(2 * picture.lines.corner_angle, _WIDEST_RIMLESS)
    return Finding(Kind.FISHEYE, circles=(frame,), fov=fov)


def _lens(picture: Measures, kind: Kind, circles: list[Circle], rim: float) -> Finding:
    return Finding(kind, circles=tuple(map(picture.at_full_size, circles)), rim=float(rim))


def _panorama_or_photo(picture: Measures) -> Finding:
    """By its shape, its seam and its poles."""
    shape = next((x for x in _SPHERE_SHAPES if abs(picture.aspect / x - 1) < _SHAPE_TOLERANCE), 0)
    is_wide, is_two_to_one = picture.aspect > WIDEST_SPHERE, shape == 2
    has_poles, is_expected = picture.pole_detail < POLE, picture.expects_panorama
    has_panoramas_shape = is_wide or is_two_to_one or (bool(shape) and has_poles)
    panorama = Finding(Kind.STRIP if is_wide else Kind.SPHERE)
    if picture.seam >= WRAPS and has_panoramas_shape:
        return panorama
    if picture.seam >= SURELY_WRAPS:
        if has_poles or is_expected:
            return panorama
        return unclear("its sides meet, but its top and bottom are no poles")
    if picture.is_photographed:
        return Finding(Kind.PHOTO)

    if picture.is_blank or not cues.looks_natural(picture.grey):  # then its sides tell nothing
        return panorama if is_two_to_one or is_expected else Finding(Kind.PHOTO)
    if is_two_to_one and not picture.may_wrap and picture.is_split(SIDE_BY_SIDE):
        return unclear("it seems to be two pictures side by side")
    if is_two_to_one and has_poles:
        if picture.may_wrap or is_expected:
            return panorama
        return unclear("it has a sphere's shape, but its sides do not meet")
    may_wrap = picture.may_wrap or (is_wide and picture.side_mismatch < _SAME_SIDES_OF_STRIP)
    if may_wrap and has_panoramas_shape:
        if is_expected:
            return panorama
        if is_wide or is_two_to_one or picture.side_mismatch < SAME_SIDES:
            return unclear("its sides show too little to tell whether they meet")
    return Finding(Kind.PHOTO)
