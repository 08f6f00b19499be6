"""Finds a folder's label files, images and splits, and reads the files in their formats."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import ParseError

from ..errors import InputError
from .coco import is_coco, read_coco
from .description import SplitDescription
from .images import IMAGE_SUFFIXES, files_in, image_name, images_by_name
from .indoor360 import is_indoor360, read_indoor360
from .records import LabelledImage, Problem
from .voc import read_voc

_LABEL_SUFFIXES = (".xml", ".json")
_MALFORMED = (OSError, ValueError, TypeError, AttributeError, LookupError, RecursionError)
_SPLIT_WORDS = {"trainval": "trainval", "train": "train", "training": "train"}
_SPLIT_WORDS |= {"val": "val", "valid": "val", "validation": "val"}
_SPLIT_WORDS |= {"test": "test", "testing": "test"}


def _folders(root: Path, *names: str) -> list[Path]:
    """The subfolders with those names, in that order and in any letter case."""
    children = sorted(root.iterdir()) if root.is_dir() else []
    return [p for name in names for p in children if p.name.lower() == name.lower() and p.is_dir()]


def _split_of(name: str) -> str | None:
    words = re.findall("[a-z]+", name.lower())
    return next((_SPLIT_WORDS[word] for word in reversed(words) if word in _SPLIT_WORDS), None)


def _label_folder(root: Path) -> Path | None:
    folders = [*_folders(root, "annotations", "labels"), root]
    folders += _folders(root, "JPEGImages", "images")
    return next((folder for folder in folders if files_in(folder, _LABEL_SUFFIXES)), None)


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InputError(f"{file}: an entry lacks {error}") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{file}: it is not valid JSON ({error})") from error
    except ParseError as error:
        raise InputError(f"{file}: it is not valid XML ({error})") from error
    except _MALFORMED as error:
        raise InputError(f"{file}: {error}") from error


def read_names(file: Path) -> list[str]:
    """A split list: one image a line, with or without its folder and extension."""
    with _reading(file):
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
        split_folders = {name: path for path in subfolders if (name := _split_of(path.name))}
        splits = {}
        for name, folder in split_folders.items():
            if labels := self._labels_in(folder):
                splits[name] = SplitDescription(labels)
        if splits:
            return splits
        if by_name := self._coco_splits(self.root):
            return by_name
        parents = [*_folders(self.root, "ImageSets"), self.root]
        for folder in [*(main for p in parents for main in _folders(p, "Main")), *parents]:
            # VOC's per-class lists, such as car_train.txt, lose to the shorter train.txt.
            lists = sorted(files_in(folder, (".txt",)), key=lambda path: -len(path.name))
            if by_split := {name: path for path in lists if (name := _split_of(path.stem))}:
                return {name: SplitDescription(names=by_split[name]) for name in sorted(by_split)}
        return {"all": SplitDescription()}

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
            with _reading(file):
                self._documents[file] = json.loads(file.read_bytes())
        return self._documents[file]

    def _coco_splits(self, root: Path) -> dict[str, SplitDescription]:
        folder = _label_folder(root)
        files = files_in(folder, (".json",)) if folder and not files_in(folder, (".xml",)) else []
        files = [file for file in files if file.stem.startswith("instances")] or files
        if len(files) > 20:  # one file per image
            return {}
        splits: dict[str, SplitDescription] = {}
        for file in filter(lambda file: is_coco(self._json(file)), files):
            name = _split_of(file.stem) or "all"
            if other := splits.get(name):
                raise InputError(
                    f"Both {other.labels} and {file} could be the `{name}` split. "
                    "Name each split's `labels` in a description file."
                )
            splits[name] = SplitDescription(file)
        if "all" in splits and "train" in splits:
            del splits["all"]
        return splits

    def _labels_in(self, root: Path) -> Path | None:
        coco = list(self._coco_splits(root).values())
        if len(coco) > 1:
            raise InputError(f"{root} has several COCO files: name each split's `labels`.")
        return coco[0].labels if coco else _label_folder(root)

    def _image_folders(self, labels: Path) -> list[Path]:
        """Where the images of those labels may be, the likeliest first."""
        home = labels if labels.is_dir() else labels.parent
        parents = dict.fromkeys([home, home.parent if home != self.root else home, self.root])
        bases = [f for p in parents for f in [*_folders(p, "JPEGImages", "images", "data"), p]]
        split = _split_of(labels.stem)
        subfolders = (path for base in bases for path in sorted(base.iterdir()) if path.is_dir())
        return [path for path in subfolders if split and _split_of(path.name) == split] + bases

    def _read_coco(self, file: Path, folders: list[Path]) -> list[LabelledImage]:
        document = self._json(file)
        if not isinstance(document, dict) or not is_coco(document):
            raise InputError(f"{file} is not a COCO file: it lacks `images` or `categories`")
        with _reading(file):
            images, classes = read_coco(document, file, folders)
        self.declared_classes += classes
        return images

    def _read_folder(self, labels: Path, folders: list[Path]) -> list[LabelledImage]:
        folder = next((f for f in folders if files_in(f, IMAGE_SUFFIXES)), folders[0])
        images, read = images_by_name(folder), []
        for file in files_in(labels, (".xml",)) or files_in(labels, (".json",)):
            try:
                with _reading(file):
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
