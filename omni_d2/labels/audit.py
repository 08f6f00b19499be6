"""Looks for what a data set's folder holds, and its splits leave out."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..io.documents import read_head
from ..io.listing import IMAGE_SUFFIXES, files_in
from .formats.yolo import is_surely_yolo
from .locating import image_name
from .records import LabelledImage, Problem
from .sources import Sources
from .splits import Splits, paths_of, split_of

_ADVICE = "a description file can name it"


def unlabelled_images(sources: Sources, images: list[LabelledImage]) -> Iterator[Problem]:
    """The images beside `images` that no label file covers.

    Tools with a file per image save none for an image without objects, or for a skipped one.
    """
    failed = {
        image_name(problem.file) for found in sources.label_sets for problem in found.problems
    }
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
    read = {image.source for image in images} | {key[0] for key in sources.sets}
    read |= {Path(problem.file) for found in sources.label_sets for problem in found.problems}
    read_folders = {folder.resolve() for folder in {file.parent for file in read if file}}
    by_data_yaml = any(part for _, _, part in sources.sets)
    for source in survey.sources():
        is_read = source.kind == "yolo" and source.folder.resolve() in read_folders
        if source in sources.left_out or (by_data_yaml and not is_read):
            reason = sources.left_out.get(source, "it is in no split")
            yield _unused(source.files, f"{reason}; {_ADVICE}")
    alike = defaultdict(list)
    for path, reason in survey.passed_over.items():
        if path not in read and _might_be_labels(path, reason, sources):
            alike[path.parent, reason].append(path)
    for (_, reason), paths in alike.items():
        yield _unused(tuple(paths), reason)
    chosen = {image.path for split in splits.values() for image in split}
    left = [image for image in images if image.usable and image.path not in chosen]
    if left:
        message = f"{len(left)} labelled images are in no split, such as this one"
        yield Problem("unused labels", str(left[0].path), message)


def _might_be_labels(path: Path, reason: str, sources: Sources) -> bool:
    if path.is_dir():
        return "camera" in reason
    if sources.survey.index().has_image_for(path):
        return True
    if path.suffix.lower() == ".txt":
        return is_surely_yolo(read_head(path))
    return bool(split_of(path.stem)) and "not valid" in reason


def _unused(files: tuple[Path, ...], reason: str) -> Problem:
    others = f" (and {len(files) - 1} more beside it)" if len(files) > 1 else ""
    return Problem("unused labels", str(files[0]), reason + others)
