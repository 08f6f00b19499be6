"""Reprojects a data set, or images without labels, into a new folder."""

import functools
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..geometry import Camera, save_camera
from ..labels import Description, LabelledImage, read_description
from ..labels.dataset import load_and_report
from ..labels.description import CAMERA_FILE_NAMES, FILE_NAMES
from ..labels.export import Place, export
from ..labels.images import IMAGE_SUFFIXES, files_in, strip_coverage
from ..labels.survey import Survey
from .images import image_header, read_image, write_image
from .placing import dataset_camera, image_camera, usable_labels, with_halves_joined
from .reprojection import Reprojection, at_height_of
from .writing import in_threads, new_folder


def reproject_files(
    given: Path, output: Path, target: Camera, source_file: Path | None = None
) -> int:
    """Returns the number of images written."""
    one_image = given.suffix.lower() in IMAGE_SUFFIXES and not given.is_dir()
    description = Description(given.parent) if one_image else read_description(given)
    labelled = not one_image and bool(description.splits or Survey(description.root).has_labels())
    if not labelled and not source_file:
        description = _of_enclosing_set(description)
    description = replace(description, camera_file=source_file or description.camera_file)
    source = dataset_camera(description)
    target, lock = at_height_of(source, target), threading.Lock()
    between = functools.lru_cache(maxsize=4)(functools.partial(Reprojection, target=target))

    def carry(place: Place) -> LabelledImage:
        image, path = place
        size, _, coverage, *_ = image_header(image.path)
        if not description.states_camera:
            coverage = coverage or strip_coverage(size)
        own = image_camera(source, size, coverage, str(image.path))
        with lock:
            reprojection = between(own)
        write_image(path, reprojection.image(read_image(image.path, shrink=reprojection.shrink)))
        labels = map(reprojection.label, with_halves_joined(usable_labels(image, own), own))
        size = (target.width, target.height)
        return replace(image, path=path, size=size, labels=[label for label in labels if label])

    def carry_all(places: Sequence[Place]) -> list[LabelledImage]:
        return in_threads(carry, places, "Writing")

    with new_folder(output) as draft:
        save_camera(target, draft / "camera.yaml")
        if labelled:
            return export(load_and_report(description), draft, "coco", carry_all)
        if not (files := [given] if one_image else files_in(description.root, IMAGE_SUFFIXES)):
            raise InputError(f"Found no images and no labels in {given}")
        return len(carry_all([(LabelledImage(f.stem, f, f), draft / f.name) for f in files]))


def _of_enclosing_set(description: Description) -> Description:
    """Images without labels may lie in a data set's folder, or in one of its subfolders."""
    for home in (description.root, description.root.resolve().parent):
        if any((home / name).exists() for name in (*FILE_NAMES, *CAMERA_FILE_NAMES)):
            return replace(read_description(home), root=description.root)
    return description
