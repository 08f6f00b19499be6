"""What an image file says of itself, read without decoding its pixels."""

import re
import warnings
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image

from ..conventions import Coverage

LONGEST_SIDE = 32_000  # OpenCV samples no larger image


_EXIF_SIDEWAYS = (5, 6, 7, 8)


_GPANO_TAG = re.compile(rb"GPano:(\w+)Pixels\s*(?:=\s*[\"']|>)\s*(-?\d+(?:\.\d+)?)")


class Header(NamedTuple):
    size: tuple[int, int]  # width and height, after the EXIF rotation
    sideways: bool  # that rotation swapped them
    coverage: Coverage | None  # if GPano tags say that it is a part of a panorama
    format: str
    plain: bool  # grey or RGB, without transparency


def read_header(path: Path) -> Header:
    """Raises `OSError` if it is no usable image."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            # The base method, because PNG's own decodes the whole image to look for late EXIF.
            sideways = Image.Image.getexif(image).get(ExifTags.Base.Orientation) in _EXIF_SIDEWAYS
            width, height = image.size
            if sideways and image.format != "TIFF":  # whose size is already turned
                width, height = height, width
            coverage = _gpano_coverage(image.info.get("xmp") or b"", width, height)
            if max(width, height) > LONGEST_SIDE:
                raise OSError(f"the image is over the limit of {LONGEST_SIDE:,} pixels a side")
            if image.mode == "F":
                raise OSError("its pixels are floating-point numbers; export it with 8 or 16 bits")
            deep = image.mode.startswith("I")
            plain = deep or (not image.has_transparency_data and image.mode != "CMYK")
            return Header((width, height), sideways, coverage, image.format or "", plain)
    except Image.DecompressionBombError as error:
        raise OSError("the image is over the limit of 178 megapixels") from error
    except Image.UnidentifiedImageError as error:
        raise OSError("it is damaged, or of an unknown format") from error
    except (SyntaxError, ValueError) as error:  # how Pillow reports some damage
        raise OSError(f"it is damaged ({error})") from error


def _gpano_coverage(xmp: bytes | str, width: int, height: int) -> Coverage | None:
    found = _GPANO_TAG.findall(xmp.encode() if isinstance(xmp, str) else bytes(xmp))
    tags = {name.decode(): float(value) for name, value in found}
    sides = ("FullPanoWidth", "FullPanoHeight", "CroppedAreaImageWidth", "CroppedAreaImageHeight")
    full_width, full_height, columns, rows = values = [tags.get(key, 0) for key in sides]
    if min(values) <= 0 or (columns >= full_width - 1 and rows >= full_height - 1):
        return None
    if abs(columns * height / (rows * width) - 1) > 0.02:
        raise OSError(
            f"its GPano tags are for a crop of {columns:g}x{rows:g}, and it is {width}x{height}; "
            "correct or remove them"
        )
    left = tags.get("CroppedAreaLeft", (full_width - columns) / 2)
    top = min(max(0, tags.get("CroppedAreaTop", (full_height - rows) / 2)), full_height - 1)
    west, north = 360 * left / full_width - 180, 90 - 180 * top / full_height
    span = 360 if columns >= full_width - 1 else 360 * columns / full_width
    return Coverage((west, west + span), (max(-90, north - 180 * rows / full_height), north))
