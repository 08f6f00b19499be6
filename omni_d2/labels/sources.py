"""Finds a folder's label files, images and splits, and reads the files in their formats."""

import json
from pathlib import Path

from ..errors import InputError
from .coco import is_coco, read_coco
from .description import SplitDescription
from .documents import reading
from .images import IMAGE_SUFFIXES, files_in, image_name, images_by_name
from .indoor360 import is_indoor360, read_indoor360
from .records import LabelledImage, Problem
from .splits import by_split, is_split_word, split_of
from .voc import read_voc

_LABEL_SUFFIXES = (".xml", ".json")


def _folders(root: Path, *names: str) -> list[Path]:
    """The subfolders with those names, in that order and in any letter case."""
    children = sorted(root.iterdir()) if root.is_dir() else []
    return [p for name in names for p in children if p.name.lower() == name.lower() and p.is_dir()]


def _label_folder(root: Path) -> Path | None:
    folders = [*_folders(root, "annotations", "labels"), root]
    folders += _folders(root, "JPEGImages", "images")
    return next((folder for folder in folders if files_in(folder, _LABEL_SUFFIXES)), None)


def has_labels(root: Path) -> bool:
    subfolders = (path for path in root.iterdir() if path.is_dir() and split_of(path.name))
    return any(map(_label_folder, [root, *subfolders]))


def read_names(file: Path) -> list[str]:
    """A split list: one image a line, with or without its folder and extension."""
    with reading(file):
        try:
            lines = file.read_text(encoding="utf-8-sig").splitlines()
        except UnicodeDecodeError as error:
            raise ValueError("it is not UTF-8 text; save it as UTF-8") from error
        return list(dict.fromkeys(image_name(line) for line in lines if line.strip()))


class Sources:
    """Reads each label file under `root` once. Collects class names and problems as it goes."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise InputError(f"There is no data set at {root}")
        self.root = root
        self.declared_classes: list[str] = []
        self.problems: list[Problem] = []
        self.read_so_far: dict[tuple[Path, Path | None], list[LabelledImage]] = {}
        self._documents: dict[Path, object] = {}

    def find_splits(self) -> dict[str, SplitDescription]:
        """From COCO files, split folders or VOC's lists. Failing those, the one split `all`."""
        subfolders = sorted(path for path in self.root.iterdir() if path.is_dir())
        labelled = [path for path in subfolders if split_of(path.name) and self._labels_in(path)]
        if folders := by_split(labelled):
            return {name: SplitDescription(self._labels_in(path)) for name, path in folders.items()}
        if files := self._coco_files(self.root):
            return {name: SplitDescription(file) for name, file in files.items()}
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
            raise InputError(f"Found no VOC, COCO or 360-Indoor labels in {self.root}")
        key = (labels, split.images)
        if key not in self.read_so_far:
            folders = [split.images] if split.images else self._image_folders(labels)
            read = self._read_folder if labels.is_dir() else self._read_coco
            self.read_so_far[key] = read(labels, folders)
        return self.read_so_far[key]

    def _json(self, file: Path) -> object:
        if file not in self._documents:
            with reading(file):
                self._documents[file] = json.loads(file.read_bytes())
        return self._documents[file]

    def _coco_files(self, root: Path) -> dict[str, Path]:
        folder = _label_folder(root)
        files = files_in(folder, (".json",)) if folder and not files_in(folder, (".xml",)) else []
        files = [file for file in files if file.stem.startswith("instances")] or files
        if len(files) > 20:  # one file per image
            return {}
        splits = by_split(file for file in files if is_coco(self._json(file)))
        if "all" in splits and "train" in splits:
            message = "its name gives no split; name it in a description file"
            self.problems.append(Problem("unused labels", str(splits.pop("all")), message))
        return splits

    def _labels_in(self, root: Path) -> Path | None:
        coco = list(self._coco_files(root).values())
        if len(coco) > 1:
            raise InputError(f"{root} has several COCO files: name each split's `labels`.")
        return coco[0] if coco else _label_folder(root)

    def _image_folders(self, labels: Path) -> list[Path]:
        """Where the images of those labels may be, the likeliest first."""
        home = labels if labels.is_dir() else labels.parent
        parents = dict.fromkeys([home, home.parent if home != self.root else home, self.root])
        bases = [f for p in parents for f in [*_folders(p, "JPEGImages", "images", "data"), p]]
        split = split_of(labels.stem)
        subfolders = (path for base in bases for path in sorted(base.iterdir()) if path.is_dir())
        return [path for path in subfolders if split and split_of(path.name) == split] + bases

    def _read_coco(self, file: Path, folders: list[Path]) -> list[LabelledImage]:
        document = self._json(file)
        if not isinstance(document, dict) or not is_coco(document):
            raise InputError(f"{file} is not a COCO file: it lacks `images` or `categories`")
        with reading(file):
            images, classes = read_coco(document, file, folders)
        self.declared_classes += classes
        return images

    def _read_folder(self, labels: Path, folders: list[Path]) -> list[LabelledImage]:
        folder = next((f for f in folders if files_in(f, IMAGE_SUFFIXES)), folders[0])
        images, read = images_by_name(folder), []
        for file in files_in(labels, (".xml",)) or files_in(labels, (".json",)):
            try:
                with reading(file):
                    read.append(self._read_file(file, images, folder))
            except InputError as error:
                message = str(error).removeprefix(f"{file}: ")
                self.problems.append(Problem("unreadable labels", str(file), message))
        return read

    @staticmethod
    def _read_file(file: Path, images: dict[str, Path], folder: Path) -> LabelledImage:
        if file.suffix.lower() == ".xml":
            return read_voc(file, images, folder)
        if not is_indoor360(document := json.loads(file.read_bytes())):
            raise InputError("not a COCO or 360-Indoor label file")
        return read_indoor360(document, file, images, folder)
