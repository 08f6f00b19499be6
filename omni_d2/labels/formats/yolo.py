"""YOLO: a text file per image, with a class number and shares of the image's size on each line.

A line holds a box's centre and size, or the corners of a polygon. Ultralytics' `data.yaml` names
the classes and the splits; other tools list the classes in a text file.
"""

import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from ...errors import InputError
from ...io.documents import parse_yaml, path_in, read_lines, reading, text
from ...io.listing import files_in, folders_under
from ...io.values import clean_name, numbers
from ..locating import image_name, images_by_name
from ..records import Label, LabelledImage, LabelSet, Problem, polygon_label
from ..splits import is_split_word

YAML_SUFFIXES = (".yaml", ".yml")
_CLASS_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels", "labels.txt")
_NOTES = ("classes", "labels", "readme", "license", "notes")
_NAMES_KEY = re.compile(rb"(?m)^\W*names\W*:")
_LARGEST_SHARE = 2  # a polygon may run past the seam


def is_data_yaml(document: Any) -> bool:
    return isinstance(document, dict) and "names" in document


def data_yaml_in(folder: Path) -> Path | None:
    files = [file for file in files_in(folder, YAML_SUFFIXES) if _names_classes(file)]
    if len(files := [file for file in files if file.stem == "data"] or files) > 1:
        raise InputError(f"Both {files[0]} and {files[1]} describe YOLO labels. Give one of them.")
    return files[0] if files else None


def _names_classes(file: Path) -> bool:
    """Other YAML files need not even be readable."""
    return bool(_NAMES_KEY.search(file.read_bytes().replace(b"\0", b""))) and is_data_yaml(
        _document(file)
    )


def _document(file: Path) -> Any:
    with reading(file):
        return parse_yaml(file.read_bytes())


def class_file(folders: Sequence[Path]) -> Path | None:
    """The first data.yaml of those folders, or else the first list."""
    lists = (folder / name for folder in folders for name in _CLASS_LISTS)
    return next(filter(None, map(data_yaml_in, folders)), None) or next(
        filter(Path.is_file, lists), None
    )


def split_keys(file: Path) -> list[str]:
    given = (key for key, value in _document(file).items() if value not in ("", "null", "~", []))
    return [key for key in given if is_split_word(key) or key == "default"]


def read_split(file: Path, key: str) -> LabelSet:
    """Each image's labels are where its path has `labels` in place of `images`, or beside it."""
    document, problems = _document(file), []
    sources: dict[Path, Path] = {}
    with reading(file):
        root = path_in(file.parent, text(document, "path")) or file.parent
        for entry in document[key] if isinstance(document[key], list) else [document[key]]:
            if found := _existing(entry, root, file.parent):
                sources |= dict(_listed(found, root, file.parent))
            elif key == "train":
                raise ValueError(f"there are no images at {entry}")
            else:  # Roboflow also names the splits that are empty
                problems.append(Problem("missing image", str(file), f"there is nothing at {entry}"))
    if sources and not any(map(Path.is_file, sources.values())):
        message = f"no image of `{key}` has a label file, such as {min(sources.values())}"
        problems.append(Problem("missing labels", str(file), message))
    read = read_yolo(sources, file)
    read.problems += problems
    return read


def _listed(place: Path, root: Path, home: Path) -> Iterator[tuple[Path, Path]]:
    """The images of a folder or of a list, with their label files."""
    if place.is_dir():
        for folder in folders_under(place):
            yield from paired(images_by_name(folder), folder, _label_folder(folder))
        return
    with reading(place):
        lines = read_lines(place)
    texts = functools.cache(lambda folder: (labels := _label_folder(folder), _texts_in(labels)))
    for image in (_existing(line, place.parent, root, home) or root / line for line in lines):
        (labels, files), name = texts(image.parent), image_name(image.name)
        yield image, files.get(name, labels / f"{name}.txt")


def _existing(written: str, *bases: Path) -> Path | None:
    """Paths are often another machine's, and Roboflow's climb one folder too many."""
    path = Path(written.replace("\\", "/")).expanduser()
    foreign = path.is_absolute() or ":" in written[:2]
    tails = [Path(*path.parts[start:]) for start in range(1, len(path.parts) - (not foreign))]
    tried = [*tails[:1], path] if path.parts[:1] == ("..",) else [path, *tails]
    return next(
        (found for each in tried for base in bases if (found := base / each).exists()), None
    )


