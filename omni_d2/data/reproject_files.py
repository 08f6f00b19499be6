"""Reprojects a data set, or images without labels, into a new folder."""

import functools
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import yaml

from ..errors import InputError
from ..geometry import Camera, save_camera
from ..labels import Dataset, Description, LabelledImage, read_description
from ..labels.description import CAMERA_FILE_NAMES, FILE_NAMES, FORMAT_VERSION
from ..labels.images import IMAGE_SUFFIXES, files_in
from ..labels.sources import has_labels
from .catalog import load_and_report
from .images import read_image, write_image
from .placing import dataset_camera, usable_labels, with_halves_joined
from .reprojection import Reprojection, at_height_of
from .writing import in_threads, new_folder, write_split

Carry = Callable[[LabelledImage, Path], LabelledImage]


def reproject_files(
    given: Path, output: Path, target: Camera, source_file: Path | None = None
) -> int:
    """Returns the number of images written."""
    one_image = given.suffix.lower() in IMAGE_SUFFIXES and not given.is_dir()
    description = Description(given.parent) if one_image else read_description(given)
    labelled = not one_image and bool(description.splits or has_labels(description.root))
    if not (
        labelled or source_file
    ):  # the images may lie in a data set's folder, or in one of its subfolders
        homes = description.root, description.root.resolve().parent
        names = (*FILE_NAMES, *CAMERA_FILE_NAMES)
        if home := next((h for h in homes if any((h / name).exists() for name in names)), None):
            description = replace(read_description(home), root=description.root)
    description = replace(description, camera_file=source_file or description.camera_file)
    source = dataset_camera(description)
    target = at_height_of(source, target)
    lock, between = (
        threading.Lock(),
        functools.lru_cache(maxsize=4)(functools.partial(Reprojection, target=target)),
    )

    def carry(image: LabelledImage, path: Path) -> LabelledImage:
        picture = read_image(image.path)
        own = source.for_image(picture.shape[1], len(picture), str(image.path))
        with lock:
            reprojection = between(own)
        write_image(path, reprojection.image(picture))
        labels = map(reprojection.label, with_halves_joined(usable_labels(image, own), own))
        size = (target.width, target.height)
        return replace(image, path=path, size=size, labels=[label for label in labels if label])

    with new_folder(output) as draft:
        save_camera(target, draft / "camera.yaml")
        if labelled:
            return _carry_dataset(load_and_report(description), draft, carry)
        if not (files := [given] if one_image else files_in(description.root, IMAGE_SUFFIXES)):
            raise InputError(f"Found no images and no labels in {given}")
        jobs = [(LabelledImage(file.stem, file, file), draft / file.name) for file in files]
        return len(in_threads(lambda job: carry(*job), jobs, "Writing"))


def _carry_dataset(dataset: Dataset, folder: Path, carry: Carry) -> int:
    names = list(dict.fromkeys([*dataset.classes, *dataset.object_counts]))
    splits, count = {}, 0
    for number, (split, images) in enumerate(dataset.splits.items()):
        stem = split if split.isidentifier() else f"split{number}"
        usable = [image for image in images if image.usable]
        paths = [folder / stem / name for name in _distinct_names(usable)]
        jobs = list(zip(usable, paths, strict=True))
        write_split(folder / f"{stem}.json", lambda job: carry(*job), jobs, names)
        splits[split], count = {"labels": f"{stem}.json"}, count + len(jobs)
    ignored = [name for name in names if name not in dataset.classes]
    described = {"version": FORMAT_VERSION, "classes": dataset.classes, "ignore": ignored}
    content = yaml.safe_dump(described | {"splits": splits}, sort_keys=False)
    (folder / "dataset.yaml").write_text(content)
    return count


def _distinct_names(images: Sequence[LabelledImage]) -> list[str]:
    """Their own file names, or all of them numbered if any two are alike."""
    names = [image.path.name for image in images]
    if max(Counter(name.casefold() for name in names).values(), default=1) == 1:
        return names
    return [f"{number:06d}_{name}" for number, name in enumerate(names)]
