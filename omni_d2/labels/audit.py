"""Looks for what a data set's folder holds, and its splits leave out."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..io.listing import IMAGE_SUFFIXES, files_in
from .locating import image_name
from .records import Problem
from .sources import Sources
from .splits import Splits

_ADVICE = "a description file can name it"


def unlabelled_images(sources: Sources) -> Iterator[Problem]:
    """Tools with a file per image save none for an image without objects, or for a skipped one."""
    sets = sources.read_so_far
    per_image = [image for key, each in sets.items() if key[0].is_dir() for image in each.images]
    known = {image.path for each in sets.values() for image in each.images}
    failed = {image_name(problem.file) for problem in sources.problems}
    for folder in sorted({image.path.parent for image in per_image}):
        for file in files_in(folder, IMAGE_SUFFIXES):
            if file not in known and image_name(file.name) not in failed:
                message = "it has no labels in the data set's format, so it is left out"
                yield Problem("unlabelled image", str(file), message)


def unused_labels(sources: Sources, splits: Splits) -> Iterator[Problem]:
    survey, sets = sources.survey, sources.read_so_far
    images = [image for each in sets.values() for image in each.images]
    read = {key[0] for key in sets} | {image.source for image in images}
    read |= {Path(problem.file) for problem in sources.problems}
    unread = [file for file in survey.label_files() if file not in read]
    in_folder = Counter(file.parent for file in unread)
    for folder, example in {file.parent: file for file in unread}.items():
        count = f"nor are {in_folder[folder] - 1} more beside it; " * (in_folder[folder] > 1)
        yield Problem("unused labels", str(example), f"it is in no split; {count}{_ADVICE}")
    homes = {path.parent for path in read}
    for folder in sorted(set(survey.root.glob("obj_*_data")) - homes):
        yield Problem("unused labels", str(folder), f"it is in no split; {_ADVICE}")
    chosen = {image.path for split in splits.values() for image in split}
    if left := [image for image in images if image.usable and image.path not in chosen]:
        message = f"{len(left)} labelled images are in no split, such as this one"
        yield Problem("unused labels", str(left[0].path), message)
