"""Finds a folder's label files, image folders and splits. Files are told apart by their content."""

import functools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.documents import parse_xml, reading
from ..io.listing import files_in, folders_under
from .description import FILE_NAMES, SplitDescription
from .formats import cvat, yolo
from .formats.coco import is_coco
from .formats.indoor360 import is_indoor360
from .formats.labelme import is_labelme
from .locating import image_name, images_by_name
from .splits import by_split, is_split_word, split_of

_LABEL_HOMES, _IMAGE_HOMES = ("annotations", "labels"), ("jpegimages", "images", "data")
_OTHER_TASKS = ("captions_", "person_keypoints_", "stuff_", "panoptic_", "image_info_")  # COCO's
_HEAD_BYTES = 4096
_OF_ONE_IMAGE = re.compile(rb'<annotation[\s>]|"(shapes|boxes)"\s*:')
_OF_MANY = re.compile(rb'<annotations[\s>]|"(images|annotations|categories|licenses|info)"\s*:')


def subfolders(root: Path, *names: str) -> list[Path]:
    """Those with these lower-case names, in this order and in any letter case."""
    found = (p for p in root.iterdir() if p.name.lower() in names) if root.is_dir() else ()
    return sorted(filter(Path.is_dir, found), key=lambda p: (names.index(p.name.lower()), p))


def split_folders(home: Path) -> list[Path]:
    return sorted(path for path in home.iterdir() if split_of(path.name) and path.is_dir())


