"""Which split a name stands for, and the splits that are made where the data lacks one."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError
from .records import LabelledImage

Splits = dict[str, list[LabelledImage]]

_SPELLINGS = {
    "trainval": "trainval",
    "train": "train training",
    "val": "val valid validation minival dev eval evaluation",
    "test": "test testing",
}
_SPLIT_WORDS = {word: split for split, words in _SPELLINGS.items() for word in words.split()}
_HELD_OUT_EVERY = 5


def is_split_word(name: str) -> bool:
    return name.lower() in _SPLIT_WORDS


def split_of(name: str) -> str | None:
    """By the last split word in a name such as `instances_train2017`."""
    words = re.findall("[a-z]+", name.lower().replace("test-dev", "test"))
    return next((_SPLIT_WORDS[word] for word in reversed(words) if word in _SPLIT_WORDS), None)


def by_split(paths: Iterable[Path]) -> dict[str, Path]:
    """The one path of each split, or of `all`. VOC's train.txt wins over its car_train.txt."""
    candidates = defaultdict(list)
    for path in paths:
        candidates[split_of(path.stem if path.is_file() else path.name) or "all"].append(path)
    chosen = {}
    for name, found in sorted(candidates.items()):
        per_class = {f"_{path.name}" for path in found if path.suffix == ".txt"}
        found = [path for path in found if not path.name.endswith(tuple(per_class))]
        if len(found) > 1:
            raise InputError(
                f"Both {found[0]} and {found[1]} could be the `{name}` split. "
                "Merge them, or name each split's files in a description file."
            )
        chosen[name] = found[0]
    return chosen


def with_standard_names(splits: Splits) -> Splits:
    """`Valid` becomes `val`. Where `trainval` would be scored on `val`, `train` is the rest."""
    standard = {_SPLIT_WORDS.get(name.lower(), name): images for name, images in splits.items()}
    splits = standard if len(standard) == len(splits) else splits
    if (
        {"trainval", "val"} <= splits.keys()
        and "train" not in splits
        and not labelled(splits, "test")
    ):
        held_out = {image.path for image in splits["val"]}
        return splits | {
            "train": [each for each in splits["trainval"] if each.path not in held_out]
        }
    return splits


def labelled(splits: Splits, name: str) -> bool:
    return any(image.labels for image in splits.get(name, ()))


def hold_out(images: list[LabelledImage]) -> Splits:
    """Split by a hash of the name, so that adding images moves none across."""
    splits: Splits = {"train": [], "val": []}
    for image in images:
        held_out = zlib.crc32(image.name.encode(errors="replace")) % _HELD_OUT_EVERY == 0
        splits["val" if held_out else "train"].append(image)
    return splits
