"""Finds the images and videos to predict on, and what a data set around them says of them."""

import functools
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import InputError
from ..geometry import Camera
from ..io import media
from ..io.listing import is_output
from ..io.values import Identifier
from ..labels import Description, load_dataset
from ..labels.cameras import description_around, enclosing_folders, stated_camera_or_rig
from ..labels.identifiers import identifiers_in
from ..views.rigs import SharedRig

_SET_SUFFIXES = (".json", ".xml", ".yaml", ".yml")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Input:
    """One image or video.

    Attributes:
        name: its path below the folder that was given.
        camera: the one that the user or a data set around it states, if any.
        image_id, category_ids: as the labels of a data set around it have them, if any.
        data_set: the folder or file of that data set.
        fault: why its camera is not known, if the file that states it is broken.
    """

    path: Path
    name: Path
    camera: Camera | SharedRig | None = None
    image_id: Identifier | None = None
    category_ids: dict[str, Identifier] = field(default_factory=dict)
    data_set: Path | None = None
    fault: str = ""

    @property
    def is_video(self) -> bool:
        """Whether its name is a video's."""
        return media.is_video(self.path)

    @property
    def has_rig(self) -> bool:
        """Whether it holds several lenses, and is stitched before it is searched."""
        return isinstance(self.camera, SharedRig)


def find_inputs(given: Sequence[Path], camera: Camera | SharedRig | None = None) -> list[Input]:
    """Each image and video once, but for those that omni_d2 drew.

    Args:
        given: images, videos, folders and data set files.
        camera: that of them all, in place of any that a data set states.

    Raises:
        InputError: if one of `given` holds none, or all that were found have a `fault`.
    """
    found: dict[Path, Input] = {}
    for path in given:
        if not path.exists():
            raise InputError(f"There is no image, video or folder at {path}")
        if path.is_file() and is_output(path):
            logger.warning(f"Passing over {path}, which is one of omni_d2's results.")
            continue
        is_set = path.is_file() and path.suffix.lower() in _SET_SUFFIXES
        inputs = list(_listed_in(path, camera) if is_set else _files_at(path))
        if not inputs:
            raise InputError(f"Found no images or videos in {path}, but for any that omni_d2 drew")
        for each in inputs:
            found.setdefault(each.path.resolve(), each)
    if not found:
        raise InputError("All of the inputs are omni_d2's own results")
    inputs = _with_surroundings(found, camera)
    if all(each.fault for each in inputs):
        raise InputError(inputs[0].fault)
    return inputs


def _listed_in(file: Path, camera: Camera | SharedRig | None) -> Iterator[Input]:
    dataset = load_dataset(file, audit=False)
    if camera is None and dataset.description.states_camera:
        camera = stated_camera_or_rig(dataset.description)
        _report_camera(dataset.description)
    for images in dataset.splits.values():
        for image in images:
            ids = image.identifier, dataset.category_ids
            yield Input(image.path, Path(image.path.name), camera, *ids, file)


def _files_at(path: Path) -> list[Input]:
    if path.is_dir():
        return [Input(file, file.relative_to(path)) for file in media.media_under(path)]
    return [Input(path, Path(path.name))]


def _with_surroundings(found: dict[Path, Input], camera: Camera | SharedRig | None) -> list[Input]:
    """The inputs, which are `found` by their real paths, with their cameras and ids.

    Files are looked up together, so that each label file is searched once for each folder.
    """
    neighbours: dict[tuple[Path, Path], dict[Path, Input]] = defaultdict(dict)
    for real, each in found.items():
        if each.data_set is None:
            given = each.path.parents[len(each.name.parts) - 1]
            neighbours[each.path.parent, given][real] = each

    completed = dict(found)
    for (folder, given), inputs in neighbours.items():
        files = [each.path for each in inputs.values()]
        own_camera, fault = (camera, "") if camera else _camera_around(folder, given, files)
        lacking = {real: replace(x, camera=own_camera, fault=fault) for real, x in inputs.items()}
        completed |= lacking
        for home in enclosing_folders(folder, given):
            files = [each.path for each in lacking.values()]
            for real, (image_id, ids) in identifiers_in(home, files).items():
                each = lacking.pop(real)
                completed[real] = replace(each, image_id=image_id, category_ids=ids, data_set=home)
    return list(completed.values())


def _camera_around(
    folder: Path, given: Path, files: list[Path]
) -> tuple[Camera | SharedRig | None, str]:
    try:
        stated = description_around(folder, given, files)
    except InputError as error:
        return None, str(error)
    if stated is None:
        return None, ""
    _report_camera(stated.description)
    return stated.camera, ""


def _report_camera(description: Description) -> None:
    _report_once(f"Taking the camera from {description.camera_file or description.root}.")


@functools.cache
def _report_once(message: str) -> None:
    logger.info(message)
