"""Finds a folder's label files, at any depth. Files are told apart by their content."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.documents import parse_document, read_head
from ..io.listing import files_in, folders_under
from .choosing import Source, is_other_task
from .description import FILE_NAMES, camera_file_in
from .formats import FORMAT_NAMES, of_many_images, of_one_image, ultralytics, woodscape, yolo
from .locating import ImageIndex, image_name
from .splits import parts_below, split_of

_OF_ONE = re.compile(r'<annotation[\s>]|"(shapes|boxes)"\s*:')
_OF_MANY = re.compile(r'<annotations[\s>]|"(images|annotations|categories|licenses|info)"\s*:')
_OF_TASKS = re.compile(r'"(annotations|completions|data|annotator|original_width)"\s*:')
_SUFFIXES = (".xml", ".json", ".txt", ".csv")
_SAMPLED_TEXTS, _EXAMPLES = 20, 8


def labels_one_image(head: str) -> bool:
    """Whether an XML or JSON file that begins with `head` is the label file of one image."""
    return bool(_OF_ONE.search(head)) and not _OF_MANY.search(head)


def summarised(reasons: dict[Path, str]) -> dict[Path, str]:
    """The `reasons` for files, with one file standing for all in its folder that share a reason."""
    alike = defaultdict(list)
    for path, reason in reasons.items():
        alike[path.parent, reason].append(path)
    summary = {}
    for (_, reason), (first, *others) in alike.items():
        summary[first] = f"{reason} (and {len(others)} more beside it)" if others else reason
    return summary


class Survey:
    """What the folder `root` holds. Nothing is listed until it is asked for, and nothing twice.

    Args:
        camera_file: the data set's, by default the one in `root`. Labels beside another are not
            its own.
    """

    def __init__(self, root: Path, camera_file: Path | None = None) -> None:
        if not root.is_dir():
            raise InputError(f"There is no data set at {root}")
        self.root = root
        self.passed_over: dict[Path, str] = {}  # with the reason
        self.suspects: set[Path] = set()  # those of them that look like this set's labels
        self.documents: dict[Path, Any] = {}  # those that had to be parsed to be recognised
        self._cameras = [file for file in (camera_file, camera_file_in(root)) if file]
        self.folders = functools.cache(self._folders)
        self._index, self._sources = functools.cache(self._list_images), functools.cache(self._find)

    def has_labels(self) -> bool:
        """Whether there are any, readable or not."""
        return bool(ultralytics.data_yaml_in(self.root) or self.sources())

    def no_labels(self) -> InputError:
        """The error for a folder without labels, which says what was passed over, and why."""
        lines = [f"  passed over {x}: {why}" for x, why in summarised(self.passed_over).items()]
        if len(lines) > _EXAMPLES:
            lines[_EXAMPLES:] = [f"  and {len(lines) - _EXAMPLES} more"]
        return InputError("\n".join([f"Found no {FORMAT_NAMES} labels in {self.root}", *lines]))

    def index(self, tops: tuple[Path, ...] = ()) -> ImageIndex:
        """The images in and below the folders `tops`, by default the root."""
        return self._index(tops or (self.root,))

    def sources(self, top: Path | None = None, images: tuple[Path, ...] = ()) -> list[Source]:
        """The labels under `top`, for the images under `images`. Both default to the root."""
        return self._sources(top or self.root, self.index(images))

    def _pass_over(self, path: Path, reason: str, is_suspect: bool = False) -> None:
        self.passed_over[path] = reason
        if is_suspect:
            self.suspects.add(path)

    def _folders(self, top: Path) -> list[Path]:
        """`top` and the folders below it, but for data sets with a description of their own."""

        def is_described(folder: Path) -> bool:
            described = any((folder / name).exists() for name in FILE_NAMES)
            if described:
                self._pass_over(folder, f"it has its own description. Did you mean {folder}?")
            return described

        return list(folders_under(top, is_described))

    def _list_images(self, tops: tuple[Path, ...]) -> ImageIndex:
        return ImageIndex(self.root, (folder for top in tops for folder in self.folders(top)))

    def _find(self, top: Path, index: ImageIndex) -> list[Source]:
        found: list[Source] = []
        for folder in self.folders(top):
            own = list(self._sources_in(folder, index))
            home = self._home_of_other_camera(top, folder) if own else None
            if home:
                self._pass_over(home, f"it has its own camera file. Did you mean {home}?", True)
            else:
                found += own
        return [x for x in found if x.kind != "set" or not is_other_task(x.place)] or found

    def _home_of_other_camera(self, top: Path, folder: Path) -> Path | None:
        for home in (folder, *folder.parents)[: len(parts_below(top, folder))]:
            file = camera_file_in(home)
            if file and all(file.read_bytes() != own.read_bytes() for own in self._cameras):
                return home
        return None

    def _sources_in(self, folder: Path, index: ImageIndex) -> Iterator[Source]:
        by_suffix = defaultdict(list)
        for file in files_in(folder, _SUFFIXES):
            by_suffix[file.suffix.lower()].append(file)
        documents: dict[str, Path] = {}  # an image has one, VOC's before another
        for file in by_suffix[".xml"] + by_suffix[".json"]:
            kind = self._kind(file, index)
            if kind == "set":
                yield Source(file, kind, (file,))
            elif kind:
                documents.setdefault(image_name(file.name), file)
        if documents:
            yield Source(folder, "documents", tuple(documents.values()))
        yield from self._texts(by_suffix[".txt"], index)
        for file in by_suffix[".csv"]:
            self._pass_over(file, "tables are not read", index.has_image_for(file))

    def _kind(self, file: Path, index: ImageIndex) -> str | None:
        """A broken file is told by its beginning, or by the image that it is named like."""
        head = read_head(file)
        if head.lstrip().startswith("["):
            if not _OF_TASKS.search(head):  # results can be huge, and are not parsed
                reason = "it is a list, such as of results, but not Label Studio's"
                self._pass_over(file, reason, index.has_image_for(file))
                return None
        elif labels_one_image(head):
            return "documents"
        elif _OF_MANY.search(head) and is_other_task(file):
            return "set"  # seldom needed, so not parsed yet
        try:
            document = parse_document(file)
        except InputError as error:
            if _OF_MANY.search(head) or '"label_id"' in head:
                return "set"
            if index.has_image_for(file):
                return "documents"
            self._pass_over(file, str(error).removeprefix(f"{file}: "), bool(split_of(file.stem)))
            return None
        if of_many_images(document):
            self.documents[file] = document
            return "set"
        if of_one_image(document):
            return "documents"
        reason = f"{_outline(document)}, which is none of these formats"
        self._pass_over(file, reason, index.has_image_for(file))
        return None

    def _texts(self, files: list[Path], index: ImageIndex) -> Iterator[Source]:
        """A folder's text files have one format, which the first that hold anything show."""
        named = {file for file in files if index.has_image_for(file)}
        heads = (read_head(file).strip() for file in files if file in named)
        sample = list(islice(filter(None, heads), _SAMPLED_TEXTS))
        if any(map(woodscape.is_woodscape, sample)):
            kind, recognises = "woodscape", woodscape.is_woodscape
        else:
            kind, recognises = "yolo", yolo.is_yolo
        if named and (not sample or any(map(recognises, sample))):
            own = [file for file in files if file in named or recognises(read_head(file))]
            yield Source(files[0].parent, kind, tuple(own))
            return
        for file in files:
            if file in named:
                example = sample[0].partition("\n")[0][:60]
                reason = f"its lines are neither YOLO's nor WoodScape's, as `{example}` shows"
                self._pass_over(file, reason, True)
            else:
                self._pass_over(file, "no image has its name", yolo.is_surely_yolo(read_head(file)))


def _outline(document: Any) -> str:
    if isinstance(document, dict) and document:
        return f"it has the keys {', '.join(list(document)[:_EXAMPLES])}"
    return f"it starts with <{document.tag}>" if hasattr(document, "tag") else "it has no keys"
