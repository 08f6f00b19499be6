"""Reprojects a data set, or images without labels, into a new folder."""

import functools
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..conventions import coverage_of
from ..errors import InputError
from ..geometry import Camera, save_camera
from ..io.images import image_header, read_image, write_image
from ..io.listing import IMAGE_SUFFIXES, files_in
from ..io.writing import new_folder
from ..labels import Description, LabelledImage, read_description
from ..labels.dataset import load_and_report
from ..labels.description import CAMERA_FILE_NAMES, FILE_NAMES
from ..labels.export import Place, export
from ..labels.placing import dataset_camera, image_camera, usable_labels, with_halves_joined
from ..labels.survey import Survey
from ..threads import in_threads
from ..views.reprojection import Reprojection, at_height_of


def reproject_files(
    given: Path, output: Path, targets: Mapping[str, Camera], source_file: Path | None = None
) -> int:
    """Each target's images go into the subfolder of its name. Returns their number."""
    one_image = given.suffix.lower() in IMAGE_SUFFIXES and not given.is_dir()
    description = Description(given.parent) if one_image else read_description(given)
    labelled = not one_image and bool(description.splits or Survey(description.root).has_labels())
    if not labelled and not source_file:
        description = _of_enclosing_set(description)
    description = replace(description, camera_file=source_file or description.camera_file)
    if odd := [name for name in targets if Path(name).name != name or name == ".."]:
        raise InputError(f"The camera `{odd[0]}` needs a name that a folder can have")
    carrier = _Carrier(description, len(targets))
    with new_folder(output) as draft:
        views = {draft / k: at_height_of(carrier.source, camera) for k, camera in targets.items()}
        for folder, camera in views.items():
            folder.mkdir(exist_ok=True)
            save_camera(camera, folder / "camera.yaml")
        if labelled:
            dataset = load_and_report(description)
            return sum(
                export(dataset, folder, "coco", functools.partial(carrier.carry_labelled, camera))
                for folder, camera in views.items()
            )
        if not (files := [given] if one_image else files_in(description.root, IMAGE_SUFFIXES)):
            raise InputError(f"Found no images and no labels in {given}")

        def write(file: Path) -> None:
            carrier.write(file, {folder / file.name: camera for folder, camera in views.items()})

        return len(in_threads(write, files, "Writing")) * len(views)


class _Carrier:
    def __init__(self, description: Description, targets: int) -> None:
        self.source, self._stated = dataset_camera(description), description.states_camera
        self._lock, self._between = threading.Lock(), functools.lru_cache(4 * targets)(Reprojection)

    def write(self, file: Path, views: Mapping[Path, Camera]) -> list[Reprojection]:
        """The file is decoded once, and no larger than the views need."""
        size, _, coverage, *_ = image_header(file)
        coverage = coverage_of(size, coverage, self._stated)
        own = image_camera(self.source, size, coverage, str(file))
        with self._lock:
            reprojections = [self._between(own, camera) for camera in views.values()]
        image = read_image(file, shrink=min(each.shrink for each in reprojections))
        for path, reprojection in zip(views, reprojections, strict=True):
            write_image(path, reprojection.image(image))
        return reprojections

    def carry_labelled(self, target: Camera, places: Sequence[Place]) -> list[LabelledImage]:
        def carry(place: Place) -> LabelledImage:
            image, path = place
            (reprojection,) = self.write(image.path, {path: target})
            own, size = reprojection.source, (target.width, target.height)
            labels = map(reprojection.label, with_halves_joined(usable_labels(image, own), own))
            return replace(image, path=path, size=size, labels=[each for each in labels if each])

        return in_threads(carry, places, "Writing")


def _of_enclosing_set(description: Description) -> Description:
    """Images without labels may lie in a data set's folder, or in one of its subfolders."""
    for home in (description.root, description.root.resolve().parent):
        if any((home / name).exists() for name in (*FILE_NAMES, *CAMERA_FILE_NAMES)):
            return replace(read_description(home), root=description.root)
    return description
