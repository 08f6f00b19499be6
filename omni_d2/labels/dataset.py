"""A data set, read whole: its splits, classes and problems."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from ..conventions import FULL_SPHERE, coverage_of
from ..errors import InputError
from ..io.values import Identifier
from .audit import unlabelled_images, unused_labels
from .checks import check_boxes, check_image, check_splits
from .description import Description, SplitDescription, read_description, splits_of
from .formats.coco import numbered
from .formats.ultralytics import data_yaml_in
from .locating import image_name
from .model_labelled import agreement_note, drop_outdated_angles, merge_unsure_classes
from .radial import turn_along_radius
from .records import LabelledImage, LabelSet, Problem
from .sources import Sources
from .split_lists import find_lists, listed_in, listed_splits
from .splits import (
    TRAINING_SPLITS,
    Splits,
    hold_out,
    labelled,
    paths_of,
    splits_by_path,
    with_standard_names,
)
from .tags import check_tags

logger = logging.getLogger(__name__)


@dataclass
class Dataset:
    """What `load_dataset` returns. The labels of its usable images are in pixels."""

    description: Description
    classes: list[str]  # the ones to detect
    images: list[LabelledImage]  # of every label file, whether or not a split has it
    splits: dict[str, list[LabelledImage]]
    problems: list[Problem]
    split_by_us: bool  # it had no split to score on, so `val` is held out
    category_ids: dict[str, Identifier]  # of every class, as the label files have them
    notes: list[str] = field(default_factory=list)  # how things were read, where that is no fault
    needs_lens: str = ""  # why its labels mean nothing on a panorama, if no camera file says more
    labelled_by: str = ""  # the model that made its labels, if one did

    @property
    def object_counts(self) -> Counter[str]:
        """The number of labels of each class, whether or not they are targets."""
        return Counter(label.name for image in self.images for label in image.labels)

    @property
    def latitude(self) -> tuple[float, float]:
        """(south, north) in degrees: the description's band, or the one that holds every image."""
        usable = (image for image in self.images if image.usable)
        bands = [image.coverage.latitude if image.coverage else FULL_SPHERE for image in usable]
        south, north = zip(*(bands or [FULL_SPHERE]), strict=True)
        return self.description.latitude or (min(south), max(north))

    @property
    def train_split(self) -> str | None:
        """The name of the split to train on, if there is one."""
        return next((name for name in TRAINING_SPLITS if name in self.splits), None)

    @property
    def test_split(self) -> str | None:
        """The name of the split to score on: `test` if it has labels, or else `val`."""
        present = [name for name in ("test", "val") if name in self.splits]
        return max(present, key=lambda name: labelled(self.splits, name), default=None)


def load_dataset(
    source: Path | str | Description, audit: bool = True, as_given: bool = False
) -> Dataset:
    """Read a data set, and the header of each image. Faults of single images become `problems`.

    Args:
        source: its folder, its description or the file of that, or a label file for many images.
        audit: also report the labels in its folder that are left out.
        as_given: for a caller that trains nothing, and recognises cameras itself. No split is held
            out, and rotated boxes need no camera file.

    Raises:
        InputError: if it has no labels, or what concerns many images is unreadable or in doubt.
    """
    description = source if isinstance(source, Description) else read_description(Path(source))
    sources = Sources(description)
    splits = _read_splits(sources)
    is_undivided = len(splits) == 1 and bool(splits.keys() & {"all", *TRAINING_SPLITS})
    split_by_us = is_undivided and not as_given
    if split_by_us:
        splits = hold_out(*splits.values())

    sets = sources.label_sets
    unsettled = _unsettled(sets, description)
    if unsettled and (description.camera_file or not as_given):
        raise InputError(unsettled)
    for each in sets:
        merge_unsure_classes(each)
        drop_outdated_angles(each, description.camera_file)
    read = [image for found in sets for image in found.images]
    images = list({(image.source, image.path): image for image in read}.values())
    unlabelled = list(unlabelled_images(sources, images))
    problems = [problem for found in sets for problem in found.problems]
    problems += _prepare(read, description)
    problems += [*check_splits(splits, description.root), *unlabelled]
    if audit and not description.splits:
        problems += unused_labels(sources, images, splits)

    found = {label.name: image for image in images for label in image.labels}
    declared: dict[str, Identifier | None] = {}
    notes: dict[str, Path] = {}
    for each in sets:
        declared |= {name: key for name, key in each.categories.items() if name not in declared}
        notes = each.notes | notes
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
    remarks = [f"{file}: {note}" for note, file in notes.items()]
    model = description.labelled_by or next((x.labelled_by for x in sets if x.labelled_by), "")
    remarks += [f"{description.root}: {agreement_note(model)}"] if model else []
    facts = split_by_us, ids, remarks, unsettled, model
    return Dataset(description, classes, images, splits, distinct, *facts)


