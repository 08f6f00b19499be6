"""The ids that a data set has for a few of its images, found without reading all its labels.

It pairs and ranks labels as loading does. But it enters only the folders that are likely to matter,
since it may be given any folder, and it asks them for files by name, since they may be huge.
"""

import functools
import os
import re
from collections import ChainMap, defaultdict
from collections.abc import Collection
from contextlib import suppress
from itertools import product
from pathlib import Path

from ..errors import InputError
from ..io.documents import read_head, read_lines, reading
from ..io.listing import files_in, folders_under
from ..io.values import Identifier
from .choosing import Source, is_other_task, is_usual, rank
from .class_lists import lists_in, nearest_list, read_classes
from .description import FILE_NAMES, Description, read_description
from .formats import coco_index, ultralytics, yolo
from .formats.coco import numbered
from .locating import ImageIndex, image_name
from .splits import parts_below, split_along, split_of
from .survey import labels_one_image

Ids = tuple[Identifier | None, dict[str, Identifier]]
Claims = dict[Path, Identifier]  # each image's id, by the path that some labels state

_SAYS_LABELS = re.compile(r"anno|label|coco|json|yolo|xml|^(gt|cfg|config|meta)")
_KINDS = {".xml": "documents", ".json": "documents", ".txt": "yolo"}
_SAMPLED_LABELS = 500


def identifiers_in(home: Path, files: Collection[Path], bare: bool = False) -> dict[Path, Ids]:
    """Look up images in a data set. Faulty labels give no ids, and no error.

    Args:
        home: a folder that may be a data set's, or a description file.
        files: the images.
        bare: whether to go by the folder's labels alone, since its description is broken.

    Returns:
        By resolved path, for those of `files` that the set has: the image's id, which is its name
        in formats without ids, and each class's id as far as the labels or the description give it.
    """
    with suppress(InputError), reading(home):
        description = Description(home.resolve()) if bare else read_description(home.resolve())
        by_folder = defaultdict(list)
        for file in files:
            by_folder[file.parent.resolve()].append(file.name)
        found: dict[Path, Ids] = {}
        for folder, names in by_folder.items():
            found |= _identifiers(description, folder, names)
        return found
    return {}


def _identifiers(description: Description, folder: Path, names: list[str]) -> dict[Path, Ids]:
    """Those of the images in `folder` that have these file `names`."""
    root = description.root.resolve()
    splits = description.splits.values()
    stated = [path.resolve() for split in splits for path in (split.labels, split.images) if path]
    if not any(map(folder.is_relative_to, [root, *stated])):
        return {}
    likely, others = _folders_around(root, folder, names[0], stated)
    sets = [path for path in stated if path.suffix.lower() == ".json"] or _json_files(likely)
    indices = {file: coco_index.read(file) for file in sets}
    # One split may lack some of the classes.
    coco_classes = dict(ChainMap(*(index.categories for index in indices.values())))
    claims = _claims_of_folders(likely, folder, names)
    for file in sorted(sets, key=lambda file: -len(indices[file].images)):
        stated_ids = indices[file].ids_of(names).items()
        own = {path: key for path, key in stated_ids if not _lies_elsewhere(file, path, folder)}
        claims[Source(file, "set")] = own

    found: dict[Path, Ids] = {}
    for source in sorted(filter(claims.get, claims), key=lambda x: rank(root, x, folder)):
        located = _locate(root, source, claims[source], names, likely, others)
        own = {file.resolve(): key for file, key in located.items() if file.parent == folder}
        known = coco_classes if source.kind == "set" else {}
        if own and source.kind == "yolo":
            known = _yolo_classes(root, likely, source.place)
        if known or source.kind != "yolo":
            classes = numbered(list(dict.fromkeys([*description.classes, *known])), known)
            found = {file: (key, classes) for file, key in own.items()} | found
        if len(found) == len(names):
            break
    return found


def _lies_elsewhere(labels: Path, stated: Path, folder: Path) -> bool:
    """Whether an image is right where its `labels` say, and that is not in `folder`."""
    path = labels.parent / stated
    return os.path.isfile(path) and path.parent.resolve() != folder  # noqa: PTH113  (never raises)


