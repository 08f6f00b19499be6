"""Finds a folder's label files, images and splits, and reads the files in their formats."""

import json
from pathlib import Path
from typing import Any

from ..errors import InputError
from . import cvat, yolo
from .coco import is_coco, read_coco
from .description import SplitDescription
from .documents import parse_xml, read_lines, reading
from .images import IMAGE_SUFFIXES, files_in, image_name, images_by_name
from .indoor360 import is_indoor360, read_indoor360
from .labelme import is_labelme, read_labelme
from .records import LabelledImage, LabelSet, Problem
from .splits import by_split, is_split_word, split_of
from .voc import read_voc

FORMATS = "COCO, VOC, YOLO, LabelMe, CVAT or 360-Indoor"
_LABEL_SUFFIXES = (".xml", ".json")
_MOST_SET_FILES = 20  # with more, there is one file per image
_NOT_LABELS = ("notes.json",)  # Label Studio puts it beside YOLO labels


def _folders(root: Path, *names: str) -> list[Path]:
    """The subfolders with those names, in that order and in any letter case."""
    wanted = [name.lower() for name in names]
    children = (p for p in root.iterdir() if p.name.lower() in wanted) if root.is_dir() else ()
    return sorted(filter(Path.is_dir, children), key=lambda p: (wanted.index(p.name.lower()), p))


def _label_files(folder: Path) -> list[Path]:
    files = files_in(folder, (".xml",)) or files_in(folder, (".json",))
    return [file for file in files if file.name not in _NOT_LABELS]


def read_names(file: Path) -> list[str]:
    """A split list: one image a line, with or without its folder and extension."""
    with reading(file):
        return list(dict.fromkeys(map(image_name, read_lines(file))))


