"""Finds the image files that labels name, wherever in a data set they are."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

from ..io.listing import IMAGE_SUFFIXES, files_in
from .splits import parts_below, split_along, split_of

LABEL_FOLDERS, IMAGE_FOLDERS = ("annotations", "labels"), ("jpegimages", "images", "data")
_SUFFIXES = frozenset((*IMAGE_SUFFIXES, ".xml", ".json", ".txt"))
_SAYS_IMAGES = re.compile("image|img|frame|photo|picture")

Kinship = tuple[int, int, bool, bool, int]


def image_name(file_name: str) -> str:
    """`file_name` without its folder, and without its image or label extension."""
    name = file_name.replace("\\", "/").rpartition("/")[2].strip()
    stem, _, extension = name.rpartition(".")
    known = f".{extension.lower()}" in _SUFFIXES
    return unicodedata.normalize("NFC", stem.strip() if known else name)


def name_key(file_name: str) -> str:
    """What a label file and its image have in common, in any letter case."""
    return image_name(file_name).casefold()


def stated_path(written: object) -> Path:
    """A path as a label file or list gives it, which may be that of a Windows machine."""
    if not isinstance(written, str | int) or "\0" in str(written):
        raise ValueError(f"{written!r} is no file name")
    return Path(str(written).strip().replace("\\", "/"))


def images_by_name(folder: Path) -> dict[str, Path]:
    """The images right in `folder`, by their `image_name`."""
    return {image_name(path.name): path for path in files_in(folder, IMAGE_SUFFIXES)}


def shared_ending(first: Sequence[str], second: Sequence[str]) -> int:
    """How many names at the end of two paths, given as their parts, are the same."""
    count = 0
    for ours, theirs in zip(reversed(first), reversed(second), strict=False):
        if ours.casefold() != theirs.casefold():
            break
        count += 1
    return count


def kinship(root: Path, labels: Path, stated: Path, folder: Path) -> Kinship:
    """How well an image folder goes with some labels. The greater is the likelier.

    The folders that the labels state count most. Next, each name on the folder's path counts for
    it if the labels' path has that name or split too, and against it if nothing explains it.

    Args:
        root: the data set's folder, above which names do not count.
        labels: a label file for many images, or a folder of label files.
        stated: the folder that the labels give for their images, or `Path()`.
        folder: the candidate.
    """
    ending = shared_ending(stated.parts, folder.parts)
    own_names = "/".join(parts_below(root, labels)).lower()
    own_split = split_along(root, labels)
    names = [name.lower() for name in parts_below(root, folder)]
    score = letters = 0  # by the letters, clip_2.json prefers clip_2/ to clip/
    for name in names[: max(0, len(names) - ending)]:
        if name in LABEL_FOLDERS or name in IMAGE_FOLDERS:
            continue
        split = split_of(name)
        if _has_word(own_names, name) or (split and split == own_split):
            score += 1
            letters += 0 if split else len(name)
        elif (split and own_split) or not (split or _SAYS_IMAGES.search(name)):
            score -= 1
    is_usual = any(name in IMAGE_FOLDERS for name in names)
    return ending, score, folder == labels, is_usual, letters


def _has_word(text: str, word: str) -> bool:
    return word in text and bool(re.search(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", text))


class ImageIndex:
    """The images of some folders, by name.

    Args:
        root: the data set's folder.
        folders: those that may hold images.
    """

    def __init__(self, root: Path, folders: Iterable[Path]) -> None:
        self.root = root
        self.folders: dict[Path, dict[str, list[Path]]] = {}  # each one's files, by `name_key`
        self._holders: dict[str, list[Path]] = defaultdict(list)
        for folder in folders:
            self.add(folder)

    def add(self, folder: Path) -> dict[str, list[Path]]:
        """Take in the images right in `folder`, and return them by `name_key`."""
        if folder not in self.folders:
            files = self.folders[folder] = {}
            for file in files_in(folder, IMAGE_SUFFIXES):
                files.setdefault(name_key(file.name), []).append(file)
            for key in files:
                self._holders[key].append(folder)
        return self.folders[folder]

    def has_image_for(self, file: Path) -> bool:
        """Whether a label `file`, such as a.txt or a.jpg.txt, is named like any image."""
        return name_key(file.name) in self._holders or name_key(file.stem) in self._holders

    def locate(self, stated: Sequence[Path], labels: Path) -> list[list[Path]]:
        """Find the images that one label file, or one folder of label files, names.

        Args:
            stated: their paths, whose folders, extensions and letter case may be stale.
            labels: that file or folder.

        Returns:
            For each, the likeliest files: none if it is missing, and several if that is in doubt.
        """
        by_folder = defaultdict(list)
        for index, path in enumerate(stated):
            by_folder[path.parts[:-1]].append(index)
        found: list[list[Path]] = [[] for _ in stated]
        claims: dict[Path, list[tuple[int, int]]] = defaultdict(list)
        for parts, indices in by_folder.items():
            keys = [name_key(stated[index].name) for index in indices]
            homes = self._homes(set(keys), labels, Path(*parts))
            for index, key in zip(indices, keys, strict=True):
                name = stated[index].name
                found[index] = [_closest(self.folders[f][key], name) for f in homes.get(key, ())]
                if len(by_folder) > 1 and found[index]:
                    file = found[index][0]
                    claims[file].append((shared_ending(parts, file.parts[:-1]), index))
        for rivals in claims.values():  # day1/a.jpg and day2/a.jpg are not one file
            best = max(ending for ending, _ in rivals)
            winners = {stated[index] for ending, index in rivals if ending == best}
            for ending, index in rivals:
                if ending < best or len(winners) > 1:
                    found[index] = []
        return found

    def _homes(self, keys: set[str], labels: Path, stated: Path) -> dict[str, list[Path]]:
        """A folder that mostly repeats a likelier one's names holds masks or other frames."""
        holders = set().union(*(self._holders.get(key, ()) for key in keys))
        as_stated = {folder for folder in holders if stated.name and folder.name == stated.name}
        held = {folder: keys & self.folders[folder].keys() for folder in as_stated or holders}
        ranks = {f: (kinship(self.root, labels, stated, f), len(held[f])) for f in sorted(held)}
        homes: dict[str, list[Path]] = {}
        for _, equals in groupby(sorted(ranks, key=ranks.__getitem__, reverse=True), ranks.get):
            added = defaultdict(list)
            for folder in equals:
                new = held[folder] - homes.keys()
                if len(new) > len(held[folder]) / 2:
                    for key in new:
                        added[key].append(folder)
            homes |= added
        return homes


def _closest(files: list[Path], stated: str) -> Path:
    """Which tells a.png from a.jpg, and A.jpg from a.jpg."""
    if len(files) == 1:
        return files[0]
    name = image_name(stated)
    return max(reversed(files), key=lambda f: (f.name == stated, image_name(f.name) == name))


def existing_path(written: str, *bases: Path) -> Path | None:
    """What a path in a data.yaml or `.data` file leads to, from the first of `bases` that has it.

    Such paths are often another machine's, so their leading folders are dropped one by one.
    Roboflow's climb one folder too many.
    """
    path = Path(os.path.expanduser(stated_path(written)))  # noqa: PTH111  (takes unknown users)
    foreign = path.is_absolute() or ":" in written[:2]
    tails = [Path(*path.parts[start:]) for start in range(1, len(path.parts) - (not foreign))]
    if path.suffix.lower() == ".txt":
        tails.append(Path(path.name))
    tried = [*tails[:1], path] if path.parts[:1] == ("..",) else [path, *tails]
    return next(filter(os.path.exists, (base / each for each in tried for base in bases)), None)
