"""Which split a name or path stands for, and the splits that are made where data lacks one."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from .records import LabelledImage

Splits = dict[str, list[LabelledImage]]
TRAINING_SPLITS = ("train", "trainval")  # the first that exists is trained on

_SPELLINGS = {
    "trainval": "trainval",
    "train": "train training",
    "val": "val valid validation minival dev eval evaluation",
    "test": "test testing",
}
_SPLIT_WORDS = {word: split for split, words in _SPELLINGS.items() for word in words.split()}
_HELD_OUT_EVERY = 5


def is_split_word(name: str) -> bool:
    """Whether `name` is `train`, `Validation` or the like, and nothing more."""
    return name.lower() in _SPLIT_WORDS


def split_of(name: str) -> str | None:
    """The split that the last split word in `name` stands for, as in `instances_train2017`."""
    words = re.findall("[a-z]+", name.lower().replace("test-dev", "test"))
    return next((_SPLIT_WORDS[word] for word in reversed(words) if word in _SPLIT_WORDS), None)


def parts_below(root: Path, path: Path) -> tuple[str, ...]:
    """The names along `path`, from where it parts from `root`."""
    shared = 0
    for ours, theirs in zip(root.parts, path.parts, strict=False):
        if ours != theirs:
            break
        shared += 1
    return path.parts[shared:]


def split_along(root: Path, path: Path) -> str | None:
    """The split that the innermost name on the way from `root` to `path` stands for."""
    return split_of("/".join(parts_below(root, path)))


def splits_by_path(images: list[LabelledImage], root: Path) -> Splits:
    """Sort `images` by their `subset`, or if none has one, by their folders' names below `root`."""
    names = [image.subset for image in images]
    if not any(names):
        folders = [image.path.parent for image in images]
        by_folder = {folder: split_along(root, folder) for folder in set(folders)}
        if len(set(by_folder.values())) > 1:
            names = [by_folder[folder] for folder in folders]
    splits = defaultdict(list)
    for image, name in zip(images, names, strict=True):
        if name:
            splits[name].append(image)
    return splits


def with_standard_names(splits: Splits) -> Splits:
    """`splits`, with `Valid` as `val` and so on.

    Where `trainval` would be scored on `val`, the rest of it becomes `train`.
    """
    standard = {_SPLIT_WORDS.get(name.lower(), name): images for name, images in splits.items()}
    splits = standard if len(standard) == len(splits) else splits
    if "train" in splits or labelled(splits, "test") or not {"trainval", "val"} <= splits.keys():
        return splits
    held_out = paths_of(splits["val"])
    return splits | {"train": [each for each in splits["trainval"] if each.path not in held_out]}


def labelled(splits: Splits, name: str) -> bool:
    """Whether `splits` has one of that `name`, with any object in it."""
    return any(image.labels for image in splits.get(name, ()))


def paths_of(images: Iterable[LabelledImage]) -> set[Path]:
    """The files of `images`."""
    return {image.path for image in images}


def hold_out(images: list[LabelledImage]) -> Splits:
    """Split `images` into `train` and `val` by a hash of the name, so adding some moves none."""
    splits: Splits = {"train": [], "val": []}
    for image in images:
        held_out = zlib.crc32(image.name.encode(errors="replace")) % _HELD_OUT_EVERY == 0
        splits["val" if held_out else "train"].append(image)
    return splits
