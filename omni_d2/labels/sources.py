"""Reads the labels that a survey has found, and gives each image its file."""

from pathlib import Path

from ..errors import InputError
from ..io.documents import parse_document, reading
from .choosing import Source, rank, rivals, strays
from .class_lists import ClassLists
from .description import Description, SplitDescription
from .formats import FORMAT_NAMES, of_many_images, of_one_image, ultralytics, woodscape, yolo
from .locating import LABEL_FOLDERS, ImageIndex
from .pairing import add_backgrounds, attach_files
from .records import LabelledImage, LabelSet
from .splits import split_along
from .survey import Survey


class Sources:
    """The labels of the data set that `description` describes. Each file is read once."""

    def __init__(self, description: Description) -> None:
        self.description, self.root = description, description.root
        self.survey = Survey(self.root, description.camera_file)
        self.class_lists = ClassLists(self.survey)
        self.general = LabelSet()  # what concerns no single source
        self.label_sets: list[LabelSet] = []  # all that have been read, and then `general`
        self.left_out: dict[Source, str] = {}  # with the reason
        self.by_data_yaml = False  # whether such a file, and not the survey, chose the labels
        self._yolo: list[tuple[LabelSet, yolo.Classes]] = []  # whose lines are yet to be read
        self._yolo_folders: list[tuple[Source, LabelSet, ImageIndex]] = []

    def read(
        self, splits: dict[str, SplitDescription], listed: bool = False
    ) -> dict[str, list[LabelledImage]]:
        """Every image of each split's label files, before its list and patterns select.

        Args:
            listed: whether lists will sort the images into splits.
        """
        places = {k: SplitDescription(x.labels, x.images, part=x.part) for k, x in splits.items()}
        sets = {place: self._read_split(place, listed) for place in dict.fromkeys(places.values())}
        self.label_sets = [*(found for each in sets.values() for found in each), self.general]
        if self._yolo_folders:
            add_backgrounds(self._yolo_folders, self.label_sets, self.root)
        stated = self.description
        yolo.read_labels(self._yolo, stated.columns, stated.angles, self.general)
        return {
            name: [image for found in sets[place] for image in found.images]
            for name, place in places.items()
        }

    def _read_split(self, split: SplitDescription, listed: bool) -> list[LabelSet]:
        labels = split.labels
        for path in (labels, split.images):
            if path and not path.exists():
                raise InputError(f"{path} does not exist")
        if labels and labels.is_file() and labels.suffix.lower() in ultralytics.SUFFIXES:
            self.by_data_yaml = True
            key = split.part or "train"
            found = ultralytics.read_split(labels, key, self.survey.index, self._yolo_files)
            self._yolo.append((found, self.class_lists.read(labels, self.general)))
            return [found]
        tops = (split.images,) if split.images else self._image_tops(labels)
        if labels and labels.is_file():
            return [self._read(Source(labels, "set", (labels,)), tops)]
        sources = self.survey.sources(labels, tops)
        if not labels:
            if not sources:
                raise self.survey.no_labels()
            self.left_out |= strays(self.root, sources, listed)
            sources = [source for source in sources if source not in self.left_out]
        return self._read_best(sources, tops)

    def _image_tops(self, labels: Path | None) -> tuple[Path, ...]:
        """Labels outside the root may have their images next to them."""
        if not labels or labels.resolve().is_relative_to(self.root.resolve()):
            return (self.root,)
        in_usual_folder = labels.is_file() and labels.parent.name.lower() in LABEL_FOLDERS
        return self.root, labels.parent.parent if in_usual_folder else labels.parent

    def _best_first(self, sources: list[Source]) -> list[Source]:
        return sorted(sources, key=lambda source: rank(self.root, source, self.root))

    def _read_best(self, sources: list[Source], tops: tuple[Path, ...]) -> list[LabelSet]:
        """A broken file stops all only if it is a split's, or lies among the main labels."""
        read: dict[Source, LabelSet] = {}
        main = self._best_first(sources)
        for source in sources:
            try:
                read[source] = self._read(source, tops)
            except InputError as error:
                if split_along(self.root, source.place) or source.folder == main[0].folder:
                    raise
                self.general.report("unreadable labels", source.place, error)
        beaten = rivals(self.root, read)
        self.left_out |= beaten
        chosen = {source: found for source, found in read.items() if source not in beaten}
        for source, found in chosen.items():
            if source.kind == "yolo":
                self._yolo_folders.append((source, found, self.survey.index(tops)))
                self._yolo.append((found, self.class_lists.for_folder(source.place, self.general)))
        return list(chosen.values())

    def _read(self, source: Source, tops: tuple[Path, ...]) -> LabelSet:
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
        if kind == "woodscape":
            with reading(file):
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
        files: dict[Path, Path] = {}
        sources = [source for source in self.survey.sources() if source.kind == "yolo"]
        apart = strays(self.root, sources, listed=True)
        for source in self._best_first(sources):
            if source not in apart:
                for image in self._read(source, (self.root,)).images:
                    files.setdefault(image.path.resolve(), image.source)
        return files
