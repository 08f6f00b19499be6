"""YOLO: a text file per image, with a class number and shares of the image's size on each line.

A line holds a box's centre and size, or the corners of a polygon, which is also how oriented
boxes (OBB) are written. `yolo_columns` decides what any further numbers mean.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...io.documents import read_lines, reading
from ...io.values import numbers
from ..angles import Angles
from ..locating import image_name
from ..records import Label, LabelledImage, LabelSet
from ..shapes import polygon_label
from .yolo_columns import Layout, Row, find_layout

_LARGEST_SHARE = 2  # a polygon may run past the seam
_ROUGHLY = re.compile(r"(?m)^[ \t]*\d[\d.e+]*([ \t,;]+[-+\d.e]+){4}")
_STRICTLY = re.compile(r"\s*\d+([ \t]+[01]?\.\d+){4}")


class Classes(NamedTuple):
    """What a list of classes says."""

    names: dict[int, str] | None  # None if there is no list, so that numbers serve as names
    poses: bool = False  # keypoints follow each box


def is_yolo(head: str) -> bool:
    """Whether a text file that begins with `head`, and is named like an image, is meant as YOLO."""
    return bool(_ROUGHLY.search(head))


def is_surely_yolo(head: str) -> bool:
    """Whether a text file that begins with `head` is YOLO, whatever its name."""
    return bool(_STRICTLY.match(head))


def unread_image(path: Path, source: Path) -> LabelledImage:
    """The image at `path`, whose labels `read_labels` will take from `source` if that exists."""
    return LabelledImage(image_name(path.name), path, source, in_shares=True)


def read_labels(
    sets: Sequence[tuple[LabelSet, Classes]],
    columns: Sequence[str],
    angles: Angles,
    general: LabelSet,
) -> None:
    """Give unread images their labels, in shares, and drop those whose file is unreadable.

    Args:
        sets: all of a data set's at once, since together they settle what the columns mean.
        columns, angles: what the description says.
        general: takes the notes and doubts.
    """
    rows: dict[Path, list[Row] | InputError] = {}
    for found, classes in sets:
        for image in found.images:
            try:
                rows[image.source] = _rows(image.source, classes.poses)
            except InputError as error:
                rows[image.source] = error
    readable = (row for each in rows.values() if isinstance(each, list) for row in each)
    longer = [row for row in readable if len(row.values) > 4]
    layout = find_layout(longer, columns, angles, general) if longer else Layout("box")
    for found, classes in sets:
        images, found.images = found.images, []
        for image in images:
            try:
                own = rows[image.source]
                if isinstance(own, InputError):
                    raise own
                image.labels = [_label(row, classes.names, layout, angles) for row in own]
                found.images.append(image)
            except ValueError as error:
                found.report("unreadable labels", image.source, error)
        names = classes.names
        if names is None:
            names = {int(x.name): x.name for image in found.images for x in image.labels}
        found.categories = {names[number]: number for number in sorted(names)}


def _rows(file: Path, poses: bool) -> list[Row]:
    rows: list[Row] = []
    with reading(file):
        try:
            lines = read_lines(file)
        except FileNotFoundError:  # the image has no objects
            return []
        for line in lines:
            words = line.partition("#")[0].split()
            if not words:
                continue
            words = words[:5] if poses else words
            parsed = numbers(words, max(5, len(words)), "a line")
            if not parsed[0].is_integer() or parsed[0] < 0:
                raise ValueError(f"`{line}` should start with a class number")
            rows.append(Row(file, int(parsed[0]), parsed[1:], words[-1].isdigit()))
    return rows


def _label(row: Row, names: dict[int, str] | None, layout: Layout, angles: Angles) -> Label:
    if names is not None and row.number not in names:
        raise ValueError(f"there is no class number {row.number} among the {len(names)} names")
    name = str(row.number) if names is None else names[row.number]
    values, extras = row.values, len(layout.extras)
    is_box = len(values) == 4 or layout.shape == "box"
    if is_box:
        shares = values[:4]
        fits = len(values) <= 4 + extras or "keypoints" in layout.extras
    else:
        shares = values[: len(values) - extras]
        fits = len(shares) >= 4 and len(shares) % 2 == 0
    if not fits or max(map(abs, shares)) > _LARGEST_SHARE:
        line = " ".join(f"{value:g}" for value in (row.number, *values))
        if fits:
            raise ValueError(f"`{line}` should hold shares of the image's size, from 0 to 1")
        raise ValueError(f"`{line}` is neither a box nor a polygon; see `columns` in the manual")
    if len(shares) > 4:
        return polygon_label(name, shares)
    x, y, width, height = shares
    label = Label(name, (x - width / 2, y - height / 2, x + width / 2, y + height / 2))
    if "angle" in layout.extras:
        added = dict(zip(layout.extras, values[4:], strict=False))
        label.rotated_box = (*shares, angles.to_degrees(added.get("angle", 0.0), layout.radians))
    return label


def write_yolo(file: Path, image: LabelledImage, classes: Sequence[str]) -> None:
    """Write the boxes of `image`, which must be in pixels and lie within it.

    Args:
        classes: their names, in the order of their numbers.
    """
    assert image.size is not None
    (width, height), lines = image.size, []
    for label in image.labels:
        assert label.box is not None
        x1, y1, x2, y2 = label.box
        shares = (
            (x1 + x2) / 2 / width,
            (y1 + y2) / 2 / height,
            (x2 - x1) / width,
            (y2 - y1) / height,
        )
        lines.append(f"{classes.index(label.name)} {' '.join(f'{s:.9f}' for s in shares)}\n")
    file.write_text("".join(lines))
