"""Finds a folder's label files, at any depth. Files are told apart by their content."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..io.documents import parse_document, read_head
from ..io.listing import files_in, folders_under
from .description import FILE_NAMES, camera_file_in
from .formats import FORMAT_NAMES, of_many_images, of_one_image, ultralytics, woodscape, yolo
from .locating import IMAGE_FOLDERS, LABEL_FOLDERS, ImageIndex, image_name
from .splits import parts_below, split_along, split_of

# COCO's other tasks, and the five ordinary cameras that JRDB's panoramas are stitched from.
OTHER_TASKS = re.compile(r"^(captions|person_keypoints|stuff|panoptic|image_info)_|_image\d\.json$")
_OF_ONE = re.compile(r'<annotation[\s>]|"(shapes|boxes)"\s*:')
_OF_MANY = re.compile(r'<annotations[\s>]|"(images|annotations|categories|licenses|info)"\s*:')
_OF_TASKS = re.compile(r'"(annotations|completions|data|annotator|original_width)"\s*:')
_TEXT_FORMATS = {"yolo": yolo.is_yolo, "woodscape": woodscape.is_woodscape}
_SAMPLED_TEXTS, _EXAMPLES = 20, 8


class Source(NamedTuple):
    """Labels that are read together."""

    place: Path  # a file for many images, or a folder of files for one image each
    kind: str  # "set" for the first; "documents", "yolo" or "woodscape" for the second
    files: tuple[Path, ...]

    @property
    def folder(self) -> Path:
        """The one that its files are in."""
        return self.files[0].parent


def precedence(root: Path, place: Path, kind: str) -> tuple[int, bool, bool, bool, bool]:
    """A key that sorts the labels of the same images, with those to use first.

    Args:
        root: the data set's folder.
        place, kind: as in a `Source`.

    Returns:
        A tuple that starts with the number of folders on the way that have no usual name.
    """
    is_set = kind == "set"
    folders = [name.lower() for name in parts_below(root, place.parent if is_set else place)]
    usual = (*LABEL_FOLDERS, *IMAGE_FOLDERS)
    depth = sum(name not in usual and not split_of(name) for name in folders)
    is_apart = not set(folders).isdisjoint(LABEL_FOLDERS)
    # YOLO beside another format is mostly converted from it, and says less.
    return depth, not split_along(root, place), kind == "yolo", not is_apart, is_set


def labels_one_image(head: str) -> bool:
    """Whether an XML or JSON file that begins with `head` is the label file of one image."""
    return bool(_OF_ONE.search(head)) and not _OF_MANY.search(head)


class Survey:
    """What the folder `root` holds. Nothing is listed until it is asked for.

    Args:
        camera_file: the data set's, by default the one in `root`. Labels beside another are not
            its own.
    """

    def __init__(self, root: Path, camera_file: Path | None = None) -> None:
        if not root.is_dir():
            raise InputError(f"There is no data set at {root}")
        self.root = root
        self.passed_over: dict[Path, str] = {}  # with the reason
        self.documents: dict[Path, Any] = {}  # those that had to be parsed to be recognised
        self._cameras = [file for file in (camera_file, camera_file_in(root)) if file]
        self._folders: dict[Path, list[Path]] = {}
        self._indices: dict[tuple[Path, ...], ImageIndex] = {}
        self._sources: dict[tuple, list[Source]] = {}

    def has_labels(self) -> bool:
        """Whether there are any, readable or not."""
        return bool(ultralytics.data_yaml_in(self.root) or self.sources())

    def no_labels(self) -> InputError:
        """The error for a folder without labels, which says what was passed over, and why."""
        alike: dict[tuple[Path, str], list[Path]] = {}
        for path, reason in self.passed_over.items():
            alike.setdefault((path.parent, reason), []).append(path)
        lines = [f"Found no {FORMAT_NAMES} labels in {self.root}"]
        for (_, reason), paths in list(alike.items())[:_EXAMPLES]:
            others = f" and {len(paths) - 1} more beside it" if len(paths) > 1 else ""
            lines.append(f"  passed over {paths[0]}{others}: {reason}")
        if len(alike) > _EXAMPLES:
            lines.append(f"  and {len(alike) - _EXAMPLES} more")
        return InputError("\n".join(lines))

    def folders(self, top: Path) -> list[Path]:
        """`top` and the folders below it, but for data sets with a description of their own."""

        def is_apart(folder: Path) -> bool:
            described = any((folder / name).exists() for name in FILE_NAMES)
            if described:
                self.passed_over[folder] = f"it has its own description. Did you mean {folder}?"
            return described

        if top not in self._folders:
            self._folders[top] = list(folders_under(top, is_apart))
        return self._folders[top]

    def index(self, tops: tuple[Path, ...] = ()) -> ImageIndex:
        """The images in and below the folders `tops`, by default the root."""
        tops = tops or (self.root,)
        if tops not in self._indices:
            folders = (folder for top in tops for folder in self.folders(top))
            self._indices[tops] = ImageIndex(self.root, folders)
        return self._indices[tops]

    def sources(self, top: Path | None = None, images: tuple[Path, ...] = ()) -> list[Source]:
        """The labels under `top`, for the images under `images`. Both default to the root."""
        key = top or self.root, images or (self.root,)
        if key not in self._sources:
            found = list(self._sources_under(*key))
            main = [s for s in found if s.kind != "set" or not OTHER_TASKS.search(s.place.name)]
            self._sources[key] = main or found
        return self._sources[key]

    def _sources_under(self, top: Path, images: tuple[Path, ...]) -> Iterator[Source]:
        for folder in self.folders(top):
            own = list(self._sources_in(folder, self.index(images)))
            home = self._home_of_other_camera(top, folder) if own else None
            if home:
                self.passed_over[home] = f"it has its own camera file. Did you mean {home}?"
            else:
                yield from own

    def _home_of_other_camera(self, top: Path, folder: Path) -> Path | None:
        for home in (folder, *folder.parents)[: len(parts_below(top, folder))]:
            file = camera_file_in(home)
            if file and all(file.read_bytes() != own.read_bytes() for own in self._cameras):
                return home
        return None

    def _sources_in(self, folder: Path, index: ImageIndex) -> Iterator[Source]:
        files = files_in(folder, (".xml", ".json", ".txt", ".csv"))
        by_suffix: dict[str, list[Path]] = {".xml": [], ".json": [], ".txt": [], ".csv": []}
        for file in files:
            by_suffix[file.suffix.lower()].append(file)
        singles: dict[str, Path] = {}  # an image has one, VOC's before another
        for file in by_suffix[".xml"] + by_suffix[".json"]:
            kind = self._kind(file, index)
            if kind == "set":
                yield Source(file, kind, (file,))
            elif kind:
                singles.setdefault(image_name(file.name), file)
        if singles:
            yield Source(folder, "documents", tuple(singles.values()))
        yield from self._texts(by_suffix[".txt"], index)
        self.passed_over |= dict.fromkeys(by_suffix[".csv"], "tables are not read")

    def _kind(self, file: Path, index: ImageIndex) -> str | None:
        """A broken file is told by its beginning, or by the image that it is named like."""
        head = read_head(file)
        is_list = head.lstrip().startswith("[")
        if is_list and not _OF_TASKS.search(head):  # results, which can be huge
            self.passed_over[file] = "it is a list, such as of results, but not Label Studio's"
            return None
        if not is_list and _OF_MANY.search(head) and OTHER_TASKS.search(file.name):
            return "set"  # seldom needed, so not parsed yet
        if not is_list and labels_one_image(head):
            return "documents"
        try:
            document = parse_document(file)
        except InputError as error:
            if _OF_MANY.search(head) or '"label_id"' in head:
                return "set"
            if index.has_image_for(file):
                return "documents"
            self.passed_over[file] = str(error).removeprefix(f"{file}: ")
            return None
        if of_many_images(document):
            self.documents[file] = document
            return "set"
        if of_one_image(document):
            return "documents"
        self.passed_over[file] = f"{_outline(document)}, which is none of these formats"
        return None

    def _texts(self, files: list[Path], index: ImageIndex) -> Iterator[Source]:
        """A folder's text files have one format, which the first that hold anything show."""
        named = {file for file in files if index.has_image_for(file)}
        heads = (read_head(file) for file in files if file in named)
        sample = list(islice(filter(str.strip, heads), _SAMPLED_TEXTS))
        kind = "woodscape" if any(map(woodscape.is_woodscape, sample)) else "yolo"
        recognises = _TEXT_FORMATS[kind]
        if named and (not sample or any(map(recognises, sample))):
            own = (file for file in files if file in named or recognises(read_head(file)))
            yield Source(files[0].parent, kind, tuple(own))
            return
        for file in files:
            in_format = "its lines are neither YOLO's nor WoodScape's"
            self.passed_over[file] = in_format if file in named else "no image has its name"


def _outline(document: Any) -> str:
    if isinstance(document, dict) and document:
        return f"it has the keys {', '.join(list(document)[:_EXAMPLES])}"
    return f"it starts with <{document.tag}>" if hasattr(document, "tag") else "it has no keys"
