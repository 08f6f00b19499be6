"""Finds the images and videos to predict on, and what a data set around them says of them."""

import functools
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..geometry import Camera
from ..io.listing import IMAGE_SUFFIXES, files_under
from ..io.values import Identifier
from ..io.video import VIDEO_SUFFIXES
from ..labels import load_dataset, read_description
from ..labels.placing import dataset_camera
from ..labels.survey import Survey
from .journal import JOURNAL

PICTURES = "pictures"
# What cameras save, and has to be exported first. Such files are reported, not passed over.
RAW_SUFFIXES = (".heic", ".heif", ".dng", ".insp", ".insv", ".360", ".osv")
_SUFFIXES = (*IMAGE_SUFFIXES, *VIDEO_SUFFIXES, *RAW_SUFFIXES, ".avif")
_SET_SUFFIXES = (".json", ".xml", ".yaml", ".yml")
_HOMES_ABOVE = 2  # a data set's images lie at most so deep, as in images/val/

logger = logging.getLogger(__name__)
Ids = tuple[Identifier | None, dict[str, Identifier]]


@dataclass(frozen=True)
class Input:
    path: Path
    name: Path  # below the folder that was given
    camera: Camera | None
    image_id: Identifier | None
    category_ids: dict[str, Identifier]

    @property
    def is_video(self) -> bool:
        return self.path.suffix.lower() in VIDEO_SUFFIXES


def find_inputs(given: Sequence[Path], with_cameras: bool = True) -> list[Input]:
    """Each file once. The pictures in a folder of results are no inputs."""
    found: dict[Path, Input] = {}
    around = _Surroundings(with_cameras)
    for path in given:
        if not path.exists():
            raise InputError(f"There is no image, video or folder at {path}")
        is_set = path.is_file() and path.suffix.lower() in _SET_SUFFIXES
        if not (inputs := list(around.listed_in(path) if is_set else around.files_at(path))):
            raise InputError(f"Found no images or videos in {path}")
        for each in inputs:
            found.setdefault(each.path.resolve(), each)
    return list(found.values())


class _Surroundings:
    def __init__(self, with_cameras: bool) -> None:
        self._camera = functools.cache(_camera_of) if with_cameras else lambda _: None
        self._ids = functools.cache(_ids_in)

    def listed_in(self, file: Path) -> Iterator[Input]:
        dataset = load_dataset(file, audit=False)
        for image in (image for images in dataset.splits.values() for image in images):
            ids = image.identifier, dataset.category_ids
            yield Input(image.path, Path(image.path.name), self._camera(file), *ids)

    def files_at(self, path: Path) -> Iterator[Input]:
        folder = path if path.is_dir() else path.parent
        is_results = functools.cache(lambda home: (folder / home / JOURNAL).exists())
        for file in files_under(path, _SUFFIXES) if path.is_dir() else [path]:
            name, real = file.relative_to(folder), file.resolve()
            if any(home.name == PICTURES and is_results(home.parent) for home in name.parents):
                continue
            depth = max(len(name.parts), 1 + _HOMES_ABOVE)
            homes = Path(os.path.normpath(file.absolute())).parents[:depth]
            camera = next(filter(None, map(self._camera, homes)), None)
            known = (ids[real] for ids in map(self._ids, homes) if real in ids)
            yield Input(file, name, camera, *next(known, (None, {})))


def _camera_of(data: Path) -> Camera | None:
    if not os.access(data, os.R_OK) or not (description := read_description(data)).states_camera:
        return None
    logger.warning(f"Taking the camera from {description.camera_file or data}.")
    return dataset_camera(description)


def _ids_in(home: Path) -> dict[Path, Ids]:
    """By each image's real path. Faulty labels do not stand in the way of predicting."""
    with suppress(InputError, OSError):
        description = read_description(home)
        if description.splits or Survey(description.root).has_labels():
            data = load_dataset(description, audit=False)
            return {x.path.resolve(): (x.identifier, data.category_ids) for x in data.images}
    return {}
