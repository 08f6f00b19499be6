"""The ids that a data set has for a few of its images, found without reading all its labels.

It pairs and ranks labels as loading does. But it enters only the folders that are likely to matter,
since it may be given any folder, and it asks them for files by name, since they may be huge.
"""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..io.documents import read_head, read_lines, reading
from ..io.listing import files_in, folders_under
from ..io.values import Identifier
from .choosing import Rank, Source, is_other_task, rank
from .class_lists import lists_in, nearest_list, read_classes
from .description import FILE_NAMES, Description, read_description
from .formats import coco, coco_index, ultralytics, yolo
from .locating import IMAGE_FOLDERS, ImageIndex, image_name, name_key, stated_path
from .splits import parts_below, split_along, split_of
from .survey import labels_one_image

Ids = tuple[Identifier | None, dict[str, Identifier]]
Entry = tuple[Path, Identifier]  # an image's path as labels state it, and its id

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
    with suppress(InputError, OSError), reading(home):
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
    sets = [path for path in stated if path.suffix.lower() == ".json"]
    sets = sets or _coco_files([x for x in likely if x == folder or not _kind(x, names[0])])
    entries = dict(_entries_of_sets(sets, names)) | _entries_of_folders(likely, folder, names)

    def best_first(source: Source) -> tuple[Rank, int]:
        count = len(coco_index.read(source.place).images) if source.kind == "set" else 0
        return rank(root, source, folder), -count

    found: dict[Path, Ids] = {}
    for source in sorted(entries, key=best_first):
        paths = [path for path, _ in entries[source]]
        index = _namesakes(root, names, likely + _mentioned(others, [source.place, *paths]))
        located = zip(index.locate(paths, source.place), entries[source], strict=True)
        own = {
            x[0]: image_id for x, (_, image_id) in located if len(x) == 1 and x[0].parent == folder
        }
        if not own:
            continue
        known = _coco_classes(sets) if source.kind == "set" else {}
        if source.kind == "yolo":
            known = _yolo_classes(root, likely, source.place)
            if not known:
                continue
        classes = coco.numbered(list(dict.fromkeys([*description.classes, *known])), known)
        found = {path.resolve(): (image_id, classes) for path, image_id in own.items()} | found
        if len(found) == len(names):
            break
    return found


def _mentioned(folders: list[Path], paths: list[Path]) -> list[Path]:
    text = " ".join(map(str, paths)).lower()
    return [folder for folder in folders if folder.name.lower() in text]


def _namesakes(root: Path, names: list[str], folders: list[Path]) -> ImageIndex:
    index = ImageIndex(root)
    for folder in folders:
        index.add(folder, list(filter(os.path.isfile, map(folder.joinpath, names))))
    return index


def _folders_around(
    root: Path, folder: Path, sample: str, stated: list[Path]
) -> tuple[list[Path], list[Path]]:
    """The folders that may hold labels of the image `folder / sample`, and the others beside them.

    Those others may hold the image that such labels are really for.
    """
    on_the_way = {name.lower() for name in parts_below(root, folder)}
    own_split = split_along(root, folder)
    likely, others = [root, folder, *filter(Path.is_dir, stated)], []

    def is_skipped(below: Path) -> bool:
        name, split = below.name.lower(), split_of(below.name)
        if any(map(os.path.exists, map(below.joinpath, FILE_NAMES))):
            return True
        has_labels = bool(_kind(below, sample))
        is_usual = split or name in IMAGE_FOLDERS or _SAYS_LABELS.search(name)
        in_annotations = "anno" in below.parent.name.lower()
        if not (has_labels or is_usual or in_annotations or name in on_the_way):
            others.append(below)
            return True
        likely.append(below)
        may_be_huge = has_labels or below == folder or split not in (None, own_split)
        return may_be_huge and not folder.parent.is_relative_to(below)

    list(folders_under(root, is_skipped))
    return list(dict.fromkeys(likely)), others


def _kind(place: Path, image: str) -> str | None:
    """That of the label file for one `image` in the folder `place`, if it has any."""
    for suffix, kind in _KINDS.items():
        files = place / (image_name(image) + suffix), place / (image + suffix)
        if any(map(os.path.isfile, files)):
            return kind
    return None


def _entries_of_folders(
    places: list[Path], folder: Path, names: list[str]
) -> dict[Source, list[Entry]]:
    entries = defaultdict(list)
    mirror = ultralytics.label_folder(folder)  # YOLO's images without objects have no file there
    for place in places:
        for name in names:
            kind = _kind(place, name) or ("yolo" if place == mirror != folder else None)
            if kind:
                entries[Source(place, kind)].append((Path(name), image_name(name)))
    return entries


def _coco_files(folders: list[Path]) -> list[Path]:
    files = [file for each in folders for file in _json_in(each, each.stat().st_mtime_ns)]
    return sorted([file for file in files if not is_other_task(file)] or files)


@functools.lru_cache(maxsize=64)
def _json_in(folder: Path, version: int) -> list[Path]:
    """None if they are for one image each. Kept, since each folder above an image asks again."""
    files = files_in(folder, (".json",))
    sample = files[:: len(files) // 8 + 1]
    return [] if all(labels_one_image(read_head(file)) for file in sample) else files


def _entries_of_sets(sets: list[Path], names: list[str]) -> Iterator[tuple[Source, list[Entry]]]:
    keys = set(map(name_key, names))
    for file in sets:
        by_name = coco_index.read(file).images
        images = [image for key in keys for image in by_name.get(key, ())]
        if images:
            yield (
                Source(file, "set"),
                [(stated_path(x.file_name), coco.as_id(x.id)) for x in images],
            )


def _coco_classes(sets: list[Path]) -> dict[str, Identifier]:
    """Those of all the splits, since one may lack some."""
    ids: dict[str, Identifier] = {}
    for file in sets:
        ids |= {
            name: key for name, key in coco_index.read(file).categories.items() if name not in ids
        }
    return ids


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
