"""Scores any detector on any data set, whether or not it was trained on the like."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..data.catalog import register_records
from ..data.mapper import record_image
from ..data.records import Record, evenly_spaced, placed_records
from ..detections import Detections
from ..detectors import Detector, ModelDetector
from ..detectors.cameras import CameraFinder
from ..errors import InputError
from ..evaluation import GroundEvaluator, PanoramaEvaluator, rotated_records
from ..geometry import Camera
from ..labels import Dataset, Label, LabelledImage, read_description
from ..labels.cameras import stated_camera
from ..labels.dataset import load_and_report
from ..labels.placing import Placed, add_spherical_boxes, placed_in, with_halves_joined
from ..limits import USUAL_LIMIT
from ..methods import method_of
from ..views.viewer import Shot
from .class_pairs import ClassPairs
from .loaders import skipping_damage
from .scoring import Scored, score_records
from .searching import searched
from .set_cameras import cameras_of_files

_NAME = "omni_d2_evaluated"  # in detectron2's catalogs

logger = logging.getLogger(__name__)


def load_for_scoring(data: Path, camera_file: Path | None = None) -> Dataset:
    """The data set at `data` with its own splits alone, and any `camera_file` for its camera."""
    description = read_description(data)
    if camera_file:
        description = replace(description, camera_file=camera_file, latitude=None)
    return load_and_report(description, as_given=True)


def split_to_score(dataset: Dataset, split: str | None = None) -> str:
    """The name of a `split` of `dataset`. By default it is the test split, or else the only one."""
    root, names = dataset.description.root, list(dataset.splits)
    name = split or dataset.test_split or (names[0] if len(names) == 1 else "test")
    if name not in names:
        raise InputError(f"{root} has no split `{name}`. Give --split one of {', '.join(names)}.")
    return name


def images_to_score(
    dataset: Dataset, split: str | None = None, most: int = 0
) -> list[LabelledImage]:
    """The usable images of one split of `dataset`.

    Args:
        split: its name. By default it is the test split, or else the only one.
        most: if not 0, no more than so many, evenly spaced.
    """
    root, name = dataset.description.root, split_to_score(dataset, split)
    images = [image for image in dataset.splits[name] if image.usable]
    if not images:
        raise InputError(f"`{name}` of {root} has no usable images. `omni-d2 check` shows why.")
    images = evenly_spaced(images, most or len(images))
    logger.info(f"Scoring {len(images)} images of the split `{name}`.")
    return images


def score_on(
    detector: Detector,
    dataset: Dataset,
    images: Sequence[LabelledImage],
    pairs: ClassPairs | None = None,
    overlaps: Sequence[str] = (),
    rotations: int = 0,
) -> Scored:
    """Score `detector` on some usable `images` of `dataset`.

    Args:
        pairs: the classes to score. By default, those that match by name.
        overlaps: keys of `OVERLAPS`, the main one first. By default they follow the labels' shape.
        rotations: also score 360-degree panoramas turned to so many even angles.
    """
    pairs = pairs or ClassPairs.match(detector.classes, dataset.classes)
    stated = stated_camera(dataset.description)
    finder = CameraFinder(detector)
    finder.settle(image.path for image in dataset.images if image.usable)
    cameras = cameras_of_files(finder, [image.path for image in images], stated)
    readable = [(x, camera) for x, camera in zip(images, cameras, strict=True) if camera]
    images = [_without(image, set(dataset.classes) - set(pairs.of_data)) for image, _ in readable]
    placed = [placed_in(image, camera) for image, (_, camera) in zip(images, readable, strict=True)]
    _check(detector, dataset, [camera for camera, _ in placed], overlaps, rotations)

    overlaps = overlaps or _overlaps(detector, images, placed)
    logger.info(f"The result `bbox` is by the overlap `{overlaps[0]}`.")
    if overlaps[0] == "spherical":
        placed = [(camera, with_halves_joined(labels, camera)) for camera, labels in placed]
        add_spherical_boxes(placed)
    records = placed_records(images, placed, pairs.of_data)
    counts = [n for record in records for n in _targets_by_class(record).values()]
    if not counts:
        raise InputError(f"These images have no {' and no '.join(pairs.names)} to find.")

    register_records(_NAME, lambda: records, pairs.names, dataset.category_ids)
    kind = GroundEvaluator if detector.finds_positions else PanoramaEvaluator
    evaluator = kind(_NAME, overlaps, _most_scored(detector, max(counts)))
    turned = rotated_records(records, rotations) if rotations else None
    return score_records(_Search(detector, pairs), records, evaluator, turned)


class _Search:
    """Gives records with their detections. The rotation test's angle 0 is not searched again."""

    def __init__(self, detector: Detector, pairs: ClassPairs) -> None:
        self._detector, self._pairs = detector, pairs
        self._unturned: dict[str, Detections] = {}

    def __call__(self, records: list[Record]) -> Iterator[tuple[Record, Detections]]:
        each = searched(self._detector, records, self._prepare, self._detect, len(records) > 1)
        for found, record in zip(each, records, strict=True):
            if found is not None:
                if not record.get("roll"):
                    self._unturned[record["file_name"]] = found
                yield record, found

    def _prepare(self, record: Record) -> Shot | Detections | None:
        if not record.get("roll") and record["file_name"] in self._unturned:
            return self._unturned[record["file_name"]]
        with skipping_damage():
            return self._detector.prepare(record_image(record), record["camera"])
        return None

    def _detect(self, shot: Shot | Detections | None) -> Detections | None:
        if not isinstance(shot, Shot):
            return shot
        return self._pairs.renamed(self._detector.detect(shot), self._detector.classes)


