"""Reads the labels that a survey has found, and gives each image its file."""

from pathlib import Path

from ..errors import InputError
from ..io.documents import parse_document, reading
from .class_lists import ClassLists
from .description import Description, SplitDescription
from .formats import FORMAT_NAMES, of_many_images, of_one_image, ultralytics, woodscape, yolo
from .locating import LABEL_FOLDERS, ImageIndex, kinship
from .pairing import add_backgrounds, attach_files
from .records import LabelledImage, LabelSet
from .splits import TRAINING_SPLITS, parts_below, paths_of, split_along, split_of
from .survey import Source, Survey, precedence

Folders = tuple[Path, ...]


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
        self._yolo_folders: list[tuple[Source, LabelSet, ImageIndex]] = []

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
        if self._yolo_folders:
            add_backgrounds(self._yolo_folders, self.label_sets, self.root)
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
            found = ultralytics.read_split(
                labels, part or "train", self.survey.index, self._yolo_files
            )
            self._yolo.append((found, self.class_lists.read(labels, self.general)))
            return [found]
        tops = (images,) if images else self._image_tops(labels)
        if labels and labels.is_file():
            return [self._read(Source(labels, "set", (labels,)), tops)]
        sources = self.survey.sources(labels, tops)
        if not sources and not labels:
            raise self.survey.no_labels()
        if not listed and not labels:
            sources = self._without_strays(sources)
        chosen = self._read_distinct(sources, tops)
        for source, found in chosen.items():
            if source.kind == "yolo":
                self._yolo_folders.append((source, found, self.survey.index(tops)))
                self._yolo.append((found, self.class_lists.for_folder(source.place, self.general)))
        return list(chosen.values())

    def _image_tops(self, labels: Path | None) -> Folders:
        """Labels outside the root may have their images next to them."""
        if not labels or labels.resolve().is_relative_to(self.root.resolve()):
            return (self.root,)
        in_usual_folder = labels.is_file() and labels.parent.name.lower() in LABEL_FOLDERS
        return self.root, labels.parent.parent if in_usual_folder else labels.parent

    def _precedence(self, source: Source) -> tuple:
        return precedence(self.root, source.place, source.kind)

    def _without_strays(self, sources: list[Source]) -> list[Source]:
        """Beside training labels in a usual place, others are likely drafts or predictions."""
        splits = {source: split_along(self.root, source.place) for source in sources}
        has_training = not set(splits.values()).isdisjoint(TRAINING_SPLITS)
        usual = {source for source in sources if self._precedence(source)[0] == 0}
        has_usual = any(splits[source] not in ("val", "test") for source in usual)
        for source in sources:
            below = (source.kind == s.kind and source.place.is_relative_to(s.folder) for s in usual)
            in_split_folder = any(map(split_of, parts_below(self.root, source.place)[:1]))
            is_stray = has_usual and source not in usual and not (in_split_folder or any(below))
            if is_stray or (has_training and not splits[source]):
                self.left_out[source] = "it is in no split"
        return [source for source in sources if source not in self.left_out]

    def _read_distinct(self, sources: list[Source], tops: Folders) -> dict[Source, LabelSet]:
        """Of two that label the same images, only the likelier, unless they are two splits."""
        read: dict[Source, LabelSet] = {}
        first = min(sources, key=self._precedence, default=None)
        for source in sources:
            try:
                read[source] = self._read(source, tops)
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

    def _read(self, source: Source, tops: Folders) -> LabelSet:
        found = LabelSet()
        for file in source.files:
            try:
                self._read_file(file, source.kind, found)
            except InputError as error:
                if source.kind == "set":
                    raise
                found.report("unreadable labels", file, error)
        attach_files(source, found, self.survey.index(tops), tops[0])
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

    def _yolo_files(self) -> dict[Path, Path]:
        """Each image's YOLO label file, as far as their names and folders tell."""
        sources = [s for s in self.survey.sources() if s.kind == "yolo"]
        sources.sort(key=self._precedence, reverse=True)
        images = (image for source in sources for image in self._read(source, (self.root,)).images)
        return {image.path.resolve(): image.source for image in images}
