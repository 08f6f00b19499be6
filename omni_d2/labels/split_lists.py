"""Text files that list each split's images, as VOC's ImageSets and Darknet's train.txt do."""

from collections import defaultdict
from pathlib import Path

from ..errors import InputError
from ..io.documents import read_head, read_lines, reading
from ..io.listing import files_in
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
    by_home: dict[Path, list[tuple[Path, list[Path]]]] = defaultdict(list)
    found: dict[Path, dict[str, Path]] = {}
    for folder in survey.folders(root):
        files = files_in(folder, (".txt", darknet.SUFFIX))
        files = [file for file in files if file not in labels]
        home = next((path for path in (folder, *folder.parents) if path in labelled), root)
        named = darknet.lists_named_in(files, root)
        if named:
            found.setdefault(home, named)
        lists = [file for file in files if _is_list(file, survey.index())]
        if lists:
            by_home[home].append((folder, lists))
    for home, folders in by_home.items():
        _, lists = min(folders, key=lambda entry: _folder_order(entry[0]))
        named = found.get(home, {})
        found[home] = _by_split([file for file in lists if file not in named.values()], named)
    return dict(sorted(found.items()))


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


def _folder_order(folder: Path) -> tuple[bool, bool, int]:
    name = folder.name.lower()
    return name != "main", name != "imagesets", len(folder.parts)


def _by_split(lists: list[Path], named: dict[str, Path]) -> dict[str, Path]:
    """VOC's train.txt wins over its car_train.txt, and over a train_old.txt beside the data."""
    candidates = defaultdict(list)
    for file in lists:
        candidates[split_of(file.stem) or ""].append(file)
    chosen = dict(named)
    for split, files in candidates.items():
        per_class = tuple(f"_{file.name}" for file in files)
        files = [file for file in files if not file.name.endswith(per_class)]
        files = [file for file in files if is_split_word(file.stem)] or files
        if len(files) > 1 and split not in chosen:
            raise InputError(
                f"Both {files[0]} and {files[1]} could be the `{split}` split. "
                "Merge them, or name each split's files in a description file."
            )
        chosen.setdefault(split, files[0])
    return chosen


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
        fits = [_fit(line, image) for image in namesakes] if len(namesakes) > 1 else [()]
        best = max(fits)
        chosen |= {id(image) for image, fit in zip(namesakes, fits, strict=False) if fit == best}
        if not namesakes:
            missing.add(image_name(line.name))
    for name in sorted(missing):
        found.report("missing labels", file, f"{name} is listed, but has no labels")
    return [image for image in images if id(image) in chosen]


def _fit(line: Path, image: LabelledImage) -> tuple:
    ending = shared_ending(line.parts[:-1], image.path.parts[:-1])
    return ending, image.name == image_name(line.name)
