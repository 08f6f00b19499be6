"""Numbers, flags and names as files state them, with errors that say what was expected."""

import math
import reprlib
import unicodedata
from typing import Any

from ..conventions import FULL_SPHERE

Identifier = int | str


def numbers(values: Any, count: int, what: str) -> tuple[float, ...]:
    """`values` as exactly `count` finite numbers, or a `ValueError` that calls them `what`."""
    try:
        parsed = tuple(map(float, values)) if isinstance(values, list | tuple) else ()
    except (TypeError, ValueError, OverflowError):
        parsed = ()
    if len(parsed) != count or not all(map(math.isfinite, parsed)):
        raise ValueError(f"{what} should be {count} numbers, not {reprlib.repr(values)}")
    return parsed


def number(value: Any, what: str) -> float:
    """`value` as a finite number, or a `ValueError` that calls it `what`."""
    try:
        return numbers([value], 1, what)[0]
    except ValueError:
        found = "missing" if value is None else reprlib.repr(value)
        raise ValueError(f"{what} should be a number, and is {found}") from None


def flag(value: Any, what: str) -> bool:
    """`value` as a yes or no, or a `ValueError` that calls it `what`. An absent one is no."""
    text = str(value or "0").strip().lower()
    if text in ("1", "1.0", "true", "yes"):
        return True
    if text in ("0", "0.0", "false", "no", "", "unspecified"):
        return False
    raise ValueError(f"{what} should be 0 or 1, not {reprlib.repr(value)}")


def clean_name(value: Any) -> str:
    """A class or file name as text, in the one spelling that names are compared in."""
    if not isinstance(value, str | int) or not str(value).strip():
        raise ValueError(f"a name is missing, found {reprlib.repr(value)}")
    return unicodedata.normalize("NFC", str(value).strip())


def read_latitude(camera: dict[str, Any]) -> tuple[float, float]:
    """The `latitude` of a `camera` section, as (south, north) in degrees; by default all."""
    south, north = sorted(numbers(camera.get("latitude", FULL_SPHERE), 2, "`latitude`"))
    if not -90 <= south < north <= 90:
        raise ValueError(f"`latitude` should be a band within -90 to 90, not {south} to {north}")
    return south, north
