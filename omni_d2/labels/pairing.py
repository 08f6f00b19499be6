"""Gives each labelled image its file, and YOLO's labels the images that have no label file."""

import os
import re
from pathlib import Path

from .formats.yolo import unread_image
from .locating import ImageIndex, image_name, name_key, shared_ending
from .records import LabelledImage, LabelSet
from .splits import split_along, split_of
from .survey import Source

_UPLOAD_PREFIX = re.compile("^[0-9a-f]{8}-")  # which Label Studio adds to a file's name


def attach_files(source: Source, found: LabelSet, index: ImageIndex, top: Path) -> None:
    """Replace the image paths that some labels state by those of the files.

    A label file for one image goes by its own name first, since the one it states may be stale.

    Args:
        source: the labels.
        found: what was read from them. It is told of images that cannot be told apart.
        index: the images at hand.
        top: the folder that stated paths start from.
    """
    stated = [image.path for image in found.images]
    is_set = source.kind == "set"
    for folder in {path.parent for path in stated} if is_set else ():
        leads_out = folder.is_absolute() or ".." in folder.parts
        if leads_out and os.access(top / folder, os.R_OK):
            index.add(top / folder)
    first = stated if is_set else [_own_name(image) for image in found.images]
    located = index.locate(first, source.place)
    others = {i: _other_name(stated[i], is_set) for i, files in enumerate(located) if not files}
    taken = {name_key(path.name) for path in first} if others else set()
    others = {i: path for i, path in others.items() if name_key(path.name) not in taken}
    for i, files in zip(others, index.locate(list(others.values()), source.place), strict=True):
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


def _own_name(image: LabelledImage) -> Path:
    agrees = image_name(image.path.name) == image_name(image.source.name)
    if agrees and len(image.path.parts) == 1:
        return image.path
    return Path(image.path.name if agrees else image.source.name)


def _other_name(stated: Path, is_set: bool) -> Path:
    return stated.parent / _UPLOAD_PREFIX.sub("", stated.name) if is_set else Path(stated.name)


def _unlisted(image: LabelledImage, source: Source, top: Path, home: Path) -> Path:
    """An image outside the data set or of an unusual type, or else where it ought to be."""
    if source.kind == "set":
        places = [base / image.path for base in (source.folder, top, top / "images")]
        expected = (top if image.path.parent.name else home) / image.path
    else:
        places = [source.folder / image.path] if image.path.parent.name else []
        expected = home / f"{image.name}.jpg"
    return next(filter(os.path.isfile, places), expected)


def add_backgrounds(
    yolo: list[tuple[Source, LabelSet, ImageIndex]], every: list[LabelSet], root: Path
) -> None:
    """Add the images without a label file, which with YOLO have no objects.

    They are those beside the labelled ones, and those in other folders of the same `images/`.

    Args:
        yolo: each folder of YOLO labels, with what was read from it and the images at hand.
        every: all that was read, in any format.
        root: the data set's folder.
    """
    known = {(x.path.parent, name_key(x.path.name)) for found in every for x in found.images}
    used = {folder for folder, _ in known}
    searched: set[Path] = set()
    splits = {source: split_along(root, source.place) for source, _, _ in yolo}
    training_first = sorted(yolo, key=lambda entry: splits[entry[0]] in ("val", "test"))
    for source, found, index in training_first:
        homes = {image.path.parent for image in found.images} & index.folders.keys()
        tops = {_top_of_mirror(home, source.place) for home in homes - {source.place}} - searched
        searched |= tops
        for folder in index.folders.keys() - used if tops else ():
            if (
                any(map(folder.is_relative_to, tops))
                and split_along(root, folder) == splits[source]
            ):
                homes.add(folder)
        for folder in homes:
            for key, (path, *_) in index.folders[folder].items():
                if (folder, key) not in known:
                    known.add((folder, key))
                    found.images.append(unread_image(path, source.place / f"{path.stem}.txt"))
                    found.images[-1].subset = splits[source]
        found.images.sort(key=lambda image: image.path.parts)


def _top_of_mirror(images: Path, labels: Path) -> Path:
    """`images/` for `images/day1` and `labels/day1`, but `images/val` for `images/val/day1`."""
    for _ in range(shared_ending(images.parts, labels.parts)):
        if split_of(images.name):
            break
        images = images.parent
    return images
