"""Finds the images and videos to predict on, and what a data set around them says of them."""

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..data.placing import dataset_camera
from ..errors import InputError
from ..geometry import Camera
from ..labels import Description, load_dataset, read_description
from ..labels.images import IMAGE_SUFFIXES, files_under
from ..labels.records import Identifier
from ..labels.sources import Sources
from .journal import JOURNAL
from .video import VIDEO_SUFFIXES

_SET_SUFFIXES = (".json", ".xml", ".yaml", ".yml")
PICTURES = "pictures"
_HOMES_ABOVE = 2  # a data set's images lie at most so deep, as in images/val/


@dataclass(frozen=True)
class Input:
    path: Path
    name: Path  # below the folder that was given
    image_id: Identifier | None = None
    camera: Camera | None = None

    @property
    def is_video(self) -> bool:
        return self.path.suffix.lower() in VIDEO_SUFFIXES


@dataclass
class _DataSet:
    camera: Camera | None = None
    ids: dict[Path, Identifier] = field(default_factory=dict)  # by each image's real path


def find_inputs(given: Sequence[Path]) -> list[Input]:
    """Each file once. The pictures in a folder of results are no inputs."""
    found: dict[Path, Input] = {}
    set_in = functools.cache(_set_in)
    for path in given:
        if not path.exists():
            raise InputError(f"There is no image, video or folder at {path}")
        if path.is_file() and path.suffix.lower() in _SET_SUFFIXES:
            inputs = list(_listed_in(read_description(path)))
        else:
            inputs = list(_files_at(path, set_in))
        if not inputs:
            raise InputError(f"Found no images or videos in {path}")
        found |= {each.path.resolve(): each for each in inputs if each.path.resolve() not in found}
    return list(found.values())


def _listed_in(description: Description) -> Iterator[Input]:
    camera = dataset_camera(description) if description.states_camera else None
    for images in load_dataset(description).splits.values():
        for image in images:
            yield Input(image.path, Path(image.path.name), image.identifier, camera)


def _files_at(path: Path, set_in: Callable[[Path, bool], _DataSet]) -> Iterator[Input]:
    folder = path if path.is_dir() else path.parent
    is_results = functools.cache(lambda home: (home / JOURNAL).exists())
    for file in files_under(path, IMAGE_SUFFIXES + VIDEO_SUFFIXES) if path.is_dir() else [path]:
        name = file.relative_to(folder)
        if any(home.name == PICTURES and is_results(folder / home.parent) for home in name.parents):
            continue
        homes, real = Path(os.path.normpath(file.absolute())).parents, file.resolve()
        camera = image_id = None
        for depth, home in enumerate(homes[: max(len(name.parts), 1 + _HOMES_ABOVE)]):
            around = set_in(home, depth < len(name.parts))
            if real in around.ids or (around.camera and depth < len(name.parts)):
                camera, image_id = around.camera, around.ids.get(real)
                break
        yield Input(file, name, image_id, camera)


def _set_in(home: Path, was_given: bool) -> _DataSet:
    """Faulty labels never stand in the way. A faulty camera does, in a folder that was given."""
    found = _DataSet()
    try:
        if (description := read_description(home)).states_camera:
            found.camera = dataset_camera(description)
    except (InputError, OSError):
        if was_given:
            raise
        return found
    with suppress(InputError, OSError):
        if description.splits or Sources(description.root).has_labels():
            images = load_dataset(description).images
            found.ids = {image.path.resolve(): image.identifier for image in images}
    return found