class Sources:
    """Reads each label file under `root` once."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise InputError(f"There is no data set at {root}")
        self.root = root
        self.problems: list[Problem] = []
        self.read_so_far: dict[tuple, LabelSet] = {}
        self._documents: dict[Path, Any] = {}

    def has_labels(self) -> bool:
        homes = [self.root, *self._split_folders(self.root)]
        return bool(yolo.data_yaml_in(self.root)) or any(map(self._label_folder, homes))

    def find_splits(self) -> dict[str, SplitDescription]:
        """From data.yaml, split folders, label files or lists. Failing those, the split `all`."""
        if (file := yolo.data_yaml_in(self.root)) and (keys := yolo.split_keys(file)):
            return {key: SplitDescription(file, part=key) for key in keys}
        for home in [self.root, *_folders(self.root, "annotations", "labels")]:
            if folders := by_split(filter(self._labels_in, self._split_folders(home))):
                return {k: SplitDescription(self._labels_in(path)) for k, path in folders.items()}
        if files := self._set_files(self.root):
            return self._subsets(files) or {k: SplitDescription(file) for k, file in files.items()}
        sets = _folders(self.root, "ImageSets")
        for folder in [*(main for p in [*sets, self.root] for main in _folders(p, "Main")), *sets]:
            if lists := by_split(p for p in files_in(folder, (".txt",)) if split_of(p.stem)):
                break
        else:  # beside the data, a text file may as well hold notes
            lists = by_split(p for p in files_in(self.root, (".txt",)) if is_split_word(p.stem))
        return {name: SplitDescription(names=path) for name, path in lists.items()} or {
            "all": SplitDescription()
        }

    def read(self, split: SplitDescription) -> list[LabelledImage]:
        """Every image of the split's label files, before its list and patterns select."""
        for path in (split.labels, split.images):
            if path and not path.exists():
                raise InputError(f"{path} does not exist")
        if (labels := split.labels or self._labels_in(self.root)) is None:
            hint = ""
            if any(files_in(folder, (".txt",)) for folder in _folders(self.root, "labels")):
                hint = ". YOLO labels need their class names, in a data.yaml or classes.txt."
            raise InputError(f"Found no {FORMATS} labels in {self.root}{hint}")
        if (key := (labels, split.images, split.part)) not in self.read_so_far:
            folders = [split.images] if split.images else self._image_folders(labels)
            self.read_so_far[key] = found = (
                self._read_folder(labels, folders)
                if labels.is_dir()
                else self._read_set(labels, folders, split.part)
            )
            self.problems += found.problems
        return self.read_so_far[key].images

    @staticmethod
    def _split_folders(home: Path) -> list[Path]:
        return sorted(path for path in home.iterdir() if split_of(path.name) and path.is_dir())

    def _yolo_classes(self, folder: Path) -> Path | None:
        homes = [home for home in (folder, *folder.parents[:2]) if home.is_relative_to(self.root)]
        return yolo.class_file(dict.fromkeys([*homes, self.root]))

    def _label_folder(self, root: Path) -> Path | None:
        folders = [*_folders(root, "annotations", "labels"), root]
        folders += _folders(root, "JPEGImages", "images")
        if folder := next(filter(_label_files, folders), None):
            return folder
        for folder in folders:
            texts = {image_name(file.name) for file in files_in(folder, (".txt",))}
            apart = "labels" in (folder.name.lower(), folder.parent.name.lower())
            if texts and (apart or texts & images_by_name(folder).keys()):
                return folder if self._yolo_classes(folder) else None
        return None

    def _document(self, file: Path) -> Any:
        if file not in self._documents:
            with reading(file):
                is_xml = file.suffix.lower() == ".xml"
                self._documents[file] = parse_xml(file) if is_xml else json.loads(file.read_bytes())
        return self._documents[file]

    def _is_set(self, file: Path) -> bool:
        if file.suffix.lower() == ".xml":
            with file.open("rb") as stream:
                if b"<annotations" not in stream.read(4096).replace(b"\0", b""):
                    return False
        try:
            return is_coco(document := self._document(file)) or cvat.is_cvat(document)
        except InputError:
            homes = self._image_folders(file.parent)
            if any(image_name(file.name) in images_by_name(home) for home in homes):
                return False  # it is that image's alone, and the others are still of use
            raise

    def _set_files(self, root: Path) -> dict[str, Path]:
        """The COCO or CVAT file of each split."""
        files = _label_files(folder) if (folder := self._label_folder(root)) else []
        files = [file for file in files if file.stem.startswith("instances")] or files
        if folder is None or len(files) > _MOST_SET_FILES:
            return {}
        splits = by_split(filter(self._is_set, files))
        if "all" in splits and "train" in splits:
            message = "its name gives no split; name it in a description file"
            self.problems.append(Problem("unused labels", str(splits.pop("all")), message))
        return splits

    def _subsets(self, files: dict[str, Path]) -> dict[str, SplitDescription]:
        """The splits within a single CVAT file."""
        if len(files) > 1 or not cvat.is_cvat(
            document := self._document(file := min(files.values()))
        ):
            return {}
        parts = cvat.subsets(document)
        named = {split_of(part) or ("train" if part == "default" else part): part for part in parts}
        if len(named) < max(2, len(parts)) or "train" not in named:
            return {}
        return {name: SplitDescription(file, part=part) for name, part in named.items()}

    def _labels_in(self, root: Path) -> Path | None:
        files = list(self._set_files(root).values())
        if len(files) > 1:
            raise InputError(f"{root} has several label files: name each split's `labels`.")
        return files[0] if files else self._label_folder(root)

    def _image_folders(self, labels: Path) -> list[Path]:
        """Where the images of those labels may be, the likeliest first."""
        home = labels if labels.is_dir() else labels.parent
        parents = dict.fromkeys([home, home.parent if home != self.root else home, self.root])
        bases = [f for p in parents for f in [*_folders(p, "JPEGImages", "images", "data"), p]]
        split = split_of(labels.stem)
        subfolders = (path for base in bases if split for path in self._split_folders(base))
        return [
            path for path in subfolders if split_of(path.name) == split and path != home
        ] + bases

    def _read_set(self, file: Path, folders: list[Path], part: str | None) -> LabelSet:
        if file.suffix.lower() in yolo.YAML_SUFFIXES:
            return yolo.read_split(file, part or "train")
        document = self._document(file)
        with reading(file):
            if is_coco(document):
                return read_coco(document, file, folders)
            if cvat.is_cvat(document):
                return cvat.read_cvat(document, file, folders, part)
        raise InputError(f"{file} is neither COCO, with `images` and `categories`, nor CVAT")

    def _read_folder(self, labels: Path, folders: list[Path]) -> LabelSet:
        holding = [folder for folder in folders if files_in(folder, IMAGE_SUFFIXES)] or folders
        folder = labels if labels in holding else holding[0]
        images, found = images_by_name(folder), LabelSet([])
        if not (files := _label_files(labels)) and (classes := self._yolo_classes(labels)):
            return yolo.read_folder(labels, images, folder, classes)
        for file in files:
            try:
                with reading(file):
                    found.images.append(_read_file(file, images, folder))
            except InputError as error:
                message = str(error).removeprefix(f"{file}: ")
                found.problems.append(Problem("unreadable labels", str(file), message))
        return found


def _read_file(file: Path, images: dict[str, Path], folder: Path) -> LabelledImage:
    if file.suffix.lower() == ".xml":
        return read_voc(file, images, folder)
    if is_labelme(document := json.loads(file.read_bytes())):
        return read_labelme(document, file, images, folder)
    if is_indoor360(document):
        return read_indoor360(document, file, images, folder)
    raise InputError("not a LabelMe or 360-Indoor label file")
