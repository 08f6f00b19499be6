"""Reading and writing images, which are [height, width, 3] uint8 BGR arrays."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageCms

from ..conventions import ORIENTATIONS, Coverage
from ..errors import UnreadableImage
from .image_headers import Header, header_of, read_header, using_pillow

_REDUCED = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}


@contextmanager
def _reading(name: Path | str) -> Iterator[None]:
    try:
        yield
    except (OSError, cv2.error, ImageCms.PyCMSError) as error:
        reason = getattr(error, "strerror", None) or error
        raise UnreadableImage(f"Cannot read the image {name}: {reason}") from error


def image_header(path: Path | str) -> Header:
    """The header of the image file at `path`, or an `UnreadableImage` error."""
    with _reading(path):
        return read_header(Path(path))


def read_image(path: Path | str, flags: int = cv2.IMREAD_COLOR, shrink: float = 1) -> np.ndarray:
    """Read an image file, turned as its EXIF or XMP orientation says.

    Args:
        flags: OpenCV's, for other channels or depths. `IMREAD_UNCHANGED` also turns nothing.
        shrink: a JPEG may come up to so many times smaller, which is faster.

    Returns:
        By default [height, width, 3] uint8 BGR, in which what is transparent is black.

    Raises:
        UnreadableImage: if the file is missing, damaged or too large.
    """
    header = image_header(path)  # refuses a huge image before decoding it
    with _reading(path):
        if flags == cv2.IMREAD_COLOR and not header.plain:
            image = _read_by_pillow(Path(path))
        else:
            image = _read_by_opencv(Path(path), header, flags, shrink)
    is_turned = header.format == "TIFF" and header.turned_by == "EXIF"  # both libraries do that
    if is_turned or flags == cv2.IMREAD_UNCHANGED:
        return image
    return turn_image(image, header.coverage.orientation)


def from_pillow(image: Image.Image) -> tuple[np.ndarray, Coverage]:
    """The pixels that `read_image` would give of a PIL `image` of any mode, and its tags."""
    file = getattr(image, "filename", "")
    if image.format == "TIFF" and file and getattr(image, "tile", None) and not image.tell():
        return read_image(file), image_header(file).coverage  # loading it would drop its tags
    with _reading(file or "in memory"):
        with using_pillow():
            image.load()
            coverage = header_of(image).coverage
        return turn_image(_as_bgr(image), coverage.orientation), coverage


def turn_image(image: np.ndarray, orientation: int) -> np.ndarray:
    """The stored pixels `image` as they are shown, by an EXIF `orientation` from 1 to 8."""
    steps = ORIENTATIONS[orientation]
    if steps.transposes:
        image = cv2.transpose(image)
    if steps.flips_x:
        image = cv2.flip(image, 1)
    return cv2.flip(image, 0) if steps.flips_y else image


def _read_by_opencv(path: Path, header: Header, flags: int, shrink: float) -> np.ndarray:
    if flags == cv2.IMREAD_COLOR and header.format in ("JPEG", "MPO"):
        fitting = (k for k in _REDUCED if k <= shrink and not any(s % k for s in header.size))
        flags = _REDUCED.get(next(fitting, 1), flags)
    image = cv2.imdecode(np.fromfile(path, np.uint8), flags | cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None:
        raise OSError("it is damaged, or of an unknown format")
    return image


def _read_by_pillow(path: Path) -> np.ndarray:
    """OpenCV would drop the transparency, and a CMYK image's profile."""
    content = io.BytesIO(path.read_bytes())  # from a path, Pillow misreads a sideways TIFF
    with using_pillow():
        image = Image.open(content)
        image.info.pop("xmp", None)  # by which some versions would turn a TIFF
        if image.format == "TIFF":  # checks its size again
            image.load()
    try:
        return _as_bgr(image)
    except (SyntaxError, ValueError) as error:
        raise OSError(f"it is damaged ({error})") from error


def _as_bgr(image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I"):  # 16 bits, which Pillow would clip
        grey = (np.asarray(image).clip(0, 2**16 - 1) >> 8).astype(np.uint8)
        return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    if image.mode in ("CMYK", "LAB"):
        image = _in_srgb(image)
    if image.mode == "La":
        image = image.convert("LA")
    if not image.has_transparency_data:
        return cv2.cvtColor(np.asarray(image.convert("RGB")), cv2.COLOR_RGB2BGR)
    premultiplied = image if image.mode == "RGBa" else image.convert("RGBA").convert("RGBa")
    return cv2.cvtColor(np.asarray(premultiplied), cv2.COLOR_RGBA2BGR)


def _in_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if not profile:
        return image.convert("RGB")
    profiles = io.BytesIO(profile), ImageCms.createProfile("sRGB")
    return ImageCms.profileToProfile(image, *profiles, outputMode="RGB") or image


def write_image(path: Path | str, image: np.ndarray) -> None:
    """Write the BGR `image` to `path`, in the format of its extension. Its folder is made."""
    path = Path(path)
    if not path.parent.is_dir():  # asking is quicker than trying
        path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_image(image, path.suffix))


def encode_image(image: np.ndarray, suffix: str) -> bytes:
    """The BGR `image` as the content of a file with that `suffix`, such as ".jpg"."""
    return cv2.imencode(suffix, image)[1].tobytes()
