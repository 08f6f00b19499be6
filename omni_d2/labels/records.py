"""What every label format is read into."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..conventions import Coverage, edge_tolerance
from ..io.values import Identifier, number

_SQUARE = (-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j)


@dataclass
class Label:
    """One object. It has a pixel box, a spherical box, or both."""

    name: str
    box: tuple[float, ...] | None = None  # XYXY, where pixel i spans [i, i+1)
    spherical_box: tuple[float, ...] | None = None  # lon, lat, fov_x, fov_y, roll
    difficult: bool = False
    crowd: bool = False
    area: float | None = None  # COCO's, which decides between small, medium and large
    # Closer shapes, which place a person better than `box` does in a mirror or fisheye image.
    rotated_box: tuple[float, ...] | None = None  # cx, cy, w, h, degrees clockwise
    polygon: tuple[float, ...] | None = None  # x, y, x, y, ...
    ground_box: tuple[float, ...] | None = None  # rho, beta, w, h


@dataclass
class LabelledImage:
    name: str  # what split lists and patterns refer to: the file's name without its extension
    path: Path
    source: Path  # the label file
    size: tuple[int, int] | None = None  # width, height
    labels: list[Label] = field(default_factory=list)
    id: Identifier | None = None
    usable: bool = True
    coverage: Coverage | None = None
    in_shares: bool = False  # its labels are shares of a size that is not yet known

    @property
    def identifier(self) -> Identifier:
        return self.name if self.id is None else self.id


@dataclass
class LabelSet:
    """What one file, or one folder of files, holds."""

    images: list[LabelledImage]
    categories: dict[str, Identifier | None] = field(default_factory=dict)  # in order, with ids
    problems: list["Problem"] = field(default_factory=list)

    def note_unreadable(self, file: Path, error: Exception) -> None:
        message = str(error).removeprefix(f"{file}: ")
        self.problems.append(Problem("unreadable labels", str(file), message))


@dataclass(frozen=True)
class Problem:
    kind: str
    file: str
    message: str

    def __str__(self) -> str:
        return f"{self.file}: {self.message}"


def polygon_label(name: str, corners: tuple[float, ...]) -> Label:
    xs, ys = corners[::2], corners[1::2]
    return Label(name, (min(xs), min(ys), max(xs), max(ys)), polygon=corners)


def united(parts: Sequence[tuple[float, ...]], width: float) -> tuple[float, ...]:
    """The corners of one object's polygons. Parts at both side edges meet across the seam."""
    spans = [(min(part[::2]), max(part[::2])) for part in parts]
    tolerance = edge_tolerance(width)
    at_both = any(x <= tolerance for x, _ in spans) and any(
        x >= width - tolerance for _, x in spans
    )
    on_seam = width and at_both and not any(low <= width / 2 <= high for low, high in spans)
    return tuple(
        value + width * bool(on_seam and high < width / 2 and index % 2 == 0)
        for part, (_, high) in zip(parts, spans, strict=True)
        for index, value in enumerate(part)
    )


def rotated_corners(box: Sequence[float], shape: Sequence[complex] = _SQUARE) -> tuple[float, ...]:
    """Of a box (cx, cy, w, h, degrees clockwise)."""
    x, y, w, h, degrees = box
    turn = cmath.rect(1, math.radians(degrees))
    offsets = (complex(point.real * w, point.imag * h) / 2 * turn for point in shape)
    return tuple(value for offset in offsets for value in (x + offset.real, y + offset.imag))


def turned(label: Label, degrees: Any) -> Label:
    """CVAT writes a rotated box as the upright one, and its angle as an attribute."""
    if not label.box or not (angle := number(degrees or 0, "a rotation")):
        return label
    x1, y1, x2, y2 = label.box
    corners = rotated_corners(((x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1, angle))
    return replace(label, box=polygon_label(label.name, corners).box, polygon=corners)


def ellipse_corners(box: Sequence[float]) -> tuple[float, ...]:
    """Of a polygon close to the ellipse in such a box."""
    return rotated_corners(box, [cmath.rect(1, step * math.pi / 16) for step in range(32)])
