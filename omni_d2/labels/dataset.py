"""A data set, read whole: its splits, classes and problems."""

import logging
from collections import Counter
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from ..conventions import FULL_SPHERE, coverage_of
from ..errors import InputError
from ..io.values import Identifier
from .audit import unlabelled_images, unused_labels
from .checks import check_boxes, check_image, check_splits
from .description import Description, SplitDescription, read_description
from .formats.coco import numbered
from .locating import image_name
from .records import LabelledImage, Problem
from .sources import Sources, read_names
from .splits import Splits, hold_out, labelled, with_standard_names

logger = logging.getLogger(__name__)


@dataclass
class Dataset:
    description: Description
    classes: list[str]  # the ones to detect
    images: list[LabelledImage]  # of every label file, whether or not a split has it
    splits: dict[str, list[LabelledImage]]
    problems: list[Problem]
    split_by_us: bool
    category_ids: dict[str, Identifier]  # of every class, as the label files have them

    @property
    def object_counts(self) -> Counter[str]:
        return Counter(label.name for image in self.images for label in image.labels)

    @property
    def latitude(self) -> tuple[float, float]:
        """The band that the description gives, or else the one that holds every image's."""
        usable = (image for image in self.images if image.usable)
        bands = [image.coverage.latitude if image.coverage else FULL_SPHERE for image in usable]
        south, north = zip(*(bands or [FULL_SPHERE]), strict=True)
        return self.description.latitude or (min(south), max(north))

    @property
    def train_split(self) -> str | None:
        return next((name for name in ("train", "trainval") if name in self.splits), None)

    @property
    def test_split(self) -> str | None:
        present = [name for name in ("test", "val") if name in self.splits]
        return max(present, key=lambda name: labelled(self.splits, name), default=None)


def load_dataset(source: Path | str | Description, audit: bool = True) -> Dataset:
    """From a folder, a description or a label file. Faults of single images become `problems`.

    An `audit` searches the whole folder for labels that are left out.
    """
    description = source if isinstance(source, Description) else read_description(Path(source))
    sources = Sources(description.root)
    splits = _read_splits(description, sources)
    split_by_us = len(splits) == 1 and bool(splits.keys() & {"all", "train", "trainval"})
    if split_by_us:
        splits = hold_out(*splits.values())

    read = [image for each in sources.read_so_far.values() for image in each.images]
    images = list({(image.source, image.path): image for image in read}.values())
    rotated = (image for image in images for label in image.labels if label.rotated_box)
    if not description.camera_file and (image := next(rotated, None)):
        raise InputError(
            f"{image.source}: a bbox has five numbers. A rotated box of a fisheye image needs a "
            "camera.yaml beside the labels, and a box on the sphere goes under `spherical_box`."
        )
    problems = sources.problems
    for image in read:
        problems += [*check_image(image), *check_boxes(image)]
        if image.size:
            image.coverage = coverage_of(image.size, image.coverage, description.states_camera)
    problems += [*check_splits(splits, description.root), *unlabelled_images(sources)]
    if audit and not description.splits:
        problems += unused_labels(sources, splits)

    found = {label.name: image for image in images for label in image.labels}
    declared: dict[str, Identifier | None] = {}
    for each in sources.read_so_far.values():
        declared |= {name: key for name, key in each.categories.items() if name not in declared}
    ordered = list(dict.fromkeys([*declared, *sorted(found)]))
    wanted = [name for name in ordered if name in found and name not in description.ignore]
    classes = list(description.classes or wanted)
    problems += (
        Problem("unknown class", str(found[name].source), f"`{name}` is not among the classes")
        for name in wanted
        if name not in classes
    )
    ids = numbered(list(dict.fromkeys([*classes, *ordered])), declared)
    distinct = list(dict.fromkeys(problems))
    return Dataset(description, classes, images, splits, distinct, split_by_us, ids)


def _read_splits(description: Description, sources: Sources) -> Splits:
    described = description.splits or sources.survey.find_splits()
    splits = with_standard_names({name: _select(each, sources) for name, each in described.items()})
    if any(each.part for each in described.values()):
        # data.yaml demands a `val`, so people repeat `train`, or name a folder that they lack.
        if "default" in splits and "train" not in splits:
            splits["train"] = splits.pop("default")
        train = _paths(splits.get("train", []))
        return {
            k: v for k, v in splits.items() if v and (k == "train" or _paths(v) != train)
        } or splits
    if not description.splits and not splits.keys() & {"all", "train", "trainval"}:
        taken = _paths([image for images in splits.values() for image in images])
        everything = sources.survey.has_unsplit_labels() and sources.read(SplitDescription())
        if rest := [image for image in everything or () if image.path not in taken]:
            splits["train"] = rest
    return splits


def load_and_report(source: Path | str | Description) -> Dataset:
    """`load_dataset`, with each kind of problem logged once."""
    dataset = load_dataset(source)
    if dataset.split_by_us:
        logger.warning("The data has no test split, so about a fifth of it is held out as `val`.")
    examples = {problem.kind: problem for problem in reversed(dataset.problems)}
    for kind, count in Counter(problem.kind for problem in dataset.problems).items():
        logger.warning(f"{kind} ({count}; `omni-d2 check` lists all): {examples[kind]}")
    return dataset


def _paths(images: list[LabelledImage]) -> set[Path]:
    return {image.path for image in images}


def _select(split: SplitDescription, sources: Sources) -> list[LabelledImage]:
    images = sources.read(split)
    if split.names:
        listed = set(read_names(split.names))
        images = [image for image in images if image.name in listed]
        sources.problems += (
            Problem("missing labels", str(split.names), f"{name} is listed, but has no labels")
            for name in sorted(listed - {image.name for image in images})
        )
    return [
        image
        for image in images
        if any(fnmatchcase(image.name, image_name(pattern)) for pattern in split.include or ["*"])
        and not any(fnmatchcase(image.name, image_name(pattern)) for pattern in split.exclude)
    ]
