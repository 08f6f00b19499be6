"""The size of the calibrated image, under the names that tools and people give it."""

import re
from collections.abc import Iterator
from typing import Any

from ...io.values import numbers
from .documents import Document, entries, find_keys, plain_key

Size = tuple[int, int]
UNKNOWN_SIZE = (0, 0)

_LARGEST_SIDE = 32_000
_OWNER = "(?:calib|calibration|calibrated|camera|cam)?(?:image|img|im|frame|picture|video)?"
_UNIT = "(?:px|pixels)?"
_BOTH_SIDES = re.compile(
    f"{_OWNER}(?:size|resolution|res|dims?|dimensions?|shape|)(?:wh|hw)?{_UNIT}"
)
_WIDTH = re.compile(f"({_OWNER}(?:size|resolution|res)?)(width|w|cols|x)({_UNIT})")
_HEIGHT_NAMES = {"width": "height", "w": "h", "cols": "rows", "x": "y"}
# Other names, such as `size` or `width`, may be those of the chessboard.
_SURE_NAMES = re.compile("(image|img)(width|size|shape)|(image|camera)?resolution|dim")

# Distances of the optical axis from the image's middle, as shares of a side.
_USUAL_OFFSET = 0.1
_LARGEST_OFFSET = 0.25


def read_size(values: Any) -> Size:
    """(width, height) in pixels, from a list of two whole numbers."""
    width, height = numbers(values, 2, "the image size")
    if not all(side.is_integer() and 0 < side <= _LARGEST_SIDE for side in (width, height)):
        raise ValueError(f"the image size should be 1 to {_LARGEST_SIDE}, not {width:g}x{height:g}")
    return int(width), int(height)


def find_size(document: Document, centre: tuple[float, ...]) -> Size:
    """Find the size of the calibrated image among a calibration's keys.

    Args:
        document: the calibration.
        centre: the (x, y) pixel of the optical axis. It tells the image's size from other sizes,
            and (width, height) from (height, width).

    Returns:
        (width, height) in pixels, or `UNKNOWN_SIZE`.
    """
    sure, likely, faults = {}, {}, []
    for key, sides, may_be_swapped in _stated_sizes(document):
        is_sure = _SURE_NAMES.fullmatch(plain_key(key))
        try:
            size = read_size(sides)
        except ValueError as error:
            if is_sure:
                faults.append(f"`{key}`: {error}")
            continue
        if may_be_swapped and _offset(centre, size[::-1]) < _USUAL_OFFSET < _offset(centre, size):
            size = size[::-1]
        if is_sure:
            sure[size] = key
        elif _offset(centre, size) < _LARGEST_OFFSET:
            likely[size] = key
    if faults and not sure:
        raise ValueError(faults[0])
    sizes = sure or likely
    if len(sizes) > 1:
        stated = " and ".join(f"{w}x{h} in `{key}`" for (w, h), key in sizes.items())
        raise ValueError(f"the image size is {stated}; keep the one at which it was calibrated")
    return next(iter(sizes), UNKNOWN_SIZE)


def _stated_sizes(document: Document) -> Iterator[tuple[str, list[Any], bool]]:
    """Each key that may give a size, its width and height, and whether their order is a guess."""
    for key, value in document.items():
        name = plain_key(key)
        if width := _WIDTH.fullmatch(name):
            owner, side, unit = width.groups()
            heights = find_keys(document, [owner + _HEIGHT_NAMES[side] + unit])
            yield key, [value, document[heights[0]] if heights else None], False
        elif not _BOTH_SIDES.fullmatch(name):
            continue
        elif isinstance(value, dict) and "data" not in value:
            yield from ((key, sides, False) for _, sides, _ in _stated_sizes(value))
        else:
            sides = re.findall(r"[^\s,xX*()]+", value) if isinstance(value, str) else entries(value)
            rows_first = "hw" in name or ("shape" in name and "wh" not in name)
            yield key, sides[:2][::-1] if rows_first else sides, True


def _offset(centre: tuple[float, ...], size: Size) -> float:
    return max(abs(place / side - 0.5) for place, side in zip(centre, size, strict=True))
