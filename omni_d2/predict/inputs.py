"""Finds the images and videos to predict on, and what a data set around them says of them."""

import functools
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..geometry import Camera
from ..io.listing import IMAGE_SUFFIXES, files_under, is_output
from ..io.values import Identifier
from ..io.video import VIDEO_SUFFIXES
from ..labels import Description, load_dataset, read_description
from ..labels.cameras import description_around, enclosing_folders, stated_camera
from ..labels.survey import Survey

# What cameras save, and has to be exported first. Such files are reported, not passed over.
RAW_SUFFIXES = (".heic", ".heif", ".dng", ".insp", ".insv", ".360", ".osv")
_SUFFIXES = (*IMAGE_SUFFIXES, *VIDEO_SUFFIXES, *RAW_SUFFIXES, ".avif")
_SET_SUFFIXES = (".json", ".xml", ".yaml", ".yml")

logger = logging.getLogger(__name__)

Ids = tuple[Identifier | None, dict[str, Identifier]]


@dataclass(frozen=True)
class Input:
    """One image or video.

    Attributes:
        name: its path below the folder that was given.
        camera: the one that the user or a data set around it states, if any.
        image_id, category_ids: as the labels of a data set around it have them, if any.
    """

    path: Path
    name: Path
    camera: Camera | None = None
    image_id: Identifier | None = None
    category_ids: dict[str, Identifier] = field(default_factory=dict)

    @property
    def is_video(self) -> bool:
        """Whether its name is a video's."""
        return self.path.suffix.lower() in VIDEO_SUFFIXES


def find_inputs(given: Sequence[Path], camera: Camera | None = None) -> list[Input]:
    """Each image and video once, but for those that omni_d2 drew.

    Args:
        given: images, videos, folders and data set files.
        camera: that of them all, in place of any that a data set states.
    """
    found: dict[Path, Input] = {}
    around = _Surroundings(camera)
    for path in given:
        if not path.exists():
            raise InputError(f"There is no image, video or folder at {path}")
        if path.is_file() and is_output(path):
            logger.warning(f"Passing over {path}, which is one of omni_d2's results.")
            continue
        is_set = path.is_file() and path.suffix.lower() in _SET_SUFFIXES
        inputs = list(around.listed_in(path) if is_set else around.files_at(path))
        if not inputs:
            raise InputError(f"Found no images or videos in {path}, but for any that omni_d2 drew")
        for each in inputs:
            found.setdefault(each.path.resolve(), each)
    if not found:
        raise InputError("All of the inputs are omni_d2's own results")
    return list(found.values())


class _Surroundings:
    def __init__(self, camera: Camera | None) -> None:
        self._given_camera = camera
        self._camera_around = functools.cache(self._find_camera)
        self._ids = functools.cache(_ids_in)

    def listed_in(self, file: Path) -> Iterator[Input]:
        dataset = load_dataset(file, audit=False)
        camera = self._given_camera or _camera_of(dataset.description)
        for images in dataset.splits.values():
            for image in images:
                ids = image.identifier, dataset.category_ids
                yield Input(image.path, Path(image.path.name), camera, *ids)

    def files_at(self, path: Path) -> Iterator[Input]:
        folder = path if path.is_dir() else path.parent
        for file in files_under(path, _SUFFIXES) if path.is_dir() else [path]:
            camera = self._given_camera or self._camera_around(file.parent, folder)
            real, homes = file.resolve(), enclosing_folders(file.parent, folder)
            known = (ids[real] for ids in map(self._ids, homes) if real in ids)
            yield Input(file, file.relative_to(folder), camera, *next(known, (None, {})))

    def _find_camera(self, folder: Path, given: Path) -> Camera | None:
        description = description_around(folder, given)
        return _camera_of(description) if description else None


def _camera_of(description: Description) -> Camera | None:
    if description.states_camera:
        _report_source(description.camera_file or description.root)
    return stated_camera(description)


@functools.cache
def _report_source(path: Path) -> None:
    logger.info(f"Taking the camera from {path}.")


def _ids_in(home: Path) -> dict[Path, Ids]:
    """By each image's real path. Faulty labels do not stand in the way of predicting."""
    with suppress(InputError, OSError):
        description = read_description(home)
        if description.splits or Survey(description.root).has_labels():
            data = load_dataset(description, audit=False)
            return {x.path.resolve(): (x.identifier, data.category_ids) for x in data.images}
    return {}
