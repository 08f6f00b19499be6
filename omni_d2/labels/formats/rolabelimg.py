"""roLabelImg: VOC's layout, with a `<robndbox>` of cx, cy, w, h and radians clockwise."""

from pathlib import Path
from xml.etree.ElementTree import Element

from ...io.values import numbers
from ..angles import FULL_TURN, UNIT_STATEMENT, Angles
from ..records import LabelSet

_KEYS = ("cx", "cy", "w", "h", "angle")


def read_rotated_box(
    element: Element, source: Path, angles: Angles, found: LabelSet
) -> tuple[float, ...]:
    """A `<robndbox>` as cx, cy, w, h and degrees clockwise.

    Args:
        source: the label file.
        angles: what the description says, which overrides the format's convention.
        found: takes the notes and doubts.
    """
    *upright, angle = numbers([element.findtext(key) for key in _KEYS], 5, "<robndbox>")
    radians = abs(angle) <= FULL_TURN
    if not radians and not angles.states_unit:
        question = "an <angle> is too large for roLabelImg's radians"
        found.doubt(source, question, "degrees", UNIT_STATEMENT)
    return *upright, angles.to_degrees(angle, radians)