def _label_folder(images: Path) -> Path:
    home = next((p for p in (images, *images.parents) if p.name.lower() == "images"), None)
    siblings = sorted(home.parent.iterdir()) if home and home.parent.is_dir() else []
    if not home or not (labels := [path for path in siblings if path.name.lower() == "labels"]):
        return images
    mirrored = labels[0] / images.relative_to(home)
    return images if not mirrored.is_dir() and _texts_in(images) else mirrored


def _texts_in(folder: Path) -> dict[str, Path]:
    """By the name of their image, whether they are called a.txt or a.jpg.txt."""
    files = files_in(folder, (".txt",))
    return {image_name(f.stem): f for f in files} | {image_name(f.name): f for f in files}


def paired(images: dict[str, Path], folder: Path, labels: Path) -> Iterator[tuple[Path, Path]]:
    """The images of `folder` with their label files, and label files with their missing images."""
    files = _texts_in(labels)
    for name, image in images.items():
        yield image, files.get(name, labels / f"{name}.txt")
    if labels != folder:  # among the images, other text files may be notes or lists
        used = {file for name, file in files.items() if name in images or name.lower() in _NOTES}
        yield from ((folder / f"{f.stem}.jpg", f) for f in sorted(set(files.values()) - used))


def _class_names(file: Path) -> dict[int, str]:
    if file.suffix.lower() not in YAML_SUFFIXES:
        listed = read_lines(file)
        if len(file.read_bytes().rstrip().splitlines()) > len(listed):
            raise ValueError("it has a blank line, which leaves the classes' numbers in doubt")
    elif isinstance(listed := _document(file)["names"], str):
        raise ValueError("`names` should be a list of class names")
    pairs = listed.items() if isinstance(listed, dict) else enumerate(listed)
    return {int(number): clean_name(name) for number, name in pairs}


def read_yolo(sources: dict[Path, Path], classes: Path) -> LabelSet:
    """From each image's label file. An image without one has no objects."""
    with reading(classes):
        names = _class_names(classes)
        poses = classes.suffix.lower() in YAML_SUFFIXES and "kpt_shape" in _document(classes)
    found = LabelSet([], {names[number]: number for number in sorted(names)})
    for path, source in sources.items():
        try:
            with reading(source):
                labels = list(_labels(read_lines(source) if source.is_file() else [], names, poses))
            found.images.append(
                LabelledImage(image_name(path.name), path, source, None, labels, in_shares=True)
            )
        except InputError as error:
            found.note_unreadable(source, error)
    return found


def _labels(lines: list[str], names: dict[int, str], poses: bool) -> Iterator[Label]:
    for line in (line for line in lines if not line.startswith("#")):
        words = line.split()[:5] if poses else line.split()
        number, *shares = numbers(words, max(5, len(words)), "a line")
        if number not in names:
            raise ValueError(f"there is no class number {number:g} among the {len(names)} names")
        if len(shares := shares[:4] if len(shares) == 5 else shares) % 2:  # 5 add a confidence
            raise ValueError(f"`{line}` is neither a box nor a polygon")
        if max(map(abs, shares)) > _LARGEST_SHARE:
            raise ValueError(f"`{line}` should hold shares of the image's size, from 0 to 1")
        if len(shares) > 4:
            yield polygon_label(names[int(number)], tuple(shares))
        else:
            x, y, width, height = shares
            box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
            yield Label(names[int(number)], box)


def write_yolo(file: Path, image: LabelledImage, classes: Sequence[str]) -> None:
    """Boxes alone, which must lie within the image."""
    assert image.size is not None
    (width, height), lines = image.size, []
    for label in image.labels:
        assert label.box is not None
        x1, y1, x2, y2 = label.box
        shares = (
            (x1 + x2) / 2 / width,
            (y1 + y2) / 2 / height,
            (x2 - x1) / width,
            (y2 - y1) / height,
        )
        lines.append(f"{classes.index(label.name)} {' '.join(f'{s:.9f}' for s in shares)}\n")
    file.write_text("".join(lines))


def write_data_yaml(file: Path, folders: dict[str, str], classes: Sequence[str]) -> None:
    content = folders | {"names": dict(enumerate(classes))}
    file.write_bytes(yaml.safe_dump(content, sort_keys=False, allow_unicode=True).encode())