class Survey:
    """A label file is a `single`, for one image, or a `set`, for many."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise InputError(f"There is no data set at {root}")
        self.root = root
        self.unreadable: list[InputError] = []  # of files that may or may not be labels
        self.images_in = functools.cache(images_by_name)
        self.image_folders = functools.cache(self._image_folders)
        self.document = functools.cache(_parse)
        self._files = functools.cache(self._sorted_files)

    def has_labels(self) -> bool:
        """In the usual places."""
        homes = [self.root, *split_folders(self.root)]
        return bool(yolo.data_yaml_in(self.root)) or any(map(self._usual_folder, homes))

    def has_unsplit_labels(self) -> bool:
        sets = self._sets_by_split(self.root)
        return sets.keys() == {"all"} if sets else bool(self._usual_folder(self.root))

    def find_splits(self) -> dict[str, SplitDescription]:
        """From data.yaml, split folders, sets or lists. Failing those, the one split `all`."""
        if (file := yolo.data_yaml_in(self.root)) and (keys := yolo.split_keys(file)):
            return {key: SplitDescription(file, part=key) for key in keys}
        for home in [self.root, *subfolders(self.root, *_LABEL_HOMES, *_IMAGE_HOMES)]:
            if folders := by_split(filter(self._usual_folder, split_folders(home))):
                return {k: SplitDescription(self.labels_in(path)) for k, path in folders.items()}
        sets = self._sets_by_split(self.root)
        if len(sets) == 1 and (parts := self._subsets(*sets.values())):
            return parts
        if sets.keys() - {"all"}:
            if unnamed := sets.pop("all", None):
                sets.setdefault("train", unnamed)
            return {name: SplitDescription(file) for name, file in sets.items()}
        lists = {name: SplitDescription(names=path) for name, path in self._lists().items()}
        return lists or {"all": SplitDescription()}

    def labels_in(self, home: Path) -> Path | None:
        """A set, or a folder of singles."""
        if len(sets := self._sets_by_split(home)) > 1:
            raise InputError(f"{home} has several label files: name each split's `labels`.")
        if found := next(iter(sets.values()), None) or self._usual_folder(home):
            return found
        return next(filter(self.singles_under, [*subfolders(home, *_LABEL_HOMES), home]), None)

    def singles_under(self, folder: Path) -> list[Path]:
        return [file for home in self._own_folders(folder) for file in self._files(home)[0]]

    def label_files(self) -> Iterator[Path]:
        """All under the root, but for YOLO's."""
        for home in self._own_folders(self.root):
            singles, sets = self._files(home)
            yield from singles + sets

    def yolo_classes(self, folder: Path) -> Path | None:
        homes = [home for home in (folder, *folder.parents[:2]) if home.is_relative_to(self.root)]
        return yolo.class_file(list(dict.fromkeys([*homes, self.root])))

    def yolo_folder(self, home: Path) -> Path | None:
        """Whether or not anything names its classes."""
        for folder in [*self._candidates(home), *sorted(home.glob("obj_*_data"))]:
            apart = "labels" in (folder.name.lower(), folder.parent.name.lower())
            for each in self._own_folders(folder) if apart else [folder]:
                texts = {image_name(file.name) for file in files_in(each, (".txt",))}
                if texts and (apart or texts & self.images_in(each).keys()):
                    return folder
        return None

    def _own_folders(self, folder: Path) -> Iterator[Path]:
        """It and those below it, but for a data set within."""
        return folders_under(folder, lambda sub: any((sub / name).exists() for name in FILE_NAMES))

    def _candidates(self, home: Path) -> list[Path]:
        return [*subfolders(home, *_LABEL_HOMES), home, *subfolders(home, *_IMAGE_HOMES)]

    def _usual_folder(self, home: Path) -> Path | None:
        if folder := next((f for f in self._candidates(home) if any(self._files(f))), None):
            return folder
        return folder if (folder := self.yolo_folder(home)) and self.yolo_classes(folder) else None

    def _sorted_files(self, folder: Path) -> tuple[list[Path], list[Path]]:
        """The singles and the sets. An image has one single, VOC's before another."""
        singles: dict[str, Path] = {}
        sets = []
        files = files_in(folder, (".xml",)) + files_in(folder, (".json",))
        for file in [file for file in files if not file.name.startswith(_OTHER_TASKS)] or files:
            if (kind := self._kind(file)) == "single":
                singles.setdefault(image_name(file.name), file)
            elif kind == "set":
                sets.append(file)
        return list(singles.values()), sets

    def _kind(self, file: Path) -> str | None:
        """A broken file is told by its beginning, or by the image that it is named like."""
        head = b""
        try:
            with reading(file), file.open("rb") as stream:
                head = stream.read(_HEAD_BYTES).replace(b"\0", b"")
            if _OF_ONE_IMAGE.search(head) and not _OF_MANY.search(head):
                return "single"
            if head.lstrip().startswith(b"["):  # results, which can be huge
                return None
            document = self.document(file)
        except InputError as error:
            homes = self.image_folders(file.parent)
            if _OF_MANY.search(head):
                return "set"
            if any(image_name(file.name) in self.images_in(home) for home in homes):
                return "single"
            self.unreadable.append(error)
            return None
        if is_coco(document) or cvat.is_cvat(document):
            return "set"
        is_voc = getattr(document, "tag", None) == "annotation"
        return "single" if is_voc or is_labelme(document) or is_indoor360(document) else None

    def _sets_by_split(self, home: Path) -> dict[str, Path]:
        """Beside singles, a set that names no split is taken for a copy of them."""
        singles, sets = self._files(folder) if (folder := self._usual_folder(home)) else ([], [])
        return by_split(file for file in sets if not singles or split_of(file.stem))

    def _subsets(self, file: Path) -> dict[str, SplitDescription]:
        """The splits within a CVAT file."""
        parts = cvat.subsets(root) if cvat.is_cvat(root := self.document(file)) else []
        if len(parts) < 2 or not any(map(split_of, parts)):
            return {}
        names = [split_of(part) or part or "default" for part in parts]
        if "train" not in names and "default" in names:
            names[names.index("default")] = "train"
        names = names if len(set(names)) == len(parts) else parts
        return {k: SplitDescription(file, part=part) for k, part in zip(names, parts, strict=True)}

    def _lists(self) -> dict[str, Path]:
        sets = subfolders(self.root, "imagesets")
        for folder in [
            *(main for p in [*sets, self.root] for main in subfolders(p, "main")),
            *sets,
        ]:
            if lists := by_split(p for p in files_in(folder, (".txt",)) if split_of(p.stem)):
                return lists
        # Beside the data, a text file may as well hold notes.
        return by_split(p for p in files_in(self.root, (".txt",)) if is_split_word(p.stem))

    def _image_folders(self, labels: Path) -> list[Path]:
        """Where the images of those labels may be, the likeliest first."""
        home = labels if labels.is_dir() else labels.parent
        parents = dict.fromkeys([home, home.parent if home != self.root else home, self.root])
        bases = [folder for p in parents for folder in [*subfolders(p, *_IMAGE_HOMES), p]]
        split, last_word = split_of(labels.stem), labels.stem.rpartition("_")[2].lower()
        named = (
            path
            for base in bases
            for path in (split_folders(base) if split else subfolders(base, last_word))
            if split_of(path.name) == split and path != home and labels != self.root
        )
        return [*named, *bases]


def _parse(file: Path) -> Any:
    with reading(file):
        return parse_xml(file) if file.suffix.lower() == ".xml" else json.loads(file.read_bytes())
