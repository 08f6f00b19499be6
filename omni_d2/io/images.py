"""Reading and writing image files."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageCms, ImageOps

from ..errors import UnreadableImage
from .image_headers import Header, read_header

_REDUCED = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}


@contextmanager
def _reading(path: Path | str) -> Iterator[None]:
    try:
        yield
    except (OSError, cv2.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise UnreadableImage(f"Cannot read the image {path}: {reason}") from error


def image_header(path: Path | str) -> Header:
    with _reading(path):
        return read_header(Path(path))


def read_image(path: Path | str, flags: int = cv2.IMREAD_COLOR, shrink: float = 1) -> np.ndarray:
    """8-bit BGR, turned as its EXIF orientation says, unless OpenCV's `flags` say otherwise.

    What is transparent is black. A JPEG may come up to `shrink` times smaller, which is faster.
    """
    header = image_header(path)  # refuses a huge image before decoding it
    with _reading(path):
        if flags == cv2.IMREAD_COLOR and not header.plain:
            return _with_colours_resolved(Path(path))
        if flags == cv2.IMREAD_COLOR and header.format in ("JPEG", "MPO"):
            fitting = (k for k in _REDUCED if k <= shrink and not any(s % k for s in header.size))
            flags = _REDUCED.get(next(fitting, 1), flags)
        if (image := cv2.imdecode(np.fromfile(path, np.uint8), flags)) is None:
            raise OSError("it is damaged, or of an unknown format")
        return image


def _with_colours_resolved(path: Path) -> np.ndarray:
    """OpenCV would drop the transparency, and a CMYK image's profile."""
    content = io.BytesIO(path.read_bytes())  # from a path, Pillow misreads a sideways TIFF
    with warnings.catch_warnings(action="ignore"), Image.open(content) as stored:
        image = ImageOps.exif_transpose(stored)
        if image.mode == "CMYK" and (profile := stored.info.get("icc_profile")):
            profiles = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, *profiles, outputMode="RGB") or image
        pixels = np.asarray(image.convert("RGBA").convert("RGBa"))
    return cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGR)


def write_image(path: Path | str, image: np.ndarray) -> None:
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_image(image, path.suffix))


def encode_image(image: np.ndarray, suffix: str) -> bytes:
    return cv2.imencode(suffix, image)[1].tobytes()
