"""The angles of rotated boxes: their units, their direction, and those that no format defines."""

import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..io.values import number
from .records import Label, LabelSet
from .shapes import centred, with_rotated_box

FULL_TURN = math.tau + 0.01  # in radians, as it may have been rounded
UNIT_STATEMENT = "`angles: radians` or `angles: degrees`"
_WORDS = ("degrees", "radians", "clockwise", "anticlockwise", "unused")
_ANGLE_KEY = re.compile(r"(box_?)?(angle|theta|rot|rotate|rotation)(_?(angle|deg\w*|rad\w*))?")
_SHAPE_KEY = re.compile(r"(r|ro|o|rot|rotated|oriented)_?(b|bb|bnd|bnd_)?(ox|box|b)|r?bfov")
_ZEROS: tuple[Any, ...] = (None, False, "", "0", "0.0", [], {})


@dataclass(frozen=True)
class Angles:
    """What a description says of the labels' angles. What it leaves open is the format's own."""

    words: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        contradict = {"degrees", "radians"} <= self.words or set(_WORDS[2:4]) <= self.words
        if contradict or not self.words <= set(_WORDS):
            raise ValueError(
                "`angles` should be degrees or radians, with clockwise or anticlockwise; or unused"
            )

    @property
    def states_unit(self) -> bool:
        """Whether it says degrees or radians."""
        return not self.words.isdisjoint(("degrees", "radians"))

    def to_degrees(self, angle: float, radians: bool = False, anticlockwise: bool = False) -> float:
        """An angle from a label file, in degrees clockwise.

        Args:
            radians, anticlockwise: the format's own convention.
        """
        if "radians" in self.words or (radians and "degrees" not in self.words):
            angle = math.degrees(angle)
        if "anticlockwise" in self.words or (anticlockwise and "clockwise" not in self.words):
            return -angle
        return angle


def look_like_radians(angles: Collection[float]) -> bool:
    """Whether all of a file's `angles` lie within 2 pi, and are not all whole numbers."""
    within_turn = all(abs(angle) <= FULL_TURN for angle in angles)
    return within_turn and not all(angle.is_integer() for angle in angles)


def with_extra_geometry(
    label: Label, extras: Iterable[tuple[str, Any]], angles: Angles, source: Path, found: LabelSet
) -> Label:
    """Apply or report the angles and shapes that people add to a format.

    A key such as `angle` may turn the box or mean something else, such as the side that a person
    is seen from. So it is used only if the description gives its unit.

    Args:
        label: as the format itself defines it.
        extras: the object's other keys, with their values.
        angles: what the description says.
        source: the label file.
        found: takes the problems and doubts.
    """
    if label.rotated_box or label.polygon or not label.box or "unused" in angles.words:
        return label
    for key, value in extras:
        if value in _ZEROS:
            continue
        if _ANGLE_KEY.fullmatch(key.lower()):
            if angles.states_unit:
                degrees = angles.to_degrees(number(value, f"`{key}`"))
                return with_rotated_box(label, (*centred(label.box), degrees))
            question = f"`{key}` may or may not turn each box about its centre"
            statement = f"{UNIT_STATEMENT} if it does, or `angles: unused`"
            found.doubt(source, question, "something else", statement)
        elif _SHAPE_KEY.fullmatch(key.lower()):
            found.report("unused shape", source, f"`{key}` is not read; the upright box is used")
    return label
