"""Ultralytics' `data.yaml`, which names YOLO's classes and the images of each split."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from ...errors import InputError
from ...io.documents import parse_yaml, path_in, read_lines, reading, text
from ...io.listing import files_in, folders_under
from ...io.values import clean_name
from ..locating import ImageIndex, existing_path, image_name, images_by_name, stated_path
from ..records import LabelSet
from ..splits import is_split_word
from .yolo import Classes, unread_image

SUFFIXES = (".yaml", ".yml")
_NOTES = ("classes", "labels", "readme", "license", "notes")
_NAMES_KEY = re.compile(rb"(?m)(^|\r)\W*names\W*:")


def is_data_yaml(document: Any) -> bool:
    """Whether a parsed YAML `document` is one, and not a description or anything else."""
    return isinstance(document, dict) and "names" in document


def is_data_yaml_file(file: Path) -> bool:
    """Whether `file` is one. Other YAML files need not even be readable."""
    if file.suffix.lower() not in SUFFIXES or not file.is_file():
        return False
    has_key = _NAMES_KEY.search(file.read_bytes().replace(b"\0", b""))
    return bool(has_key) and is_data_yaml(_document(file))


def data_yaml_in(folder: Path) -> Path | None:
    """The one right in `folder`, under any name."""
    files = list(filter(is_data_yaml_file, files_in(folder, SUFFIXES)))
    files = [file for file in files if file.stem == "data"] or files
    if len(files) > 1:
        raise InputError(f"Both {files[0]} and {files[1]} describe YOLO labels. Give one of them.")
    return files[0] if files else None


def _document(file: Path) -> Any:
    with reading(file):
        return parse_yaml(file.read_bytes())


def split_keys(file: Path) -> list[str]:
    """The splits that `file` gives images for, as it spells them."""
    given = (key for key, value in _document(file).items() if value not in ("", "null", "~", []))
    return [key for key in given if is_split_word(key) or key == "default"]


def read_classes(file: Path) -> Classes:
    """The `names` in `file`, and whether its labels are poses."""
    document = _document(file)
    with reading(file):
        listed = document["names"]
        if isinstance(listed, str):
            raise ValueError("`names` should be a list of class names")
        pairs = listed.items() if isinstance(listed, dict) else enumerate(listed)
        names = {int(number): clean_name(name) for number, name in pairs}
        return Classes(names, "kpt_shape" in document)


def read_split(
    file: Path, key: str, index: Callable[[], ImageIndex], elsewhere: Callable[[], dict[Path, Path]]
) -> LabelSet:
    """The images of one split, with their label files, which `yolo.read_labels` then reads.

    An image's labels are where its path has `labels` in place of `images`, or beside it.

    Args:
        file: the data.yaml.
        key: one of its `split_keys`.
        index: gives the images at hand, if a list's paths are stale.
        elsewhere: gives label files by their image's real path, if none is in those places.
    """
    document, found = _document(file), LabelSet()
    sources: dict[Path, Path] = {}
    with reading(file):
        root = path_in(file.parent, text(document, "path")) or file.parent
        for entry in document[key] if isinstance(document[key], list) else [document[key]]:
            place = existing_path(entry, root, file.parent)
            if place:
                sources |= _listed(place, root, file.parent, index)
            elif key == "train":
                raise ValueError(f"there are no images at {entry}")
            else:  # Roboflow also names the splits that are empty
                found.report("missing image", file, f"there is nothing at {entry}")
    if sources and not any(map(Path.is_file, sources.values())):
        others = elsewhere()
        sources = {path: others.get(path.resolve(), usual) for path, usual in sources.items()}
        if not any(map(Path.is_file, sources.values())):
            message = f"no image of `{key}` has a label file, such as {min(sources.values())}"
            found.report("missing labels", file, message)
    found.images = [unread_image(path, source) for path, source in sources.items()]
    return found


def _listed(
    place: Path, root: Path, home: Path, index: Callable[[], ImageIndex]
) -> Iterator[tuple[Path, Path]]:
    """The images of a folder or of a list, with their label files."""
    if place.is_dir():
        for folder in folders_under(place):
            yield from _paired(folder, label_folder(folder))
        return
    with reading(place):
        lines = read_lines(place)
    labels_of, texts_in = functools.cache(label_folder), functools.cache(_texts_in)
    images = {line: existing_path(line, place.parent, root, home) for line in lines}
    stale = [line for line, image in images.items() if not image]
    located = index().locate(list(map(stated_path, stale)), place) if stale else []
    images |= {
        line: files[0] for line, files in zip(stale, located, strict=True) if len(files) == 1
    }
    for line, existing in images.items():
        image = existing or root / stated_path(line)
        labels, name = labels_of(image.parent), image_name(image.name)
        yield image, texts_in(labels).get(name) or labels / f"{name}.txt"


def label_folder(images: Path) -> Path:
    """The folder with `labels` in place of `images` on its path, or else `images` itself."""
    home = next((p for p in (images, *images.parents) if p.name.lower() == "images"), None)
    siblings = sorted(home.parent.iterdir()) if home and home.parent.is_dir() else []
    labels = [path for path in siblings if path.name.lower() == "labels"]
    if not home or not labels:
        return images
    mirrored = labels[0] / images.relative_to(home)
    return images if not mirrored.is_dir() and _texts_in(images) else mirrored


def _texts_in(folder: Path) -> dict[str, Path]:
    """By the name of their image, whether they are called a.txt or a.jpg.txt."""
    files = files_in(folder, (".txt",))
    return {image_name(f.stem): f for f in files} | {image_name(f.name): f for f in files}


def _paired(folder: Path, labels: Path) -> Iterator[tuple[Path, Path]]:
    """The images of `folder` with their label files, and label files with their missing images."""
    images, files = images_by_name(folder), _texts_in(labels)
    for name, image in images.items():
        yield image, files.get(name) or labels / f"{name}.txt"
    if labels != folder:  # among the images, other text files may be notes or lists
        used = {file for name, file in files.items() if name in images or name.lower() in _NOTES}
        yield from ((folder / f"{f.stem}.jpg", f) for f in sorted(set(files.values()) - used))


def write_data_yaml(file: Path, folders: dict[str, str], classes: Sequence[str]) -> None:
    """Write a data.yaml.

    Args:
        folders: each split's images, relative to `file`.
        classes: their names, in the order of their numbers.
    """
    content = folders | {"names": dict(enumerate(classes))}
    file.write_bytes(yaml.safe_dump(content, sort_keys=False, allow_unicode=True).encode())