def _without(image: LabelledImage, classes: set[str]) -> LabelledImage:
    """Left in, the labels of other classes would excuse any false detection on them."""
    return replace(image, labels=[label for label in image.labels if label.name not in classes])


def _check(
    detector: Detector,
    dataset: Dataset,
    cameras: list[Camera],
    overlaps: Sequence[str],
    rotations: int,
) -> None:
    root = dataset.description.root
    if not cameras:
        raise InputError(f"None of the images of {root} can be read.")
    if dataset.needs_lens and any(camera.grid for camera in cameras):
        raise InputError(dataset.needs_lens)
    if rotations and not any(camera.wraps for camera in cameras):
        raise InputError(f"--rotations needs 360-degree panoramas, and {root} has none")
    if rotations and detector.finds_positions:
        raise InputError("OmniDRL takes no --rotations")
    if "ground" in overlaps and not detector.finds_positions:
        raise InputError("The overlap `ground` is for OmniDRL's ground boxes alone")


def _overlaps(
    detector: Detector, images: Sequence[LabelledImage], placed: Sequence[Placed]
) -> tuple[str, ...]:
    """The labels' own shape first, and then the others that training would report."""
    if detector.finds_positions:
        return "ground", "rectangles"
    cameras = [camera for camera, _ in placed]
    shaped = [
        _is_no_rectangle(label, camera)
        for image, camera in zip(images, cameras, strict=True)
        for label in image.labels
    ]
    wraps = any(camera.wraps for camera in cameras)
    if 2 * sum(shaped) > len(shaped):
        return "spherical", "wrapped" if wraps else "rectangles"
    return ("wrapped", "planar") if wraps else ("rectangles", "spherical")


def _is_no_rectangle(label: Label, camera: Camera) -> bool:
    """On a panorama, a pixel box counts even with a spherical one beside it, as in training."""
    corners = label.polygon or ()
    is_turned = len(corners) == 8 and len({*corners[::2]}) > 2
    on_sphere = label.spherical_box and not (label.box and camera.grid)
    return bool(label.rotated_box or is_turned or on_sphere)


def _targets_by_class(record: Record) -> Counter[int]:
    targets = (x for x in record["annotations"] if not (x["difficult"] or x["iscrowd"]))
    return Counter(label["category_id"] for label in targets)


def _most_scored(detector: Detector, most_objects: int) -> int:
    """COCO's limit for each image and class, unless a crowd could not be found within it."""
    limit = USUAL_LIMIT
    if isinstance(detector, ModelDetector):
        limit = method_of(detector.cfg).most_scored
    return limit if most_objects <= limit else 2 * most_objects
