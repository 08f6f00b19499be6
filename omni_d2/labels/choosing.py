"""Decides which labels count, in a folder that also holds predictions, drafts and copies.

`strays` goes by their paths, before they are read. `rivals` goes by the images that they label.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .locating import IMAGE_FOLDERS, LABEL_FOLDERS, kinship
from .records import LabelSet
from .splits import TRAINING_SPLITS, parts_below, paths_of, split_along, split_of

_COCO_TASKS = ("captions_", "person_keypoints_", "stuff_", "panoptic_", "image_info_")
_JRDB_TASKS = re.compile(r"^labels_2d_(head|pose|panoptic)|_image\d\.json$")
_BY_PRODUCTS = re.compile(r"\b(runs|preds?|predict(ed|ions?)?|detections|inference|backups?)\b")


class Source(NamedTuple):
    """Labels that are read together."""

    place: Path  # a file for many images, or a folder of files for one image each
    kind: str  # "set" for the first; "documents", "yolo" or "woodscape" for the second
    files: tuple[Path, ...] = ()

    @property
    def folder(self) -> Path:
        """The one that its files are in."""
        return self.place.parent if self.kind == "set" else self.place


class Rank(NamedTuple):
    """Of several sources for the same images, the one with the least rank counts."""

    is_by_product: bool  # its path speaks of predictions or a backup
    unusual_folders: int
    has_no_split: bool
    is_yolo: bool  # which is mostly converted from the other format, and says less
    is_outside_label_folders: bool
    is_set: bool  # likewise mostly converted
    remoteness: int  # of the images' path from its own
    path_length: int  # `labels` before `labels_copy`


def rank(root: Path, source: Source, images: Path) -> Rank:
    """The `Rank` of a `source` in the data set at `root`, for the folder `images`."""
    folders = [name.lower() for name in parts_below(root, source.folder)]
    return Rank(
        is_by_product=_is_by_product(root, source),
        unusual_folders=sum(not is_usual(name) for name in folders),
        has_no_split=not split_along(root, source.place),
        is_yolo=source.kind == "yolo",
        is_outside_label_folders=set(folders).isdisjoint(LABEL_FOLDERS),
        is_set=source.kind == "set",
        remoteness=-kinship(root, source.place, Path(), images).shared_names,
        path_length=len(str(source.folder)),
    )


def is_other_task(file: Path) -> bool:
    """Whether `file` is for one of COCO's or JRDB's other tasks, or one of JRDB's plain cameras."""
    is_jrdbs = bool(_JRDB_TASKS.search(f"{file.parent.name}/{file.name}"))
    return is_jrdbs or file.name.startswith(_COCO_TASKS)


def _is_by_product(root: Path, source: Source) -> bool:
    words = " ".join(parts_below(root, source.place)).lower().replace("_", " ")
    return bool(_BY_PRODUCTS.search(words))


def is_usual(name: str) -> bool:
    """Whether a folder's `name` is a split's, or one that tools give to labels or images."""
    return name.lower() in LABEL_FOLDERS + IMAGE_FOLDERS or bool(split_of(name))


def strays(root: Path, sources: list[Source], listed: bool) -> dict[Source, str]:
    """The `sources` that their paths set apart from the data set at `root`, with the reason.

    Args:
        listed: whether lists give the splits, so that the names of folders do not.
    """
    rest = [source for source in sources if not _is_by_product(root, source)] or sources
    found = dict.fromkeys({*sources} - {*rest}, "by its path, it holds predictions or a backup")
    splits = {source: split_along(root, source.place) for source in rest}
    usual = [x for x in rest if x.folder == root or is_usual(parts_below(root, x.folder)[0])]
    if any(splits[source] not in ("val", "test") for source in usual):
        for source in _outlying(root, rest, usual, listed):
            found[source] = "it lies apart from the labels in the usual place"
    if not listed and any(splits[x] in TRAINING_SPLITS for x in rest if x not in found):
        found |= {x: "it is in no split" for x in rest if not splits[x]}
    return found


def _outlying(
    root: Path, every: list[Source], usual: list[Source], listed: bool
) -> Iterator[Source]:
    """Files for one image may go on below those in `root`, or wherever lists find new names."""
    per_image = [source for source in usual if source.kind != "set"]
    names = {file.name for source in per_image for file in source.files} if listed else set()
    for source in {*every} - {*usual}:
        alike = [other for other in per_image if other.kind == source.kind]
        is_new = listed and names.isdisjoint(file.name for file in source.files)
        if not any(is_new or other.folder == root for other in alike):
            yield source


def rivals(root: Path, read: dict[Source, LabelSet]) -> dict[Source, str]:
    """The sources whose images a better one also labels, with the reason. Two splits may overlap.

    Args:
        root: the data set's folder.
        read: what each source holds, with its images found.

    Raises:
        InputError: if two files lie side by side, and neither labels just a part of the other.
    """
    images = {source: paths_of(found.images) for source, found in read.items()}
    splits = {source: split_along(root, source.place) for source in read}

    def best_first(source: Source) -> tuple[Rank, int]:
        home = min(images[source]).parent if images[source] else source.folder
        return rank(root, source, home), -len(images[source])

    owners: dict[Path, list[Source]] = defaultdict(list)
    found = {}
    for source in sorted(read, key=best_first):
        split = splits[source]
        sharing = {owner for path in images[source] for owner in owners[path]}
        better = min((x for x in sharing if not split or splits[x] in (split, None)), default=None)
        if not better:
            for path in images[source]:
                owners[path].append(source)
            continue
        side_by_side = (source.kind, source.folder) == (better.kind, better.folder)
        if side_by_side and not images[source] < images[better]:
            raise two_for_one_split(better.place, source.place, split or "all")
        found[source] = f"{better.place} labels the same images, and is used"
    return found


def two_for_one_split(first: Path, second: Path, split: str) -> InputError:
    """The error for two files, either of which could give the images of `split`."""
    advice = "Merge them, or name each split's files in a description file."
    return InputError(f"Both {first} and {second} could be the `{split}` split. {advice}")
