"""A data set, read whole: its splits, classes and problems."""

from collections import Counter
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from ..errors import InputError
from .checks import check_boxes, check_image, check_splits
from .description import Description, SplitDescription, read_description
from .images import image_name
from .records import LabelledImage, Problem
from .sources import Sources, read_names
from .splits import hold_out, labelled, with_standard_names


@dataclass
class Dataset:
    description: Description
    classes: list[str]  # the ones to detect
    images: list[LabelledImage]  # of every label file, whether or not a split has it
    splits: dict[str, list[LabelledImage]]
    problems: list[Problem]
    split_by_us: bool

    @property
    def object_counts(self) -> Counter[str]:
        return Counter(label.name for image in self.images for label in image.labels)

    @property
    def train_split(self) -> str | None:
        return next((name for name in ("train", "trainval") if name in self.splits), None)

    @property
    def test_split(self) -> str | None:
        present = [name for name in ("test", "val") if name in self.splits]
        return max(present, key=lambda name: labelled(self.splits, name), default=None)


def load_dataset(source: Path | str | Description) -> Dataset:
    """From a folder, a description or a COCO file. Faults of single images become `problems`."""
    description = source if isinstance(source, Description) else read_description(Path(source))
    sources = Sources(description.root)
    described = description.splits or sources.find_splits()
    splits = with_standard_names({name: _select(each, sources) for name, each in described.items()})
    split_by_us = len(splits) == 1 and bool(splits.keys() & {"all", "train", "trainval"})
    if split_by_us:
        splits = hold_out(*splits.values())

    read = [image for images in sources.read_so_far.values() for image in images]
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
    problems += check_splits(splits, description.root)

    found = {label.name: image for image in images for label in image.labels}
    ordered = dict.fromkeys([*sources.declared_classes, *sorted(found)])
    wanted = [name for name in ordered if name in found and name not in description.ignore]
    classes = list(description.classes or wanted)
    problems += (
        Problem("unknown class", str(found[name].source), f"`{name}` is not among the classes")
        for name in wanted
        if name not in classes
    )
    return Dataset(description, classes, images, splits, list(dict.fromkeys(problems)), split_by_us)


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
