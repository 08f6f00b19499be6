"""Reads the label files of a split, each in its format and only once."""

import json
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from ..io.documents import read_lines, reading
from ..io.listing import folders_under
from .description import SplitDescription
from .formats import cvat, yolo
from .formats.coco import is_coco, read_coco
from .formats.indoor360 import is_indoor360, read_indoor360
from .formats.labelme import is_labelme, read_labelme
from .formats.voc import read_voc
from .locating import image_name
from .records import LabelledImage, LabelSet, Problem
from .survey import Survey, split_folders

_FORMATS = "COCO, VOC, YOLO, LabelMe, CVAT or 360-Indoor"


def read_names(file: Path) -> list[str]:
    """A split list: one image a line, with or without its folder and extension."""
    with reading(file):
        return list(dict.fromkeys(map(image_name, read_lines(file))))


class Sources:
    def __init__(self, root: Path) -> None:
        self.survey = Survey(root)
        self.problems: list[Problem] = []
        self.read_so_far: dict[tuple, LabelSet] = {}

    def read(self, split: SplitDescription) -> list[LabelledImage]:
        """Every image of the split's label files, before its list and patterns select."""
        for path in (split.labels, split.images):
            if path and not path.exists():
                raise InputError(f"{path} does not exist")
        labels = split.labels or self.survey.labels_in(self.survey.root) or self._give_up()
        if (key := (labels, split.images, split.part)) not in self.read_so_far:
            folders = [split.images] if split.images else self.survey.image_folders(labels)
            self.read_so_far[key] = found = (
                self._read_folder(labels, folders)
                if labels.is_dir()
                else self._read_set(labels, folders, split.part)
            )
            self.problems += found.problems
        return self.read_so_far[key].images

    def _give_up(self) -> Path:
        root = self.survey.root
        if self.survey.yolo_folder(root):
            raise InputError(
                f"The YOLO labels in {root} need their class names: as `names` in a data.yaml, or "
                "one a line in a classes.txt."
            )
        causes = "".join(f"\n{error}" for error in self.survey.unreadable[:3])
        below = (Survey(path) for path in sorted(root.iterdir()) if path.is_dir())
        if inner := next(filter(Survey.has_labels, below), None):
            causes = f". Did you mean {inner.root}?"
        raise InputError(f"Found no {_FORMATS} labels in {root}{causes}")

    def _read_set(self, file: Path, folders: list[Path], part: str | None) -> LabelSet:
        if file.suffix.lower() in yolo.YAML_SUFFIXES:
            return yolo.read_split(file, part or "train")
        document = self.survey.document(file)
        with reading(file):
            if is_coco(document):
                return read_coco(document, file, folders)
            if cvat.is_cvat(document):
                return cvat.read_cvat(document, file, folders, part)
        raise InputError(f"{file} is neither COCO, with `images` and `categories`, nor CVAT")

    def _read_folder(self, labels: Path, folders: list[Path]) -> LabelSet:
        """Subfolders of the labels stand for those of the images."""
        images_in, found = self.survey.images_in, LabelSet([])
        if not (files := self.survey.singles_under(labels)):
            if classes := self.survey.yolo_classes(labels):
                return yolo.read_yolo(dict(self._yolo_sources(labels, folders)), classes)
            return found
        homes = {
            parent: self._homes(parent, labels, folders) for parent in {f.parent for f in files}
        }
        for file in files:
            name, own = image_name(file.name), homes[file.parent]
            folder = next((home for home in own if name in images_in(home)), own[0])
            try:
                with reading(file):
                    found.images.append(_read_single(file, images_in(folder), folder, found))
            except InputError as error:
                found.note_unreadable(file, error)
        return found

    def _homes(self, parent: Path, labels: Path, folders: list[Path]) -> list[Path]:
        """Where the images of the label files in `parent` may be, the likeliest first."""
        below = parent.relative_to(labels)
        homes = [*([parent] if labels in folders else []), *(f / below for f in folders), *folders]
        homes += [path for folder in folders for path in split_folders(folder)]
        return [home for home in dict.fromkeys(homes) if self.survey.images_in(home)] or folders[:1]

    def _yolo_sources(self, labels: Path, folders: list[Path]) -> Iterator[tuple[Path, Path]]:
        beside = labels in folders and self.survey.images_in(labels)
        holding = (f for f in folders if any(map(self.survey.images_in, folders_under(f))))
        images = labels if beside else next(holding, folders[0])
        places = {p.relative_to(top) for top in (labels, images) for p in folders_under(top)}
        for place in sorted(places):
            yield from yolo.paired(
                self.survey.images_in(images / place), images / place, labels / place
            )


def _read_single(
    file: Path, images: dict[str, Path], folder: Path, found: LabelSet
) -> LabelledImage:
    if file.suffix.lower() == ".xml":
        return read_voc(file, images, folder)
    if is_labelme(document := json.loads(file.read_bytes())):
        return read_labelme(document, file, images, folder, found.problems)
    if is_indoor360(document):
        return read_indoor360(document, file, images, folder)
    raise InputError("not a LabelMe or 360-Indoor label file")
