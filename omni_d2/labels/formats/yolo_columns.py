"""What the numbers on a YOLO line mean, which the format itself does not say.

Tools add an angle, a score, a track id or keypoints to a box, and a score or a track id to a
polygon. One line seldom tells which, but all the lines of a data set often do.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..angles import FULL_TURN, UNIT_STATEMENT, Angles
from ..records import LabelSet

_EXTRAS = ("angle", "score", "track", "other")
_VISIBILITIES = (0, 1, 2)  # of a keypoint


class Row(NamedTuple):
    """One line of a label file."""

    file: Path
    number: int  # of the class
    values: tuple[float, ...]  # all that follow it
    ends_whole: bool  # the last is written without a decimal point, as ids are


class Layout(NamedTuple):
    """How a line with more than a box's four values is read."""

    shape: str  # "box" or "polygon"
    extras: tuple[str, ...] = ()  # what follows it; "keypoints" takes all the rest
    radians: bool = False


def stated_layout(columns: Sequence[str]) -> Layout:
    """The layout that a description's `columns` give, or a `ValueError`."""
    shape = "polygon" if columns[0] == "polygon" else "box"
    extras = tuple(columns[1:] if columns[0] == shape else columns)
    allowed = (*_EXTRAS, "keypoints") if shape == "box" else _EXTRAS[1:]
    if not set(extras) <= set(allowed) or extras.count("angle") > 1:
        raise ValueError(
            "`columns` should be box or polygon, then any of score, track and other; "
            "a box may also have an angle and keypoints"
        )
    return Layout(shape, extras)


def find_layout(rows: list[Row], columns: Sequence[str], angles: Angles, found: LabelSet) -> Layout:
    """The layout of a data set's lines.

    Args:
        rows: all those with more than four values, and at least one.
        columns, angles: what the description says, which may be nothing.
        found: takes the notes and doubts.
    """
    layout = stated_layout(columns) if columns else _inferred(rows, angles, found)
    if "angle" not in layout.extras or angles.states_unit:
        return layout
    column = 4 + layout.extras.index("angle")
    values = [row.values[column] for row in rows if len(row.values) > column]
    radians = all(abs(value) <= FULL_TURN for value in values)
    if radians and any(values) and all(value.is_integer() for value in values):
        found.doubt(rows[0].file, "the angle's unit is unclear", "degrees", UNIT_STATEMENT)
        return layout
    unit = "radians" if radians else "degrees"
    direction = "anticlockwise" if "anticlockwise" in angles.words else "clockwise"
    note = f"each box's angle is read as {unit} {direction}; `angles` in dataset.yaml changes that"
    found.note(rows[0].file, note)
    return layout._replace(radians=radians)


def _inferred(rows: list[Row], angles: Angles, found: LabelSet) -> Layout:
    lengths = {len(row.values) for row in rows}
    has_ids = all(row.ends_whole and row.values[-1] >= 0 for row in rows)
    if lengths <= {5, 6}:
        return _after_box(rows, lengths, has_ids, angles, found)
    if len(lengths) == 1 and min(lengths) % 3 == 1:
        visibilities = (value for row in rows for value in row.values[6::3])
        if all(value in _VISIBILITIES for value in visibilities):
            return Layout("box", ("keypoints",))
    if lengths == {7}:
        question = "what follows each box may be an angle, a score and a track id"
        statement = "`columns: [angle, score, track]` or `columns: [polygon, score]`"
        found.doubt(rows[0].file, question, "a triangle and a score", statement)
    if all(length % 2 for length in lengths):
        return Layout("polygon", ("score",))
    ids_differ = any(row.values[-1] > 1 for row in rows)
    if has_ids and min(lengths) >= 8 and (ids_differ or lengths == {10}):
        return Layout("polygon", ("score", "track"))
    return Layout("polygon")


def _after_box(
    rows: list[Row], lengths: set[int], has_ids: bool, angles: Angles, found: LabelSet
) -> Layout:
    """Ultralytics writes a score, a track id, or both."""
    file, fifths = rows[0].file, [row.values[4] for row in rows]
    could_be_scores = all(0 <= value <= 1 for value in fifths)
    if 6 in lengths:
        is_tracked = all(row.ends_whole for row in rows if len(row.values) == 6)
        if angles.states_unit or not all(-0.1 <= value <= 1.1 for value in fifths):
            return Layout("box", ("angle", "other"))
        if is_tracked:
            return Layout("box", ("score", "track"))
        question = "a line of seven numbers may be a triangle, or a box with an angle and a score"
        found.doubt(
            file, question, "a triangle", "`columns: [polygon]` or `columns: [angle, score]`"
        )
        return Layout("polygon")
    if "unused" in angles.words or not any(fifths):
        return Layout("box", ("other",))
    repeats = len({(row.file, row.values[4]) for row in rows}) < len(rows)
    could_be_ids = has_ids and not repeats
    if angles.states_unit or not (could_be_scores or could_be_ids):
        return Layout("box", ("angle",))
    if max(fifths) > 360:
        return Layout("box", ("track",))
    other, key = ("a score", "score") if could_be_scores else ("a track id", "track")
    statement = f"`columns: [{key}]`, or `columns: [angle]` with {UNIT_STATEMENT}"
    found.doubt(file, f"the sixth number of a line may be {other} or an angle", other, statement)
    return Layout("box", (key,))
