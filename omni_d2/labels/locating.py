"""Finds the image files that labels name, wherever in a data set they are."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ..io.listing import IMAGE_SUFFIXES, files_in
from .splits import parts_below, split_along, split_of

LABEL_FOLDERS, IMAGE_FOLDERS = ("annotations", "labels"), ("jpegimages", "images", "data")
_SUFFIXES = frozenset((*IMAGE_SUFFIXES, ".xml", ".json", ".txt"))
_SAYS_IMAGES = re.compile("image|img|frame|photo|picture")


class Kinship(NamedTuple):
    """How well a folder of images goes with some labels. The greater is the likelier."""

    stated_folders: int  # how many of its last names are those that the labels state
    shared_names: int  # its other names that the labels' path has too, less the unexplained ones
    is_beside: bool  # the labels lie in it
    is_usual: bool  # it is or lies in `images/` or the like
    shared_letters: int  # by which clip_2.json prefers clip_2/ to clip/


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
    """Compare the path of some labels with that of a folder that may hold their images.

    Args:
        root: the data set's folder, above which names do not count.
        labels: a label file for many images, or a folder of label files.
        stated: the folder that the labels give for their images, or `Path()`.
        folder: the candidate.
    """
    ending = shared_ending(stated.parts, folder.parts)
    own_path, own_split = "/".join(parts_below(root, labels)).lower(), split_along(root, labels)
    names = [name.lower() for name in parts_below(root, folder)]
    shared = letters = 0
    for name in names[: max(0, len(names) - ending)]:
        if name in LABEL_FOLDERS or name in IMAGE_FOLDERS:
            continue
        split = split_of(name)
        if split and own_split:
            shared += 1 if split == own_split else -1
        elif _has_word(own_path, name):
            shared += 1
            letters += len(name)
        elif not split and not _SAYS_IMAGES.search(name):
            shared -= 1
    is_usual = any(name in IMAGE_FOLDERS for name in names)
    return Kinship(ending, shared, folder == labels, is_usual, letters)


def _has_word(text: str, word: str) -> bool:
    return word in text and bool(re.search(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", text))


class ImageIndex:
    """The images of some folders, by name.

    Args:
        root: the data set's folder.
        folders: those that may hold images.
    """

    def __init__(self, root: Path, folders: Iterable[Path] = ()) -> None:
        self.root = root
        self.folders: dict[Path, dict[str, list[Path]]] = {}  # each one's files, by `name_key`
        self._holders: dict[str, list[Path]] = defaultdict(list)
        for folder in folders:
            self.add(folder, files_in(folder, IMAGE_SUFFIXES))

    def add(self, folder: Path, images: list[Path]) -> None:
        """Take in the `images` that lie right in `folder`, unless that is known already."""
        if folder not in self.folders:
            by_name = self.folders[folder] = {}
            for file in images:
                by_name.setdefault(name_key(file.name), []).append(file)
            for key in by_name:
                self._holders[key].append(folder)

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
        for position, path in enumerate(stated):
            by_folder[path.parts[:-1]].append((position, path.name, name_key(path.name)))
        found: list[list[Path]] = [[] for _ in stated]
        for parts, entries in by_folder.items():
            homes = self._homes({key for _, _, key in entries}, labels, Path(*parts))
            for position, name, key in entries:
                found[position] = [_closest(self.folders[x][key], name) for x in homes.get(key, ())]
        return _one_path_per_file(stated, found) if len(by_folder) > 1 else found

    def _homes(self, keys: set[str], labels: Path, stated: Path) -> dict[str, list[Path]]:
        """The likeliest folders for each of the names `keys`, which are stated in one folder."""
        holders = {folder for key in keys for folder in self._holders.get(key, ())}
        as_stated = {folder for folder in holders if stated.name and folder.name == stated.name}
        held = {folder: keys & self.folders[folder].keys() for folder in as_stated or holders}
        likelihood = {x: (kinship(self.root, labels, stated, x), len(held[x])) for x in held}
        likeliest_first = sorted(sorted(held), key=likelihood.__getitem__, reverse=True)
        homes: dict[str, list[Path]] = defaultdict(list)
        for _, equals in groupby(likeliest_first, likelihood.get):
            unplaced = {folder: held[folder] - homes.keys() for folder in equals}
            for folder, new in unplaced.items():
                # One that mostly repeats a likelier one's names holds masks, or another recording.
                if len(new) > len(held[folder]) / 2:
                    for key in new:
                        homes[key].append(folder)
        return homes


def _one_path_per_file(stated: Sequence[Path], found: list[list[Path]]) -> list[list[Path]]:
    """day1/a.jpg and day2/a.jpg are not one file. It goes to the path that agrees best, if any."""
    claims: dict[Path, dict[Path, int]] = defaultdict(dict)
    for path, files in zip(stated, found, strict=True):
        if files:
            claims[files[0]][path] = shared_ending(path.parts[:-1], files[0].parts[:-1])
    winners = set()
    for endings in claims.values():
        longest = max(endings.values())
        best = [path for path, ending in endings.items() if ending == longest]
        if len(best) == 1:
            winners.add(best[0])
    return [files if path in winners else [] for path, files in zip(stated, found, strict=True)]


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
    is_foreign = path.is_absolute() or ":" in written[:2]
    fewest_parts = 1 if is_foreign or path.suffix.lower() == ".txt" else 2
    tails = [
        Path(*path.parts[-count:]) for count in range(len(path.parts) - 1, fewest_parts - 1, -1)
    ]
    tried = [*tails[:1], path] if path.parts[:1] == ("..",) else [path, *tails]
    candidates = (base / each for each in tried for base in bases)
    return next(filter(os.path.exists, candidates), None)
