"""Finding image files, and their sizes, without decoding them."""

import warnings
from pathlib import Path

from PIL import ExifTags, Image

from .records import clean_name

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")
_EXIF_SIDEWAYS = (5, 6, 7, 8)


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """Sorted, in any letter case, and without hidden files such as macOS's `._name`."""
    entries = folder.iterdir() if folder.is_dir() else ()
    return sorted(p for p in entries if p.suffix.lower() in suffixes and not p.name.startswith("."))


def image_name(file_name: str) -> str:
    """A file's name without its folder or its image or label extension."""
    name = file_name.replace("\\", "/").rpartition("/")[2].strip()
    stem, _, extension = name.rpartition(".")
    return clean_name(stem if f".{extension.lower()}" in (*IMAGE_SUFFIXES, ".xml") else name)


def images_by_name(folder: Path) -> dict[str, Path]:
    return {image_name(path.name): path for path in files_in(folder, IMAGE_SUFFIXES)}


def image_size(path: Path) -> tuple[int, int]:
    """Width and height after the EXIF rotation. Raises `OSError` if it is no usable image."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            # The base method, because PNG's own decodes the whole image to look for late EXIF.
            sideways = Image.Image.getexif(image).get(ExifTags.Base.Orientation) in _EXIF_SIDEWAYS
            already_turned = image.format == "TIFF"
            width, height = image.size
    except Image.DecompressionBombError as error:
        raise OSError("the image is over the limit of 178 megapixels") from error
    return (height, width) if sideways and not already_turned else (width, height)
