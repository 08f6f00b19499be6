"""Gives each labelled image its file, and YOLO's labels the images that have no label file."""

import os
from pathlib import Path

from ..io.listing import IMAGE_SUFFIXES, files_in
from .choosing import Source
from .formats.label_studio import before_upload
from .formats.yolo import unread_image
from .locating import ImageIndex, image_name, name_key, shared_ending
from .records import LabelledImage, LabelSet
from .splits import split_along, split_of


def attach_files(source: Source, found: LabelSet, index: ImageIndex, top: Path) -> None:
    """Replace the image paths that some labels state by those of the files.

    Args:
        source: the labels.
        found: what was read from them. It is told of images that cannot be told apart.
        index: the images at hand.
        top: the folder that stated paths start from.
    """
    located = _locate(source, found.images, index, top)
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


def _locate(
    source: Source, images: list[LabelledImage], index: ImageIndex, top: Path
) -> list[list[Path]]:
    """Each image has a first name, and a second one that is tried if nothing has the first."""
    stated = [image.path for image in images]
    if source.kind == "set":
        for folder in {path.parent for path in stated}:
            leads_out = folder.is_absolute() or ".." in folder.parts
            if leads_out and os.access(top / folder, os.R_OK):
                index.add(top / folder, files_in(top / folder, IMAGE_SUFFIXES))
        first = stated
    else:  # a file for one image may have been renamed with it
        first = [_own_name(image) for image in images]
    located = index.locate(first, source.place)
    missing = [position for position, files in enumerate(located) if not files]
    if not missing:
        return located
    if source.kind == "set":
        second = before_upload([stated[position] for position in missing], index)
    else:
        second = [Path(stated[position].name) for position in missing]
    taken = {name_key(path.name) for path in first}
    relocated = index.locate(second, source.place)
    for position, path, files in zip(missing, second, relocated, strict=True):
        if name_key(path.name) not in taken:
            located[position] = files
    return located


def _own_name(image: LabelledImage) -> Path:
    """That of its label file, with the image's extension if the stated name agrees."""
    agrees = image_name(image.path.name) == image_name(image.source.name)
    return Path(image.path.name if agrees else image.source.name)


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
    labelled_folders = {folder for folder, _ in known}
    splits = {source: split_along(root, source.place) for source, _, _ in yolo}
    searched = {root}  # whose other folders may hold anything
    training_first = sorted(yolo, key=lambda entry: splits[entry[0]] in ("val", "test"))
    for source, found, index in training_first:
        homes = {image.path.parent for image in found.images} & index.folders.keys()
        tops = {_top_of_mirror(home, source.place) for home in homes - {source.place}}
        for top in tops - searched:
            searched.add(top)
            below = [x for x in index.folders.keys() - labelled_folders if x.is_relative_to(top)]
            homes |= {folder for folder in below if split_along(root, folder) == splits[source]}
        for folder in homes:
            for key, (path, *_) in index.folders[folder].items():
                if (folder, key) not in known:
                    known.add((folder, key))
                    background = unread_image(path, source.place / f"{path.stem}.txt")
                    background.subset = splits[source]
                    found.images.append(background)
        found.images.sort(key=lambda image: image.path.parts)


def _top_of_mirror(images: Path, labels: Path) -> Path:
    """`images/` for `images/day1` and `labels/day1`, but `images/val` for `images/val/day1`."""
    for _ in range(shared_ending(images.parts, labels.parts)):
        if split_of(images.name):
            break
        images = images.parent
    return images
