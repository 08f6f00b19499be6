"""What an image file says of itself, read without decoding its pixels."""

import os
import struct
import threading
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from PIL import ExifTags, Image

from ..conventions import ORIENTATIONS, Coverage, turned_size
from .panorama_tags import GPANO, TIFF, tagged_coverage, xmp_tags

LONGEST_SIDE = 32_000  # OpenCV samples no larger image
MOST_PIXELS = 320_000_000  # a 24K panorama fits, and takes 1 GB

_TOO_LARGE = f"it is over the limit of {MOST_PIXELS // 10**6} megapixels"
_PNG_TAIL = 2**16  # bytes in which metadata after the pixels is looked for
# How Pillow's parsers report damage, besides OSError.
_DAMAGE = (SyntaxError, ValueError, TypeError, LookupError, OverflowError, EOFError, struct.error)
_PILLOW = threading.RLock()


class Header(NamedTuple):
    """An image, as it is shown.

    Attributes:
        size: its width and height, once its orientation has turned it.
        coverage: what its tags say of its camera.
        format: Pillow's name, such as "JPEG".
        plain: whether it is grey or RGB, without transparency.
        turned_by: "EXIF" or "XMP", whichever gives its orientation. Empty if it is stored upright.
        xmp: its XMP packet, if it has one.
    """

    size: tuple[int, int]
    coverage: Coverage
    format: str
    plain: bool
    turned_by: str
    xmp: bytes

    @property
    def sideways(self) -> bool:
        """Whether its orientation swaps its width and height."""
        return ORIENTATIONS[self.coverage.orientation].transposes


def read_header(path: Path) -> Header:
    """The header of the image file at `path`, or an `OSError` if it is no usable image."""
    with using_pillow(), Image.open(path) as image:
        if image.format == "PNG":
            image.info = _late_metadata(path) | image.info
        return header_of(image)


def header_of(image: Image.Image) -> Header:
    """As `read_header`, for an open `image`. Call it inside `using_pillow`."""
    check_size(*image.size)
    if image.mode == "F":
        raise OSError("its pixels are floating-point numbers; export it with 8 or 16 bits")
    xmp = _xmp_packet(image.info)
    orientation, turned_by = _orientation(image, xmp)
    is_turned = image.format == "TIFF" and turned_by == "EXIF"  # Pillow has done that
    size = image.size if is_turned else turned_size(image.size, orientation)
    coverage = tagged_coverage(xmp_tags(xmp, GPANO), size, "GPano") if xmp else Coverage()
    deep = image.mode.startswith("I")
    plain = deep or (not image.has_transparency_data and image.mode != "CMYK")
    coverage = coverage._replace(orientation=orientation, focal_length=_focal_length(image))
    return Header(size, coverage, image.format or "", plain, turned_by, xmp)


def check_size(width: int, height: int) -> None:
    """Raise an `OSError` if a picture of that size in pixels is empty, or too large to read."""
    if min(width, height) < 1:
        raise OSError("it has no pixels")
    if max(width, height) > LONGEST_SIDE:
        raise OSError(f"it is over the limit of {LONGEST_SIDE:,} pixels a side")
    if width * height > MOST_PIXELS:
        raise OSError(_TOO_LARGE)


@contextmanager
def using_pillow() -> Iterator[None]:
    """In the block, Pillow has our limit of size, does not warn, and raises only `OSError`.

    Both settings are the whole process's, so one thread at a time may be inside.
    """
    with _PILLOW, warnings.catch_warnings(action="ignore"):
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MOST_PIXELS
        try:
            yield
        except Image.DecompressionBombError as error:
            raise OSError(_TOO_LARGE) from error
        except Image.UnidentifiedImageError as error:
            raise OSError("it is damaged, or of an unknown format") from error
        except _DAMAGE as error:
            raise OSError(f"it is damaged ({error})") from error
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _xmp_packet(info: dict[Any, Any]) -> bytes:
    packet = info.get("xmp") or info.get("XML:com.adobe.xmp") or b""
    if isinstance(packet, tuple):  # as some TIFF files store it
        packet = packet[0] if isinstance(packet[0], bytes | str) else bytes(packet)
    return packet.encode() if isinstance(packet, str) else bytes(packet)


def _orientation(image: Image.Image, xmp: bytes) -> tuple[int, str]:
    """EXIF's if it has one, or else XMP's. Damaged EXIF data leaves the pixels usable."""
    in_xmp = xmp_tags(xmp, TIFF).get("Orientation") if xmp else None
    by_xmp = next((number for number in ORIENTATIONS if str(number) == in_xmp), 1)
    by_exif, is_copied = None, False
    with suppress(OSError, *_DAMAGE):
        # The base method, because PNG's own decodes the whole image to look for late EXIF.
        exif = getattr(image, "tag_v2", None) or Image.Image.getexif(image)
        by_exif = exif.get(ExifTags.Base.Orientation)
        if by_exif == by_xmp != 1 and image.format != "TIFF":  # Pillow fills it in from XMP
            stored = Image.Exif()
            stored.load(image.info.get("exif", b""))
            is_copied = ExifTags.Base.Orientation not in stored
    number = next((number for number in ORIENTATIONS if number == by_exif), None)
    orientation, source = (by_xmp, "XMP") if number is None or is_copied else (number, "EXIF")
    return orientation, source if orientation != 1 else ""


def _focal_length(image: Image.Image) -> float:
    if "exif" in image.info:
        with suppress(OSError, *_DAMAGE):
            exif = Image.Image.getexif(image).get_ifd(ExifTags.IFD.Exif)
            return float(int(exif.get(ExifTags.Base.FocalLengthIn35mmFilm, 0)))
    return 0.0


def _late_metadata(png: Path) -> dict[Any, Any]:
    """The EXIF and XMP that follow the pixels, which Pillow finds only by decoding those."""
    with png.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _PNG_TAIL))
        tail = file.read()
    found = {}
    for kind, key in ((b"eXIf", "exif"), (b"iTXtXML:com.adobe.xmp", "xmp")):
        start = tail.rfind(kind)
        if start >= 4:
            end = start + 4 + int.from_bytes(tail[start - 4 : start])
            if zlib.crc32(tail[start:end]).to_bytes(4) == tail[end : end + 4]:
                found[key] = tail[start + len(kind) : end]
    return found
