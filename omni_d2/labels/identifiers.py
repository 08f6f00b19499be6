"""The ids that a data set has for a few of its images, found without reading its labels.

It looks only where those images' labels are likely to be, since `home` may be any folder.
"""

import functools
import mmap
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ..errors import InputError
from ..io.documents import parse_document, read_head, read_lines, reading
from ..io.listing import files_in, folders_under
from ..io.values import Identifier
from . import class_lists
from .description import FILE_NAMES, Description, read_description
from .formats.coco import as_id, category_ids, id_key, is_coco, numbered
from .formats.yolo import is_yolo
from .locating import IMAGE_FOLDERS, image_name, kinship, name_key, stated_path
from .splits import parts_below, split_of
from .survey import OTHER_TASKS, labels_one_image, precedence

Ids = tuple[Identifier | None, dict[str, Identifier]]

_SAYS_LABELS = re.compile(r"anno|label|coco|json|yolo|xml|^(gt|cfg|config|meta)")
_SUFFIXES_OF_ONE = (".xml", ".json", ".txt")
_SAMPLED_LABELS = 500


class _Image(msgspec.Struct, gc=False):
    id: Any
    file_name: str | int


class _Index(msgspec.Struct):
    """What is kept of a COCO file. Its annotations are stepped over."""

    images: list[_Image]
    categories: list[dict[str, Any]]


class _Claim(NamedTuple):
    order: tuple  # of several for one image, the least holds
    ids: Ids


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
            by_folder[file.parent.resolve()].append(file)
        found: dict[Path, Ids] = {}
        for folder, own in by_folder.items():
            found |= _identifiers(description, folder, own)
        return found
    return {}


def _identifiers(description: Description, folder: Path, files: list[Path]) -> dict[Path, Ids]:
    root = description.root.resolve()
    splits = description.splits.values()
    stated = [path.resolve() for split in splits for path in (split.labels, split.images) if path]
    if not any(map(folder.is_relative_to, [root, *stated])):
        return {}
    places = _likely_folders(root, folder, files[0], stated)
    named = [path for path in stated if path.suffix.lower() == ".json"]
    sets = named or _coco_files(root, places, folder, files[0])
    claims = [
        *_claims_of_sets(root, sets, folder, files),
        *_claims_of_folders(root, places, folder, files),
    ]
    claims.sort(key=lambda claim: claim[1].order, reverse=True)
    completed: dict[int, dict[str, Identifier]] = {}  # many images share one table of classes
    found = {}
    for file, (_, (image_id, known)) in claims:
        if id(known) not in completed:
            names = list(dict.fromkeys([*description.classes, *known]))
            completed[id(known)] = numbered(names, known)
        found[file.resolve()] = image_id, completed[id(known)]
    return found


def _likely_folders(root: Path, folder: Path, sample: Path, stated: list[Path]) -> list[Path]:
    """Those on the way to the images' `folder` or named like one of them, and those of labels."""
    on_the_way = {name.lower() for name in parts_below(root, folder)}
    own_split = split_of("/".join(on_the_way))
    unlisted = [folder]

    def is_unlikely(below: Path) -> bool:
        name = below.name.lower()
        if any((below / description).exists() for description in FILE_NAMES):
            return True
        if below == folder or _label_file(below, sample):  # which may hold 100,000 files
            unlisted.append(below)
            return True
        is_own = name in on_the_way or (own_split and split_of(name) == own_split)
        is_stated = any(path.is_relative_to(below) for path in stated)
        in_annotations = "anno" in below.parent.name.lower() and not split_of(name)
        return not (is_own or is_stated or in_annotations or _SAYS_LABELS.search(name))

    listed = [] if root == folder else list(folders_under(root, is_unlikely))
    if root == folder:
        listed = [root / name for name in ("annotations", "Annotations", "labels")]
    outside = [path for path in stated if path.is_dir()]
    return list(dict.fromkeys([*listed, *unlisted, *outside]))


def _label_file(place: Path, image: Path) -> Path | None:
    names = (name + suffix for name in (image.stem, image.name) for suffix in _SUFFIXES_OF_ONE)
    return next(filter(os.path.isfile, (place / name for name in names)), None)


def _coco_files(root: Path, places: list[Path], folder: Path, sample: Path) -> list[Path]:
    """With those of the other splits, which may know more classes."""
    files: list[Path] = []
    for place in places:
        if place == folder or not _label_file(place, sample):
            files += _sets_in(place, place.stat().st_mtime_ns) if place.is_dir() else ()
    for file in [f for f in files if f.parent != root and split_of(f.parent.name)]:
        siblings = (each / file.name for each in file.parents[1].iterdir() if split_of(each.name))
        files += filter(Path.is_file, siblings)
    return sorted(set(files))


