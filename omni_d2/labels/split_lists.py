"""Text files that list each split's images, as VOC's ImageSets and Darknet's train.txt do."""

import re
from collections import defaultdict
from pathlib import Path

from ..io.documents import read_head, read_lines, reading
from ..io.listing import files_in
from .choosing import two_for_one_split
from .formats import darknet
from .locating import ImageIndex, image_name, name_key, shared_ending, stated_path
from .records import LabelledImage, LabelSet
from .splits import Splits, is_split_word, split_of
from .survey import Survey

_LIST_FOLDERS = ("main", "imagesets")  # any text file with a split's name in these is a list


def find_lists(survey: Survey) -> dict[Path, dict[str, Path]]:
    """The list of each split, by the folder whose labels they divide.

    That is the survey's root, unless recordings have lists of their own.
    """
    root = survey.root
    sources = survey.sources()
    labels = {file for source in sources if source.kind != "documents" for file in source.files}
    labelled = {home for source in sources for home in (source.folder, *source.folder.parents)}
    named: dict[Path, dict[str, Path]] = {}  # by a Darknet .data file
    lists: dict[Path, list[Path]] = {}
    for folder in sorted(survey.folders(root), key=_main_first):
        files = [file for file in files_in(folder, (".txt", darknet.SUFFIX)) if file not in labels]
        home = next((path for path in (folder, *folder.parents) if path in labelled), root)
        named[home] = named.get(home) or darknet.lists_named_in(files, root)
        lists[home] = lists.get(home) or [file for file in files if _is_list(file, survey.index())]
    homes = sorted(home for home in lists if lists[home] or named[home])
    return {home: _by_split(lists[home], named[home]) for home in homes}


def _main_first(folder: Path) -> tuple[int, int]:
    """ImageSets/Main/ before ImageSets/, before the others from the shallowest on."""
    name = folder.name.lower()
    place = _LIST_FOLDERS.index(name) if name in _LIST_FOLDERS else len(_LIST_FOLDERS)
    return place, len(folder.parts)


def _is_list(file: Path, index: ImageIndex) -> bool:
    """Beside the data, a text file may as well hold notes."""
    if file.suffix.lower() != ".txt" or not split_of(file.stem):
        return False
    if file.parent.name.lower() in _LIST_FOLDERS:
        return True
    if file.parent == index.root and is_split_word(file.stem):
        return True
    first_line = read_head(file).strip().partition("\n")[0]
    return bool(first_line) and index.has_image_for(Path(image_name(first_line) + ".txt"))


def _by_split(lists: list[Path], named: dict[str, Path]) -> dict[str, Path]:
    """The plainest name counts: train.txt, and not VOC's car_train.txt or a train_old.txt."""
    candidates = defaultdict(list)
    for file in lists:
        split = split_of(file.stem)
        if split and split not in named and file not in named.values():
            candidates[split].append(file)
    chosen = dict(named)
    for split, files in candidates.items():
        chosen[split], *others = sorted(files, key=lambda file: len(_other_words(file)))
        for other in others:
            if not _other_words(chosen[split]) < _other_words(other):
                raise two_for_one_split(chosen[split], other, split)
    return chosen


def _other_words(file: Path) -> set[str]:
    return {word for word in re.findall(r"[^\W\d_]+|\d+", file.stem) if not is_split_word(word)}


def listed_splits(
    lists: dict[Path, dict[str, Path]], images: list[LabelledImage], found: LabelSet
) -> Splits:
    """Sort `images` into splits by the `lists` of `find_lists`. `found` takes the problems."""
    splits: Splits = defaultdict(list)
    for home, files in lists.items():
        own = [image for image in images if image.source.parts[: len(home.parts)] == home.parts]
        for split, file in files.items():
            splits[split] += listed_in(file, own, found)
    return splits


def listed_in(file: Path, images: list[LabelledImage], found: LabelSet) -> list[LabelledImage]:
    """The images that a list names, in their own order.

    Args:
        file: has one image a line, with or without its extension. Its folders may be stale, and
            only serve to tell images of one name apart.
        images: those to choose from.
        found: is told of the lines that name none of them.
    """
    by_name = defaultdict(list)
    for image in images:
        by_name[image.name.casefold()].append(image)
    with reading(file):
        lines = [stated_path(line) for line in read_lines(file)]
    chosen, missing = set(), set()
    for line in lines:
        namesakes = by_name.get(name_key(line.name)) or by_name.get(line.name.casefold(), [])
        if not namesakes:
            missing.add(image_name(line.name))
        chosen |= {id(image) for image in _best_fitting(line, namesakes)}
    for name in sorted(missing):
        found.report("missing labels", file, f"{name} is listed, but has no labels")
    return [image for image in images if id(image) in chosen]


def _best_fitting(line: Path, namesakes: list[LabelledImage]) -> list[LabelledImage]:
    """By the folders that agree with the `line`, and then by letter case."""
    if len(namesakes) < 2:
        return namesakes
    name = image_name(line.name)
    fits = [(shared_ending(line.parts[:-1], x.path.parts[:-1]), x.name == name) for x in namesakes]
    best = max(fits)
    return [image for image, fit in zip(namesakes, fits, strict=True) if fit == best]
