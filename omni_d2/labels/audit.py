"""Looks for what a data set's folder holds, and its splits leave out."""

from collections.abc import Iterator
from pathlib import Path

from ..io.listing import IMAGE_SUFFIXES, files_in
from .locating import image_name
from .records import LabelledImage, Problem
from .sources import Sources
from .splits import Splits, paths_of
from .survey import summarised


def unlabelled_images(sources: Sources, images: list[LabelledImage]) -> Iterator[Problem]:
    """The images beside `images` that no label file covers.

    Tools with a file per image save none for an image without objects, or for a skipped one.
    """
    failed = {image_name(file.name) for file in _files_with_problems(sources)}
    per_image = (image for image in images if image_name(image.source.name) == image.name)
    folders = {image.path.parent for image in per_image if not image.in_shares}
    known = paths_of(images) if folders else set()
    for folder in sorted(folders):
        for file in files_in(folder, IMAGE_SUFFIXES):
            if file not in known and image_name(file.name) not in failed:
                message = "it has no labels in the data set's format, so it is left out"
                yield Problem("unlabelled image", str(file), message)


def unused_labels(
    sources: Sources, images: list[LabelledImage], splits: Splits
) -> Iterator[Problem]:
    """The label files that were not read, and those of `images` that are in none of `splits`."""
    survey = sources.survey
    read = {image.source for image in images} | _files_with_problems(sources)
    read_folders = {folder.resolve() for folder in {file.parent for file in read}}
    reasons: dict[Path, str] = {}
    for source in survey.sources():
        is_read = source.kind == "yolo" and source.folder.resolve() in read_folders
        if source in sources.left_out or (sources.by_data_yaml and not is_read):
            reason = sources.left_out.get(source, "it is in no split")
            reasons |= dict.fromkeys(source.files, f"{reason}; a description file can name it")
    reasons |= {path: survey.passed_over[path] for path in sorted(survey.suspects - read)}
    for path, reason in summarised(reasons).items():
        yield Problem("unused labels", str(path), reason)
    chosen = {image.path for split in splits.values() for image in split}
    left = [image for image in images if image.usable and image.path not in chosen]
    if left:
        message = f"{len(left)} labelled images are in no split, such as this one"
        yield Problem("unused labels", str(left[0].path), message)


def _files_with_problems(sources: Sources) -> set[Path]:
    return {Path(problem.file) for found in sources.label_sets for problem in found.problems}