def _folders_around(
    root: Path, folder: Path, sample: str, stated: list[Path]
) -> tuple[list[Path], list[Path]]:
    """The folders that may hold labels of the image `folder / sample`, and those beside them."""
    if root == folder:  # which may be too large to walk
        usual = [root / name for name in ("annotations", "Annotations", "labels")]
        return [root, *filter(Path.is_dir, usual + stated)], []
    on_the_way = {name.lower() for name in parts_below(root, folder)}
    own_split = split_along(root, folder)
    likely, others = [root, folder, *filter(Path.is_dir, stated)], []

    def is_skipped(below: Path) -> bool:
        if any(map(os.path.exists, map(below.joinpath, FILE_NAMES))):
            return True
        name, has_labels = below.name.lower(), _kind(below, sample)
        in_annotations = "anno" in below.parent.name.lower()
        is_named = name in on_the_way or is_usual(name) or _SAYS_LABELS.search(name)
        if not (has_labels or in_annotations or is_named):
            others.append(below)
            return True
        likely.append(below)
        may_be_huge = has_labels or below == folder or split_of(name) not in (None, own_split)
        return bool(may_be_huge) and not folder.parent.is_relative_to(below)

    list(folders_under(root, is_skipped))
    return list(dict.fromkeys(likely)), others


def _kind(place: Path, image: str) -> str | None:
    """That of the label file for one `image` in the folder `place`, if it has any."""
    stems = f"{place}/{image_name(image)}", f"{place}/{image}"  # far quicker than `Path`s
    for suffix, kind in _KINDS.items():
        if any(os.access(stem + suffix, os.R_OK) for stem in stems):
            return kind
    return None


def _claims_of_folders(places: list[Path], folder: Path, names: list[str]) -> dict[Source, Claims]:
    claims: dict[Source, Claims] = defaultdict(dict)
    mirror = ultralytics.label_folder(folder)  # YOLO's images without objects have no file there
    for place, name in product(places, names):
        kind = _kind(place, name) or ("yolo" if place == mirror != folder else None)
        if kind:
            claims[Source(place, kind)][Path(name)] = image_name(name)
    return claims


def _json_files(folders: list[Path]) -> list[Path]:
    files = [file for each in folders for file in _json_in(each, each.stat().st_mtime_ns)]
    return sorted([file for file in files if not is_other_task(file)] or files)


@functools.lru_cache(maxsize=64)
def _json_in(folder: Path, version: int) -> list[Path]:
    """None if they are for one image each. Kept, since each folder above an image asks again."""
    files = files_in(folder, (".json",))
    sample = files[:: len(files) // 8 + 1]
    return [] if all(labels_one_image(read_head(file)) for file in sample) else files


def _locate(
    root: Path,
    source: Source,
    claims: Claims,
    names: list[str],
    likely: list[Path],
    others: list[Path],
) -> Claims:
    """The `claims` by the files that they are for. Of the `others`, only those named can win."""
    mentioned = " ".join(map(str, [source.place, *claims])).lower()
    index = ImageIndex(root)
    for folder in likely + [other for other in others if other.name.lower() in mentioned]:
        index.add(folder, list(filter(os.path.isfile, map(folder.joinpath, names))))
    located = zip(index.locate(list(claims), source.place), claims.values(), strict=True)
    return {files[0]: image_id for files, image_id in located if len(files) == 1}


def _yolo_classes(root: Path, places: list[Path], labels: Path) -> dict[str, Identifier]:
    """Without a list, they are the numbers that the first label files have.

    If the list lies just above `root`, there are none: the data set is the folder with the list.
    """
    nearest = nearest_list(lists_in(places), labels)
    if nearest:
        names = read_classes(nearest).names or {}
        return {names[number]: number for number in sorted(names)}
    if lists_in(root.parents[:2]):
        return {}
    sample = files_in(labels, (".txt",))[:_SAMPLED_LABELS]
    lines = [line for file in sample if yolo.is_yolo(read_head(file)) for line in read_lines(file)]
    words = {line.split()[0] for line in lines}
    return {str(number): number for number in sorted(int(x) for x in words if x.isdecimal())}
