"""Finds the names of YOLO's class numbers, and compares the lists that give them."""

import functools
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..io.documents import read_lines, read_text, reading
from ..io.listing import files_in
from ..io.values import clean_name
from .formats import darknet, ultralytics
from .formats.yolo import Classes
from .records import LabelSet
from .splits import parts_below
from .survey import Survey

_USUAL = ("classes.txt", "obj.names", "classes.names", "_darknet.labels", "labels.txt")
_OTHERS = (".names", "classes.txt", "names.txt")  # as the end of a name


class _Distance(NamedTuple):
    """Of a list from some labels. The list with the least names their classes."""

    is_elsewhere: bool  # neither in their folder nor above it
    is_text: bool  # and not a data.yaml
    steps: int  # from its folder down to them
    depth: int
    is_unknown_to_darknet: bool
    name: int  # its place among the usual ones


def lists_in(folders: Iterable[Path]) -> list[Path]:
    """The files right in `folders` that list classes."""
    endings = (*_USUAL, *_OTHERS, *ultralytics.SUFFIXES)
    return [file for folder in folders for file in files_in(folder, endings) if _is_list(file)]


def _is_list(file: Path) -> bool:
    name = file.name.lower()
    return name in _USUAL or name.endswith(_OTHERS) or ultralytics.is_data_yaml_file(file)


def nearest_list(lists: list[Path], labels: Path) -> Path | None:
    """The one of `lists` that names the classes in the folder `labels`."""

    def distance(file: Path) -> _Distance:
        name = file.name.lower()
        return _Distance(
            is_elsewhere=not labels.is_relative_to(file.parent),
            is_text=file.suffix.lower() not in ultralytics.SUFFIXES,
            steps=len(parts_below(file.parent, labels)),
            depth=len(file.parts),
            is_unknown_to_darknet=not darknet.is_named_in_data_file(file),
            name=_USUAL.index(name) if name in _USUAL else len(_USUAL) + (file.stem != "data"),
        )

    return min(sorted(lists), key=distance, default=None)


def read_classes(file: Path) -> Classes:
    """The classes of a data.yaml, or of a text `file` with one name a line."""
    if file.suffix.lower() in ultralytics.SUFFIXES:
        return ultralytics.read_classes(file)
    with reading(file):
        names = read_lines(file)
        if len(read_text(file).rstrip().splitlines()) > len(names):
            raise ValueError("it has a blank line, which leaves the classes' numbers in doubt")
        return Classes(dict(enumerate(map(clean_name, names))))


class ClassLists:
    """All the lists of classes in the folder that `survey` covers."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._read: dict[Path, Classes] = {}

    @functools.cached_property
    def _files(self) -> list[Path]:
        return lists_in(self._survey.folders(self._survey.root))

    def for_folder(self, labels: Path, found: LabelSet) -> Classes:
        """The classes of the YOLO files in the folder `labels`. `found` takes what comes up."""
        beside = lists_in([labels])  # the folder may lie outside the root
        file = nearest_list([*self._files, *beside], labels)
        if file:
            return self.read(file, found)
        advice = "list them one a line in a classes.txt"
        found.note(
            labels, f"nothing names the classes, so their numbers do; to name them, {advice}"
        )
        return Classes(None)

    def read(self, file: Path, found: LabelSet) -> Classes:
        """The classes that `file` lists. `found` is told of the lists that disagree with it."""
        if file not in self._read:
            self._read[file] = read_classes(file)
            for other in self._files:
                if other not in self._read:
                    with suppress(InputError):  # one that is not used need not be readable
                        _compare(file, self._read[file], other, found)
        return self._read[file]


def _compare(file: Path, classes: Classes, other: Path, found: LabelSet) -> None:
    ours, theirs = classes.names or {}, read_classes(other).names or {}
    differing = [n for n in sorted(ours.keys() | theirs.keys()) if ours.get(n) != theirs.get(n)]
    if differing:
        first = differing[0]
        there, here = (f"`{x[first]}`" if first in x else "missing" for x in (theirs, ours))
        message = f"class {first} is {there} in it, but {here} in {file}, which is in use"
        found.report("class lists disagree", other, message)
