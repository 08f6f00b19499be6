"""Writes frames, and what a model has found in them, as a model-labelled data set."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from ..conversion.formats import report_changes
from ..conversion.outcome import Outcome
from ..detectors.cameras import CameraFinder
from ..errors import InputError
from ..geometry import Camera, save_camera
from ..io.output_folder import new_data_set
from ..labels import Dataset, Description, Label, LabelledImage
from ..labels.export import Place, export
from ..labels.formats.coco import numbered
from .frames import Frame
from .grouping import group_by_camera
from .pictures import Saved, save_frames
from .splitting import GAP, TRAIN, VAL, split_names

# One detection, with `category_name`, `score`, `bbox` and any `spherical_box` of COCO results.
Result = dict[str, Any]
# Gives the detections in each picture. Spherical boxes are those of the camera beside it.
Search = Callable[[list[tuple[Saved, Camera]]], Iterable[list[Result]]]


@dataclass(frozen=True)
class Thresholds:
    """Detections from the score `sure` up are objects, and those from `unsure` up `difficult`."""

    sure: float
    unsure: float

    def __post_init__(self) -> None:
        if not 0 <= self.unsure <= self.sure <= 1:
            raise InputError(
                f"--unsure is {self.unsure:g} and --sure {self.sure:g}, but they should rise in "
                "that order from 0 to 1"
            )

    def labels(self, results: Iterable[Result]) -> list[Label]:
        """A label for each of the `results` that scores enough."""
        labels = []
        for result in (result for result in results if result["score"] >= self.unsure):
            x, y, width, height = result["bbox"]
            box = x, y, round(x + width, 2), round(y + height, 2)
            spherical = tuple(result.get("spherical_box", ())) or None
            is_unsure = result["score"] < self.sure
            if width > 0 and height > 0:
                name, score = result["category_name"], result["score"]
                labels.append(Label(name, box, spherical, is_unsure, score=score))
        return labels


class Teacher(NamedTuple):
    """A model, as a source of labels.

    Attributes:
        name: what the data set calls it.
        classes: in its order. Any others that it finds follow by name.
        finder: gives frames their cameras.
        search: gives their detections.
    """

    name: str
    classes: Sequence[str]
    finder: CameraFinder
    search: Search


class Target(NamedTuple):
    """Where the data sets go, and in which form.

    Attributes:
        folder: a new or empty one. It gets the commonest camera's set, and any others in subfolders
            `camera_2`, `camera_3` and so on.
        source: one of the inputs. A search that finds it passes over these copies.
        converted_to: "coco", "voc" or "yolo", to write them as `convert` does. They then also keep
            the frames between `train` and `val`, as the split `gap`.
    """

    folder: Path
    source: Path
    converted_to: str = ""


class Written(NamedTuple):
    """One data set: its `folder`, its `camera`, and its `classes` and `splits`."""

    folder: Path
    camera: Camera
    classes: list[str]
    splits: dict[str, list[LabelledImage]]

    @property
    def summary(self) -> str:
        """A sentence on what it holds."""
        images = ", ".join(f"{name} {len(own)}" for name, own in self.splits.items())
        labels = [label for own in self.splits.values() for x in own for label in x.labels]
        sure = Counter(label.name for label in labels if not label.difficult)
        objects = ", ".join(f"{name} {count}" for name, count in sure.most_common()) or "none"
        return (
            f"{self.folder} is model-labelled. Images: {images}. Sure objects: {objects}. "
            f"Unsure ones: {len(labels) - sure.total()}."
        )


def write_labelled(
    choose: Callable[[], list[Frame]],
    teacher: Teacher,
    thresholds: Thresholds,
    target: Target,
    outcome: Outcome,
) -> list[Written]:
    """Write a data set for each camera. It appears whole or not at all.

    Args:
        choose: gives the frames, in their order.
        outcome: takes the files that are left out.
    """
    with new_data_set(target.folder, target.source) as draft:
        saved = save_frames(choose(), draft.parent / "frames", teacher.finder, outcome)
        groups = group_by_camera(saved)
        split_of: dict[Path, str] = {}
        for group in groups:
            names = split_names([picture.frame for picture in group.pictures])
            pairs = zip(group.pictures, names, strict=True)
            split_of |= {x.path: name for x, name in pairs if target.converted_to or name != GAP}
        outcome.images = len(split_of)
        outcome.check_written()

        kept = [(x, g.camera_of(x)) for g in groups for x in g.pictures if x.path in split_of]
        images = {}
        for results, (picture, camera) in zip(teacher.search(kept), kept, strict=True):
            path, size = picture.path, (camera.width, camera.height)
            images[path] = LabelledImage(path.stem, path, path, size, thresholds.labels(results))
        classes = _classes(images.values(), teacher, thresholds)

        written = []
        for number, group in enumerate(groups, start=1):
            splits: dict[str, list[LabelledImage]] = {TRAIN: [], VAL: []}
            for path in (picture.path for picture in group.pictures if picture.path in images):
                splits.setdefault(split_of[path], []).append(images[path])
            below = f"camera_{number}" if number > 1 else ""
            written.append(Written(target.folder / below, group.camera, classes, splits))
            _export(written[-1], teacher.name, draft / below, target.converted_to)
    return written


def _classes(
    images: Iterable[LabelledImage], teacher: Teacher, thresholds: Thresholds
) -> list[str]:
    """Those with a sure object. Of any other there is nothing to learn."""
    sure = {label.name for image in images for label in image.labels if not label.difficult}
    if not sure:
        raise InputError(
            f"No detection of {teacher.name} scores {thresholds.sure:g} or more, so nothing is "
            "written. Give a lower --sure. No frame is searched twice."
        )
    return [name for name in dict.fromkeys([*teacher.classes, *sorted(sure)]) if name in sure]


def _export(written: Written, model: str, folder: Path, converted_to: str) -> None:
    def move(places: Sequence[Place]) -> list[LabelledImage]:
        return [replace(image, path=image.path.rename(path)) for image, path in places]

    _, camera, classes, splits = written
    images = [image for own in splits.values() for image in own]
    names = [*classes, *sorted({label.name for image in images for label in image.labels})]
    ids = numbered(list(dict.fromkeys(names)), {})
    dataset = Dataset(
        Description(folder), classes, images, splits, [], False, ids, labelled_by=model
    )
    folder.mkdir(exist_ok=True)
    save_camera(camera, folder / "camera.yaml")
    export(dataset, folder, converted_to or "coco", move, unsure_classes=bool(converted_to))
    if converted_to:
        report_changes(dataset, converted_to)