def load_and_report(source: Path | str | Description, as_given: bool = False) -> Dataset:
    """`load_dataset`, with its notes and each kind of problem logged once."""
    dataset = load_dataset(source, as_given=as_given)
    if dataset.split_by_us:
        logger.warning("The data has no test split, so about a fifth of it is held out as `val`.")
    for note in dataset.notes:
        logger.warning(note)
    examples = {problem.kind: problem for problem in reversed(dataset.problems)}
    for kind, count in Counter(problem.kind for problem in dataset.problems).items():
        logger.warning(f"{kind} ({count}; `omni-d2 check` lists all): {examples[kind]}")
    return dataset


def _unsettled(sets: list[LabelSet], description: Description) -> str:
    for found in sets:
        reasons = found.doubts if description.camera_file else found.needs_camera
        for reason, file in reasons.items():
            return f"{file}: {reason}"
    return ""


def _prepare(images: list[LabelledImage], description: Description) -> list[Problem]:
    """Give the images their sizes, and their labels the meaning that the description states."""
    problems = [problem for image in images for problem in check_image(image)]
    if description.radial_boxes:
        turn_along_radius(images, description.camera_file)
    for image in images:
        problems += check_boxes(image)
        if image.size:
            image.coverage = coverage_of(image.size, image.coverage, description.states_camera)
            problems += check_tags(image, description)
        for label in image.labels if description.crowds_are_objects else ():
            label.crowd = False
    return problems


def _read_splits(sources: Sources) -> Splits:
    described = sources.description.splits or _splits_of_data_yaml(sources)
    if not described:
        return with_standard_names(_found_splits(sources))
    read = sources.read(described)
    selected = {k: _select(read[k], split, sources.general) for k, split in described.items()}
    splits = with_standard_names(selected)
    if not any(split.part for split in described.values()):
        return splits
    # data.yaml demands a `val`, so people repeat `train`, or name a folder that they lack.
    if "default" in splits and "train" not in splits:
        splits["train"] = splits.pop("default")
    train = paths_of(splits.get("train", []))
    real = {k: v for k, v in splits.items() if v and (k == "train" or paths_of(v) != train)}
    return real or splits


def _splits_of_data_yaml(sources: Sources) -> dict[str, SplitDescription]:
    """It may lie below the root, if all the labels lie below it in turn."""
    root, survey = sources.root, sources.survey
    file = data_yaml_in(root)
    if file:
        return splits_of(file)
    places = [source.folder for source in survey.sources()]
    for folder in survey.folders(root) if places else ():
        file = data_yaml_in(folder) if all(x.is_relative_to(folder) for x in places) else None
        if file:
            return splits_of(file)
    return {}


def _found_splits(sources: Sources) -> Splits:
    """By the labels' paths, or else by lists, or else by the images' folders."""
    lists = find_lists(sources.survey)
    images = sources.read({"all": SplitDescription()}, listed=bool(lists))["all"]
    subsets = {image.subset for image in images}
    paths_divide_all = len(subsets) > 1 and None not in subsets
    if lists and not paths_divide_all:
        splits = listed_splits(lists, images, sources.general)
    else:
        splits = splits_by_path(images, sources.root)
    if not splits:
        return {"all": images}
    splits = dict(sorted(splits.items()))
    if splits.keys().isdisjoint(TRAINING_SPLITS):
        taken = paths_of(image for split in splits.values() for image in split)
        rest = [image for image in images if image.path not in taken]
        splits |= {"train": rest} if rest else {}
    return splits


def _select(
    images: list[LabelledImage], split: SplitDescription, found: LabelSet
) -> list[LabelledImage]:
    if split.names:
        images = listed_in(split.names, images, found)
    include, exclude = ([image_name(x) for x in each] for each in (split.include, split.exclude))
    return [
        image
        for image in images
        if (not include or any(fnmatchcase(image.name, pattern) for pattern in include))
        and not any(fnmatchcase(image.name, pattern) for pattern in exclude)
    ]
