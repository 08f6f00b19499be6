"""Which camera a data set states, for its own images and for any others that lie in it."""

import os
from pathlib import Path

from ..geometry import Camera, Equirectangular, load_camera
from .description import Description, read_description

_LEVELS_ABOVE = 2  # a data set's images lie at most so deep, as in images/val/


def stated_camera(description: Description) -> Camera | None:
    """The camera that `description` gives, if any. `image_camera` fits it to each image."""
    if description.camera_file:
        return load_camera(description.camera_file)
    return Equirectangular(2, 1, description.latitude) if description.latitude else None


def enclosing_folders(folder: Path, given: Path | None = None) -> list[Path]:
    """The folders that may be the root of a data set with images in `folder`, the nearest first.

    They are `folder` and two above it, and further up to `given`, the folder that a user named.
    """
    levels = len(folder.relative_to(given).parts) if given else 0
    absolute = Path(os.path.normpath(folder.absolute()))
    return [absolute, *absolute.parents[: max(levels, _LEVELS_ABOVE)]]


def description_around(folder: Path, given: Path | None = None) -> Description | None:
    """That of the nearest of the `enclosing_folders` of `folder` and `given` to state a camera."""
    for home in enclosing_folders(folder, given):
        if os.access(home, os.R_OK) and (description := read_description(home)).states_camera:
            return description
    return None
