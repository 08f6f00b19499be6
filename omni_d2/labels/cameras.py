"""Which camera a data set states, for its own images and for any others that lie in it."""

import functools
import logging
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..geometry import Camera, Equirectangular, load_camera
from ..io.documents import read_head
from ..views.rigs import SharedRig, load_camera_or_rig
from .description import CAMERA_FILE_NAMES, FILE_NAMES, Description, read_description
from .identifiers import identifiers_in

_LEVELS_ABOVE = 2  # a data set's images lie at most so deep, as in images/val/
_CAMERA_KEYS = re.compile(
    r"(?:^|[{,])\s*[\"']?(?:model|calibration|mount|camera|cameras|camchain|cam0|latitude|radius|fov"
    r"|focal|centre|xi|k|intrinsics|model_type|camera_?(?:matrix|model)|dist\w*)[\"']?\s*:",
    re.IGNORECASE | re.MULTILINE,
)

logger = logging.getLogger(__name__)


class Stated(NamedTuple):
    """A data set's `description`, and the `camera` that it states."""

    description: Description
    camera: Camera | SharedRig


def stated_camera(description: Description) -> Camera | None:
    """The camera that `description` gives, if any. `image_camera` fits it to each image."""
    if description.camera_file:
        return load_camera(description.camera_file)
    return Equirectangular(2, 1, description.latitude) if description.latitude else None


def stated_camera_or_rig(description: Description) -> Camera | SharedRig | None:
    """As `stated_camera`, for images without labels, which may hold several lenses each."""
    if description.camera_file:
        return load_camera_or_rig(description.camera_file)
    return stated_camera(description)


def enclosing_folders(folder: Path, given: Path | None = None) -> list[Path]:
    """The folders that may be the root of a data set with images in `folder`, the nearest first.

    They are `folder` and two above it, and further up to `given`, the folder that a user named.
    """
    absolute = Path(os.path.normpath(folder.absolute()))
    return [absolute, *absolute.parents[: max(_depth(folder, given), _LEVELS_ABOVE)]]


def description_around(
    folder: Path, given: Path | None = None, files: Collection[Path] = ()
) -> Stated | None:
    """Look for the nearest of the `enclosing_folders` to state a camera.

    A broken file there may be anything's, and is then passed over with a warning.

    Args:
        folder: where some images or videos lie.
        given: the folder that a user named, if `folder` lies in it.
        files: those images or videos.

    Raises:
        InputError: if a broken file is plainly meant for them. It lies in `folder` or in `given`,
            or its data set lists one of them, or it is one folder up and has a camera's keys.
    """
    for level, home in enumerate(enclosing_folders(folder, given)):
        if not os.access(home, os.R_OK):
            continue
        try:
            description = read_description(home)
            camera = stated_camera_or_rig(description)
        except InputError as error:
            is_near = level <= _depth(folder, given) or (level == 1 and _has_camera_keys(home))
            if is_near or identifiers_in(home, files) or identifiers_in(home, files, bare=True):
                raise
            _report_broken(str(error))
            continue
        if camera is not None:
            return Stated(description, camera)
    return None


def _depth(folder: Path, given: Path | None) -> int:
    return len(folder.relative_to(given).parts) if given else 0


def _has_camera_keys(home: Path) -> bool:
    heads = (read_head(home / name) for name in (*CAMERA_FILE_NAMES, *FILE_NAMES))
    return any(map(_CAMERA_KEYS.search, heads))


@functools.cache
def _report_broken(error: str) -> None:
    logger.warning(f"A file above the input is broken, and no camera is taken from it. {error}")
