"""Finding image files, and reading their headers without decoding them."""

import os
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image

from .records import Coverage, clean_name

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")
LONGEST_SIDE = 32_000  # OpenCV samples no larger image
_EXIF_SIDEWAYS = (5, 6, 7, 8)
_WIDEST_SPHERE = 2.25  # times its height
_GPANO_TAG = re.compile(rb"GPano:(\w+)Pixels\s*(?:=\s*[\"']|>)\s*(-?\d+(?:\.\d+)?)")


class Header(NamedTuple):
    size: tuple[int, int]  # width and height, after the EXIF rotation
    sideways: bool  # that rotation swapped them
    coverage: Coverage | None  # if GPano tags say that it is a part of a panorama
    format: str
    plain: bool  # grey or RGB, without transparency


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """Sorted, in any letter case, and without hidden files such as macOS's `._name`."""
    names = os.listdir(folder) if folder.is_dir() else ()  # noqa: PTH208  (no Path for the others)
    return [folder / n for n in sorted(names) if n.lower().endswith(suffixes) and n[0] != "."]


def folders_under(folder: Path, skip: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """It and those below it, but for hidden ones. A link that leads back is not followed."""

    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError) and Path(error.filename).name != "lost+found":
            raise error

    visited = set()
    for home, names, _ in os.walk(folder, onerror=fail, followlinks=True):
        if (real := Path(home).resolve()) in visited:
            names.clear()
            continue
        visited.add(real)
        names[:] = sorted(
            n for n in names if n[0] != "." and n != "__MACOSX" and not skip(Path(home, n))
        )
        yield Path(home)


def files_under(folder: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    return (file for home in folders_under(folder) for file in files_in(home, suffixes))


def image_name(file_name: str) -> str:
    """A file's name without its folder or its image or label extension."""
    name = file_name.replace("\\", "/").rpartition("/")[2].strip()
    stem, _, extension = name.rpartition(".")
    known = f".{extension.lower()}" in (*IMAGE_SUFFIXES, ".xml", ".json", ".txt")
    return clean_name(stem if known else name)


def images_by_name(folder: Path) -> dict[str, Path]:
    return {image_name(path.name): path for path in files_in(folder, IMAGE_SUFFIXES)}


def locate_all(names: Sequence[str], folders: Sequence[Path]) -> list[Path]:
    """In the first folder that holds the most of them.

    Their own folders may be another machine's, so leading ones go while the names stay distinct.
    """
    listings: dict[Path, dict[str, Path]] = {}
    paths, best = [Path(name.replace("\\", "/")) for name in names], -1
    for kept in range(max((len(path.parts) for path in paths), default=1), 0, -1):
        tails = [Path(*path.parts[-kept:]) for path in paths]
        sample = tails[:: max(1, len(tails) // 200)]
        if best > len(sample) / 2 or len(set(tails)) < len(set(paths)):
            break
        for folder in folders:
            if (count := sum(_located(folder / tail, listings).exists() for tail in sample)) > best:
                best, chosen = count, (folder, tails)
    return [_located(chosen[0] / tail, listings) for tail in chosen[1]]


def _located(path: Path, listings: dict[Path, dict[str, Path]]) -> Path:
    """The file, even if `path` lacks its extension, or spells its case or accents otherwise."""
    if path.exists():
        return path
    if path.parent not in listings:
        files = files_in(path.parent, IMAGE_SUFFIXES)
        spellings = ((name, file) for file in files for name in (file.stem, file.name))
        listings[path.parent] = {clean_name(name).casefold(): file for name, file in spellings}
    return listings[path.parent].get(clean_name(path.name).casefold(), path)


def image_of(source: Path, stated: str, images: dict[str, Path], folder: Path) -> Path:
    """The image named like the label file. The name `stated` in it is often stale: it is second."""
    name = image_name(source.name)
    stated_file = stated.replace("\\", "/").rpartition("/")[2].strip()
    stated = image_name(stated_file or name)
    if stated == name and stated_file and (folder / stated_file).is_file():
        return folder / stated_file  # which tells a.png from a.jpg
    if source.with_stem(stated).exists():  # that image has labels of its own
        stated = name
    return images.get(name) or images.get(stated) or folder / f"{name}.jpg"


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


def strip_coverage(size: tuple[int, int]) -> Coverage | None:
    """An image much wider than 2:1 is taken for 360 degrees of square pixels along the horizon."""
    width, height = size
    half = 180 * height / width
    return Coverage((-180, 180), (-half, half)) if width > _WIDEST_SPHERE * height else None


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
