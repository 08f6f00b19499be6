"""Finds images and videos, and names those that cannot be read, so that none is lost unseen."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from .listing import IMAGE_SUFFIXES, files_in, folders_under

VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".asf", ".gif"),
    *(".ts", ".mts", ".m2ts", ".vob", ".flv", ".3gp", ".3g2", ".ogv", ".mxf", ".dav"),
    *(".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg", ".y4m"),
)
_RARE_IMAGES = (".jfif", ".jpe", ".mpo", ".avif", ".jp2", ".ppm", ".pgm", ".pbm", ".pnm")
# A 360-degree camera's own files: a JPEG or an MP4, with the lenses side by side.
_UNSTITCHED_VIDEO = ".insv"
_UNSTITCHED = (".insp", _UNSTITCHED_VIDEO)
_TO_EXPORT = (
    *(".heic", ".heif", ".hif", ".jxl", ".exr", ".hdr", ".psd", ".tga", ".360", ".osv"),
    *(".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2", ".gpr", ".braw"),
)
_SUFFIXES = (*IMAGE_SUFFIXES, *_RARE_IMAGES, *VIDEO_SUFFIXES, *_UNSTITCHED, *_TO_EXPORT)

_NO_MEDIA = (".txt", ".xml", ".json", ".yaml", ".yml", ".csv", ".m4a")
_ALSO_TYPESCRIPT = (".ts", ".mts")
_SIGNATURES = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8|II\*\0|MM\0\*|RIFF....(WEBP|AVI )|....ftyp|\x1a\x45\xdf\xa3",
    re.DOTALL,
)
_EXAMPLES = 3

logger = logging.getLogger(__name__)


def is_video(path: Path) -> bool:
    """Whether `path` has a video's extension."""
    return path.suffix.lower() in (*VIDEO_SUFFIXES, _UNSTITCHED_VIDEO)


def is_media(path: Path) -> bool:
    """Whether `path` has the extension of an image or a video, readable or not."""
    return path.suffix.lower() in _SUFFIXES


def check_readable(path: Path, with_rig: bool) -> None:
    """Raise an `InputError` if the extension of `path` says that it must be exported first.

    Args:
        with_rig: whether its lenses are known, so that it need not be stitched yet.
    """
    suffix, advice = path.suffix.lower(), f"Cannot read {path}: export it as JPEG or MP4 first"
    if suffix in _TO_EXPORT:
        raise InputError(advice)
    if suffix in _UNSTITCHED and not with_rig:
        raise InputError(f"{advice}, or give the rig of its lenses")


def media_under(folder: Path) -> list[Path]:
    """The images and videos in `folder` and below it, but for omni_d2's own outputs.

    A file that is one by its content alone is left out, with a warning.
    """
    found: list[Path] = []
    misnamed: list[Path] = []
    for home in folders_under(folder):
        found += (file for file in files_in(home, _SUFFIXES) if _is_as_named(file))
        misnamed += _misnamed_in(home)
    if misnamed:
        report_passed_over(misnamed, "their extensions are not those of images or videos")
    return found


def report_passed_over(files: list[Path], reason: str) -> None:
    """Warn once of all `files`, which are left out for that `reason`."""
    more = f" and {len(files) - _EXAMPLES} more" if len(files) > _EXAMPLES else ""
    logger.warning(f"Passing over {', '.join(map(str, files[:_EXAMPLES]))}{more}: {reason}.")


def _is_as_named(file: Path) -> bool:
    if file.suffix.lower() in _ALSO_TYPESCRIPT:
        head = _head(file)
        return not file.is_dir() and (not head or b"\0" in head)
    return not file.is_dir()


def _misnamed_in(folder: Path) -> Iterator[Path]:
    for file in sorted(folder.iterdir()):
        is_known = file.name.lower().endswith(_SUFFIXES + _NO_MEDIA) or file.name[0] == "."
        if not is_known and _SIGNATURES.match(_head(file)):
            yield file


def _head(file: Path) -> bytes:
    if not file.is_file():
        return b""
    try:
        with file.open("rb") as stream:
            return stream.read(1024)
    except OSError:
        return b""
