"""What only `check` looks for: cut-off images, duplicates, and classes that a split lacks."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .checks import box_fault
from .dataset import Dataset
from .formats.coco import id_key
from .records import Label, LabelledImage, Problem

_JPEG_START, _JPEG_SCAN, _JPEG_END = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"
_PNG_START, _PNG_END = b"\x89PNG", b"IEND\xaeB`\x82"


@dataclass
class Counts:
    """One split's labels by class. Each label is in one of the counters."""

    objects: Counter[str] = field(default_factory=Counter)  # the targets
    crowds: Counter[str] = field(default_factory=Counter)
    ignored: Counter[str] = field(default_factory=Counter)  # difficult, or of no wanted class
    unusable: Counter[str] = field(default_factory=Counter)  # a bad box, or in an unusable image


def count_objects(images: list[LabelledImage], classes: list[str]) -> Counts:
    """Count the labels of `images` by what training makes of them, if it detects `classes`."""
    counts, wanted = Counts(), set(classes)
    for image in images:
        for label in image.labels:
            if not image.usable or box_fault(label, image.size):
                counts.unusable[label.name] += 1
            elif label.crowd:
                counts.crowds[label.name] += 1
            elif label.difficult or label.name not in wanted:
                counts.ignored[label.name] += 1
            else:
                counts.objects[label.name] += 1
    return counts


def check_file_ends(dataset: Dataset) -> Iterator[Problem]:
    """The images of `dataset` that are cut off. They are marked unusable, also in its splits."""
    damaged = {image.path for image in dataset.images if image.usable and is_cut_off(image.path)}
    for images in (dataset.images, *dataset.splits.values()) if damaged else ():
        for image in images:
            image.usable &= image.path not in damaged
    for path in sorted(damaged):
        yield Problem("unreadable image", str(path), "it is truncated; copy or download it again")


def is_cut_off(path: Path) -> bool:
    """Whether the JPEG, PNG, WebP or BMP file at `path` ends early. No pixel is decoded."""
    with path.open("rb", buffering=0) as stream:
        head = stream.read(8)
        size = stream.seek(-len(head), os.SEEK_END) + len(head)
        tail = stream.read(8)
    # Cameras append videos and other data, so a file with another end has to be searched.
    if head.startswith(_JPEG_START):
        return not tail.endswith(_JPEG_END) and not _has_jpeg_end(path.read_bytes())
    if head.startswith(_PNG_START):
        return tail != _PNG_END and _PNG_END not in path.read_bytes()
    if head.startswith(b"RIFF"):
        return size < 8 + int.from_bytes(head[4:8], "little")
    return head.startswith(b"BM") and size < int.from_bytes(head[2:6], "little")


def _has_jpeg_end(content: bytes) -> bool:
    """The segments before the pixels are stepped over, since a thumbnail has an end of its own."""
    at = len(_JPEG_START)
    while content[at : at + 1] == b"\xff" and content[at : at + 2] != _JPEG_SCAN:
        is_padding = content[at + 1 : at + 2] == b"\xff"
        at += 1 if is_padding else 2 + int.from_bytes(content[at + 2 : at + 4])
    return content.find(_JPEG_END, at) >= 0


def check_duplicates(dataset: Dataset) -> Iterator[Problem]:
    """The labels that an image of `dataset` has more than once, with one class and shape."""
    for image in dataset.images:
        if len({label.box for label in image.labels}) == len(image.labels):
            continue
        for (name, shape, _), count in Counter(map(_identity, image.labels)).items():
            if count > 1:
                box = ", ".join(f"{value:g}" for value in shape)
                message = f"{image.name} has {count} identical boxes of {name} at ({box})"
                yield Problem("duplicate box", str(image.source), message)


def _identity(label: Label) -> tuple[str, tuple[float, ...], tuple]:
    shape = label.rotated_box or label.box or label.spherical_box or label.ground_box or ()
    return label.name, shape, (label.polygon, label.crowd)


def check_ids(dataset: Dataset) -> Iterator[Problem]:
    """The splits of `dataset` in which different images have one id, as recordings' frames may."""
    for split, images in dataset.splits.items():
        by_id = defaultdict(list)
        for image in images:
            if image.usable:
                by_id[id_key(image.identifier)].append(image.path)
        repeated = {key: paths for key, paths in by_id.items() if len(paths) > 1}
        if repeated:
            key, (first, second, *_) = next(iter(repeated.items()))
            count = sum(map(len, repeated.values()))
            message = (
                f"its id `{key}` is also that of {first}. {count} images of `{split}` share ids, "
                "so results and proposal files cannot tell them apart; `convert --to coco` gives "
                "each its own"
            )
            yield Problem("repeated image id", str(second), message)


def check_classes(dataset: Dataset, counts: dict[str, Counts]) -> Iterator[Problem]:
    """The classes that a labelled split has no target of.

    Args:
        counts: those of each split of `dataset`.
    """
    for split, own in counts.items():
        lacking = [name for name in dataset.classes if not own.objects[name]]
        if lacking and (own.objects or own.crowds or own.ignored):
            message = f"the split `{split}` has no usable {', '.join(lacking)}"
            yield Problem("class missing from a split", str(dataset.description.root), message)
