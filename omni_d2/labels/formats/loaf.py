"""LOAF: COCO's layout, with a `rotated_box` of cx, cy, w, h and degrees anticlockwise."""

from pathlib import Path
from typing import Any

from ...io.values import numbers
from ..angles import Angles
from ..records import Label, LabelSet
from ..shapes import bounds, with_rotated_box

_POSITIONS = ("camera_height", "person_location", "world_location")


def with_loaf_box(
    label: Label, annotation: dict[str, Any], source: Path, angles: Angles, found: LabelSet
) -> Label:
    """`label`, with the `rotated_box` of its COCO `annotation`.

    Args:
        source: the label file.
        angles: what the description says, which overrides the format's convention.
        found: takes the notes and doubts.
    """
    for key in _POSITIONS:
        if key in annotation:
            found.note(source, f"`{key}` is not used: positions follow from the camera file")
    box, what = annotation["rotated_box"], f"rotated_box of annotation {annotation.get('id', '')}"
    if isinstance(box[0], list) or len(box) == 8:  # other sets give the corners under this key
        corners = [value for point in box for value in point] if len(box) < 8 else box
        label.polygon = numbers(corners, 8, what)
        label.box = bounds(label.polygon)
        return label
    *upright, angle = numbers(box, 5, what)
    return with_rotated_box(label, (*upright, angles.to_degrees(angle, anticlockwise=True)))
