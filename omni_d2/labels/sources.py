"""Reads the labels that a survey has found, and gives each image its file."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError
from ..io.documents import parse_document, reading
from .class_lists import ClassLists
from .description import Description, SplitDescription
from .formats import FORMAT_NAMES, of_many_images, of_one_image, ultralytics, woodscape, yolo
from .locating import ImageIndex, image_name, kinship, name_key, shared_ending
from .records import LabelledImage, LabelSet
from .splits import TRAINING_SPLITS, paths_of, split_along, split_of
from .survey import Source, Survey, precedence

_UPLOAD_PREFIX = re.compile("^[0-9a-f]{8}-")  # which Label Studio adds to a file's name


class Sources:
    """The labels of the data set that `description` describes. Each file is read once."""

    def __init__(self, description: Description) -> None:
        self.description, self.root = description, description.root
        self.survey = Survey(self.root, description.camera_file)
        self.class_lists = ClassLists(self.survey)
        self.general = LabelSet()  # what concerns no single source
        self.sets: dict[tuple, list[LabelSet]] = {}  # by the labels, images and part of a split
        self.left_out: dict[Source, str] = {}  # with the reason
        self._yolo: list[tuple[LabelSet, yolo.Classes]] = []  # whose lines are yet to be read

    @property
    def label_sets(self) -> list[LabelSet]:
        """All that have been read, and `general`."""
        return [*(found for each in self.sets.values() for found in each), self.general]

    def read(
        self, splits: dict[str, SplitDescription], listed: bool = False
    ) -> dict[str, list[LabelledImage]]:
        """Every image of each split's label files, before its list and patterns select.

        Args:
            listed: whether lists will sort the images into splits, whatever their folders' names.
        """
        keys = {name: (split.labels, split.images, split.part) for name, split in splits.items()}
        for key in dict.fromkeys(keys.values()):
            self.sets[key] = self._read_split(*key, listed)
        stated = self.description
        yolo.read_labels(self._yolo, stated.columns, stated.angles, self.general)
        return {
            name: [image for found in self.sets[key] for image in found.images]
            for name, key in keys.items()
        }

    def _read_split(
        self, labels: Path | None, images: Path | None, part: str | None, listed: bool
    ) -> list[LabelSet]:
        for path in (labels, images):
            if path and not path.exists():
                raise InputError(f"{path} does not exist")
        if labels and labels.is_file() and labels.suffix.lower() in ultralytics.SUFFIXES:
            found = ultralytics.read_split(labels, part or "train", self._yolo_files)
            self._yolo.append((found, self.class_lists.read(labels, self.general)))
            return [found]
        is_outside = labels and not labels.resolve().is_relative_to(self.root.resolve())
        images = images or (labels.parent if labels and is_outside else self.root)
        if labels and labels.is_file():
            return [self._read(Source(labels, "set", (labels,)), images)]
        sources = self.survey.sources(labels or self.root, images)
        if not sources and not labels:
            raise self.survey.no_labels()
        if not listed and not labels:
            sources = self._without_strays(sources)
        chosen = self._read_distinct(sources, images)
        for source, found in chosen.items():
            if source.kind == "yolo":
                self._add_backgrounds(source, found, chosen.values(), self.survey.index(images))
                self._yolo.append((found, self.class_lists.for_folder(source.place, self.general)))
        return list(chosen.values())

    def _precedence(self, source: Source) -> tuple:
        return precedence(self.root, source.place, source.kind == "set")

    def _without_strays(self, sources: list[Source]) -> list[Source]:
        """Beside training labels in a usual place, others are likely drafts or predictions."""
        splits = {source: split_along(self.root, source.place) for source in sources}
        has_training = not set(splits.values()).isdisjoint(TRAINING_SPLITS)
        usual = [source for source in sources if self._precedence(source)[0] == 0]
        has_usual = any(splits[source] not in ("val", "test") for source in usual)
        for source in sources:
            below = (source.kind == s.kind and source.place.is_relative_to(s.folder) for s in usual)
            is_stray = has_usual and self._precedence(source)[0] and not any(below)
            if is_stray or (has_training and not splits[source]):
                self.left_out[source] = "it is in no split"
        return [source for source in sources if source not in self.left_out]

    def _read_distinct(self, sources: list[Source], images: Path) -> dict[Source, LabelSet]:
        """Of two that label the same images, only the likelier, unless they are two splits."""
        read: dict[Source, LabelSet] = {}
        first = min(sources, key=self._precedence, default=None)
        for source in sources:
            try:
                read[source] = self._read(source, images)
            except InputError as error:
                is_split = split_along(self.root, source.place)
                if is_split or (first and source.folder == first.folder):
                    raise
                self.general.report("unreadable labels", source.place, error)

        def likeliest_first(source: Source) -> tuple:
            home = next((image.path.parent for image in read[source].images), source.folder)
            closeness = kinship(self.root, source.place, Path(), home)[1]
            return *self._precedence(source), -closeness, len(str(source.folder))

        owners: dict[Path, list[Source]] = {}
        for source in sorted(read, key=likeliest_first):
            paths = paths_of(read[source].images)
            others = {other for path in paths for other in owners.get(path, ())}
            rivals = sorted(other for other in others if not self._are_two_splits(source, other))
            if not rivals:
                for path in paths:
                    owners.setdefault(path, []).append(source)
                continue
            if source.kind == rivals[0].kind and source.folder == rivals[0].folder:
                split = split_along(self.root, source.place) or "all"
                raise InputError(
                    f"Both {rivals[0].place} and {source.place} could be the `{split}` split. "
                    "Merge them, or name each split's files in a description file."
                )
            self.left_out[source] = f"{rivals[0].place} labels the same images, and is used"
            del read[source]
        return read

    def _are_two_splits(self, first: Source, second: Source) -> bool:
        splits = {split_along(self.root, source.place) for source in (first, second)}
        equally_deep = self._precedence(first)[0] == self._precedence(second)[0]
        return equally_deep and len(splits - {None}) == 2

    def _read(self, source: Source, images: Path) -> LabelSet:
        found = LabelSet()
        for file in source.files:
            try:
                self._read_file(file, source.kind, found)
            except InputError as error:
                if source.kind == "set":
                    raise
                found.report("unreadable labels", file, error)
        self._locate(source, found, images)
        split = split_along(self.root, source.place)
        for image in found.images:
            image.subset = image.subset or split
        return found

    def _read_file(self, file: Path, kind: str, found: LabelSet) -> None:
        if kind == "yolo":
            found.images.append(yolo.unread_image(Path(file.stem), file))
            return
        with reading(file):
            if kind == "woodscape":
                woodscape.read_woodscape(file, found)
                return
        document = self.survey.documents.pop(file, None)
        document = parse_document(file) if document is None else document
        with reading(file):
            reader = of_many_images(document) if kind == "set" else of_one_image(document)
            if not reader:
                raise ValueError(f"it holds no {FORMAT_NAMES} labels of the kind expected here")
            reader(document, file, self.description.angles, found)

    def _locate(self, source: Source, found: LabelSet, top: Path) -> None:
        """A file for one image goes by its own name first, since the one it states may be stale."""
        index, stated = self.survey.index(top), [image.path for image in found.images]
        if source.kind == "set":
            for folder in {path.parent for path in stated}:
                if folder.is_absolute() or ".." in folder.parts:  # and so may lie elsewhere
                    index.add(top / folder)
            first = stated
            second = [path.parent / _UPLOAD_PREFIX.sub("", path.name) for path in stated]
        else:
            first = [_own_name(image) for image in found.images]
            second = [Path(path.name) for path in stated]
        located = index.locate(first, source.place)
        taken = {name_key(path.name) for path in first} if not all(located) else set()
        lacking = [i for i, files in enumerate(located) if not files]
        retried = [i for i in lacking if name_key(second[i].name) not in taken]
        again = index.locate([second[i] for i in retried], source.place)
        for i, files in zip(retried, again, strict=True):
            located[i] = files
        home = next((files[0].parent for files in located if files), source.folder)
        for image, files in zip(found.images, located, strict=True):
            image.path = files[0] if files else _unlisted(image, source, top, home)
            if source.kind != "documents":
                image.name = image_name(image.path.name)
            if len(files) > 1:
                image.usable = False
                advice = "give the split's `images` in a description file"
                message = f"its image may be {files[0]} or {files[1]}; {advice}"
                found.report("ambiguous image", image.source, message)

    def _add_backgrounds(
        self, source: Source, found: LabelSet, every: Iterable[LabelSet], index: ImageIndex
    ) -> None:
        """With YOLO, an image without a label file has no objects."""
        homes = {image.path.parent for image in found.images} & index.folders.keys()
        split = split_along(self.root, source.place)
        mirrored = {_top_of_mirror(home, source.place) for home in homes if home != source.place}
        if mirrored:
            used = {each.images[0].path.parent for each in every if each.images}
            for folder in index.folders.keys() - used:
                is_mirrored = any(map(folder.is_relative_to, mirrored))
                if is_mirrored and split_along(self.root, folder) == split:
                    homes.add(folder)
        known = {(image.path.parent, name_key(image.path.name)) for image in found.images}
        for folder in homes:
            for key, (path, *_) in index.folders[folder].items():
                if (folder, key) not in known:
                    image = yolo.unread_image(path, source.place / f"{path.stem}.txt")
                    image.subset = split
                    found.images.append(image)
        found.images.sort(key=lambda image: image.path.parts)

    def _yolo_files(self) -> dict[Path, Path]:
        """Each image's YOLO label file, as far as their names and folders tell."""
        sources = [s for s in self.survey.sources(self.root, self.root) if s.kind == "yolo"]
        sources.sort(key=self._precedence, reverse=True)
        images = (image for source in sources for image in self._read(source, self.root).images)
        return {image.path.resolve(): image.source for image in images}


def _own_name(image: LabelledImage) -> Path:
    agrees = image_name(image.path.name) == image_name(image.source.name)
    return Path(image.path.name if agrees else image.source.name)


def _unlisted(image: LabelledImage, source: Source, top: Path, home: Path) -> Path:
    """An image outside the data set or of an unusual type, or else where it ought to be."""
    bases = (source.folder, top, top / "images") if source.kind == "set" else (source.folder,)
    is_anothers = source.kind != "set" and len(image.path.parts) < 2
    for base in () if is_anothers else bases:
        if os.path.isfile(base / image.path):  # noqa: PTH113  (which takes any name)
            return base / image.path
    if source.kind != "set":
        return home / f"{image.name}.jpg"
    return (top if image.path.parent.name else home) / image.path


def _top_of_mirror(images: Path, labels: Path) -> Path:
    """`images/` for `images/day1` and `labels/day1`, but `images/val` for `images/val/day1`."""
    for _ in range(shared_ending(images.parts, labels.parts)):
        if split_of(images.name):
            break
        images = images.parent
    return images
