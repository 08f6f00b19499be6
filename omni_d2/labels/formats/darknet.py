"""Darknet's `.data` file: `key = path` lines that name the lists of images and of classes."""

import re
from pathlib import Path

from ...io.documents import read_head
from ..locating import existing_path
from ..splits import is_split_word, split_of

SUFFIX = ".data"
_USUAL = "obj.data"
_SETTING = re.compile(r"(?m)^[ \t]*(\w+)[ \t]*=[ \t]*(\S.*?)\s*$")


def lists_named_in(files: list[Path], root: Path) -> dict[str, Path]:
    """Each split's list, as the `.data` file among one folder's `files` names it.

    Args:
        root: the data set's folder, where paths that are stale are also looked for.
    """
    data_files = [file for file in files if file.suffix.lower() == SUFFIX]
    lists: dict[str, Path] = {}
    for file in sorted(data_files, key=lambda file: file.name != _USUAL)[:1]:
        for key, written in _SETTING.findall(read_head(file)):
            path = existing_path(written, file.parent, root) if is_split_word(key) else None
            if path and path.is_file() and path not in lists.values():
                lists.setdefault(split_of(key) or key, path)
    return lists


def is_named_in_data_file(classes: Path) -> bool:
    """Whether the obj.data beside a list of `classes` gives that list as its `names`."""
    settings = dict(_SETTING.findall(read_head(classes.with_name(_USUAL))))
    return settings.get("names", "").replace("\\", "/").rpartition("/")[2] == classes.name