@functools.lru_cache(maxsize=64)
def _sets_in(folder: Path, version: int) -> list[Path]:
    """Kept, since each folder above an image asks for the same."""
    files = files_in(folder, (".json",))
    if files and all(labels_one_image(read_head(file)) for file in files[:: len(files) // 8 + 1]):
        return []
    return [file for file in files if not OTHER_TASKS.search(file.name)] or files


def _claims_of_sets(
    root: Path, sets: list[Path], folder: Path, files: list[Path]
) -> Iterator[tuple[Path, _Claim]]:
    categories: dict[str, Identifier] = {}  # every claim gets those of all the files
    for source in sets:
        by_name, own = _read_set(source, source.stat().st_mtime_ns)
        categories |= {name: key for name, key in own.items() if name not in categories}
        order = precedence(root, source, "set")
        for file in files if by_name else ():
            for entry in by_name.get(name_key(file.name), ()):
                stated = stated_path(entry.file_name).parent
                closeness = _closeness(root, source, stated, folder, file)
                if closeness:
                    ids = as_id(entry.id), categories
                    yield file, _Claim((order[0], *closeness, *order), ids)


@functools.lru_cache(maxsize=1024)
def _read_set(source: Path, version: int) -> tuple[dict[str, list[_Image]], dict[str, Identifier]]:
    """A COCO file's images by `name_key`, and its category ids. Both are empty for other files."""
    index = _read_index(source)
    if not index:
        return {}, {}
    by_name = defaultdict(list)
    for entry in index.images:
        by_name[name_key(str(entry.file_name))].append(entry)
    return by_name, _categories(source, index)


def _read_index(source: Path) -> _Index | None:
    if not read_head(source).lstrip().startswith("{"):
        return None
    try:
        with source.open("rb") as stream:
            content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        return msgspec.json.decode(content, type=_Index)
    except msgspec.ValidationError:
        return None
    except msgspec.DecodeError:  # a byte order mark or a NaN, which Python's parser takes
        with suppress(InputError):
            document = parse_document(source)
            return msgspec.convert(document, _Index) if is_coco(document) else None
    return None


def _categories(source: Path, index: _Index) -> dict[str, Identifier]:
    ids = category_ids(index.categories, ())
    if len(ids) == len(index.categories):
        return ids
    annotations = parse_document(source).get("annotations") or []  # two have one name
    return category_ids(index.categories, {id_key(each["category_id"]) for each in annotations})


def _closeness(
    root: Path, labels: Path, stated: Path, folder: Path, file: Path
) -> tuple[int, ...] | None:
    """Less is closer. None if the labels are for another image of the same name."""
    own = _kinship(root, labels, stated, folder)
    for rival, theirs in _rivals(root, labels, stated, folder):
        if theirs > own and (rival / file.name).is_file():
            return None
    return -own[0], -own[1], -own[-1]


_kinship = functools.lru_cache(maxsize=256)(kinship)


@functools.lru_cache(maxsize=256)
def _rivals(root: Path, labels: Path, stated: Path, folder: Path) -> list[tuple[Path, tuple]]:
    """The folders where those labels would rather have their images."""
    home = labels.parent if labels.suffix else labels
    bases = {root, home, home.parent, folder.parent}
    bases |= {base / name for base in bases for name in (*IMAGE_FOLDERS, "JPEGImages")}
    names = {
        "",
        str(stated),
        labels.stem,
        labels.stem.partition("_")[2],
        split_of(labels.stem) or "",
    }
    rivals = (base / name for base in bases for name in names)
    return [(each, kinship(root, labels, stated, each)) for each in rivals]


def _claims_of_folders(
    root: Path, places: list[Path], folder: Path, files: list[Path]
) -> Iterator[tuple[Path, _Claim]]:
    classes = functools.cache(lambda place: _yolo_classes(root, places, place))
    mirror = root.joinpath(*(_mirrored(name) for name in parts_below(root, folder)))
    for place in filter(Path.is_dir, places):
        orders = [precedence(root, place, kind) for kind in ("documents", "yolo")]
        for file in files:
            source = _label_file(place, file)
            # YOLO's images without objects have no file.
            is_yolos = source.suffix == ".txt" if source else place == mirror != folder
            closeness = (source or is_yolos) and _closeness(root, place, Path(), folder, file)
            if not closeness:
                continue
            known = classes(place) if is_yolos else {}
            order = orders[is_yolos]
            if known or not is_yolos:
                yield file, _Claim((order[0], *closeness, *order), (image_name(file.name), known))


def _mirrored(name: str) -> str:
    return "labels" if name == "images" else name


def _yolo_classes(root: Path, places: list[Path], labels: Path) -> dict[str, Identifier]:
    """Without a list, they are the numbers that the first label files have.

    If the list lies just above `root`, there are none: the data set is the folder with the list.
    """
    above = [folder for folder in labels.parents if folder.is_relative_to(root)]
    for folders in ([labels, *above], places):
        files = [file for each in folders for file in files_in(each, class_lists.SUFFIXES)]
        nearest = class_lists.nearest_list(class_lists.lists_among(files), labels)
        if nearest:
            names = class_lists.read_classes(nearest).names or {}
            return {names[number]: number for number in sorted(names)}
    outer = [file for each in root.parents[:2] for file in files_in(each, class_lists.SUFFIXES)]
    if class_lists.lists_among(outer):
        return {}
    sampled = (f for f in files_in(labels, (".txt",))[:_SAMPLED_LABELS] if is_yolo(read_head(f)))
    words = {line.split()[0] for file in sampled for line in read_lines(file)}
    return {str(number): number for number in sorted(map(int, filter(str.isdecimal, words)))}
