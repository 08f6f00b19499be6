"""What every label format is read into."""

import math
import reprlib
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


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
    id: int | str | None = None
    usable: bool = True


@dataclass(frozen=True)
class Problem:
    kind: str
    file: str
    message: str

    def __str__(self) -> str:
        return f"{self.file}: {self.message}"


def numbers(values: Any, count: int, what: str) -> tuple[float, ...]:
    """Exactly `count` finite numbers, or a `ValueError` that names `what`."""
    try:
        parsed = tuple(map(float, values)) if isinstance(values, list | tuple) else ()
    except (TypeError, ValueError):
        parsed = ()
    if len(parsed) != count or not all(map(math.isfinite, parsed)):
        raise ValueError(f"{what} should be {count} numbers, not {reprlib.repr(values)}")
    return parsed


def number(value: Any, what: str) -> float:
    try:
        return numbers([value], 1, what)[0]
    except ValueError:
        found = "missing" if value is None else reprlib.repr(value)
        raise ValueError(f"{what} should be a number, and is {found}") from None


def flag(value: Any, what: str) -> bool:
    """A yes or no as label tools write it. An absent one is no."""
    text = str(value or "0").strip().lower()
    if text in ("1", "1.0", "true", "yes"):
        return True
    if text in ("0", "0.0", "false", "no", "", "unspecified"):
        return False
    raise ValueError(f"{what} should be 0 or 1, not {reprlib.repr(value)}")


def clean_name(value: Any) -> str:
    """A class or file name, in the one spelling that names are compared in."""
    if not isinstance(value, str | int) or not str(value).strip():
        raise ValueError(f"a name is missing, found {reprlib.repr(value)}")
    return unicodedata.normalize("NFC", str(value).strip())
