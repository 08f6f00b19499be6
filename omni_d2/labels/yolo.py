"""YOLO: a text file per image, with a class number and shares of the image's size on each line.

A line holds a box's centre and size, or the corners of a polygon. Ultralytics' `data.yaml` names
the classes and the splits; other tools list the classes in a text file.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from ..errors import InputError
from .documents import parse_yaml, path_in, read_lines, reading, text
from .images import IMAGE_SUFFIXES, files_in, files_under, image_name
from .records import Label, LabelledImage, LabelSet, Problem, clean_name, numbers, polygon_label

YAML_SUFFIXES = (".yaml", ".yml")
_CLASS_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")
_SPLITS = ("train", "val", "valid", "test")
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
    return b"names" in file.read_bytes() and is_data_yaml(_document(file))


def _document(file: Path) -> Any:
    with reading(file):
        return parse_yaml(file.read_bytes())


def class_file(folders: Iterable[Path]) -> Path | None:
    """The first that one of the folders has."""
    for folder in folders:
        lists = (folder / name for name in _CLASS_LISTS)
        if file := data_yaml_in(folder) or next(filter(Path.is_file, lists), None):
            return file
    return None


def split_keys(file: Path) -> list[str]:
    document = _document(file)
    return [key for key in _SPLITS if document.get(key) not in (None, "", "null", "~", [])]


def read_split(file: Path, key: str) -> LabelSet:
    """Each image's labels are where its path has `labels` in place of `images`, or beside it."""
    document = _document(file)
    with reading(file):
        entries = document[key] if isinstance(document[key], list) else [document[key]]
        root = path_in(file.parent, text(document, "path")) or file.parent
        images = [image for entry in entries for image in _listed(entry, root, file.parent)]
    return read_yolo({image: _label_file(image) for image in images}, file)


def _listed(entry: str, root: Path, home: Path) -> list[Path]:
    """`path` is often another machine's, and Roboflow's paths climb one folder too many."""
    if (found := _first_existing(entry, home, root)) is None:
        raise ValueError(f"there are no images at {entry}")
    if found.is_dir():
        return list(files_under(found, IMAGE_SUFFIXES))
    with reading(found):
        lines = read_lines(found)
    return [_first_existing(line, found.parent, home, root) or root / line for line in lines]


def _first_existing(written: str, *bases: Path) -> Path | None:
    parts = Path(written.replace("\\", "/")).expanduser().parts
    tails = (Path(*parts[start:]) for start in range(max(1, len(parts))))
    return next((path for tail in tails for base in bases if (path := base / tail).exists()), None)


def _label_file(image: Path) -> Path:
    beside, parts = image.with_suffix(".txt"), list(image.with_suffix(".txt").parts)
    if not (places := [i for i, part in enumerate(parts[:-1]) if part.lower() == "images"]):
        return beside
    parts[places[-1]] = "labels"
    return beside if beside.is_file() and not Path(*parts).is_file() else Path(*parts)


def read_folder(labels: Path, images: dict[str, Path], folder: Path, classes: Path) -> LabelSet:
    files = {image_name(file.name): file for file in files_in(labels, (".txt",))}
    sources = {path: files.get(name, labels / f"{name}.txt") for name, path in images.items()}
    if labels != folder:  # among the images, other text files may be notes or lists
        orphans = files.keys() - images.keys() - {classes.stem}
        sources |= {folder / f"{name}.jpg": files[name] for name in sorted(orphans)}
    return read_yolo(sources, classes)


def read_yolo(sources: dict[Path, Path], classes: Path) -> LabelSet:
    """From each image's label file. An image without one has no objects."""
    with reading(classes):
        document = _document(classes) if classes.suffix in YAML_SUFFIXES else {}
        listed = document["names"] if document else read_lines(classes)
        if isinstance(listed, str):
            raise ValueError("`names` should be a list of class names")
        pairs = listed.items() if isinstance(listed, dict) else enumerate(listed)
        names = {int(number): clean_name(name) for number, name in pairs}
    found = LabelSet([], {names[number]: number for number in sorted(names)})
    for path, source in sources.items():
        image = LabelledImage(image_name(path.name), path, source, in_shares=True)
        try:
            with reading(source):
                lines = read_lines(source) if source.is_file() else []
                image.labels = list(_labels(lines, names, poses="kpt_shape" in document))
            found.images.append(image)
        except InputError as error:
            message = str(error).removeprefix(f"{source}: ")
            found.problems.append(Problem("unreadable labels", str(source), message))
    return found


def _labels(lines: list[str], names: dict[int, str], poses: bool) -> Iterator[Label]:
    for line in (line for line in lines if not line.startswith("#")):
        words = line.split()[:5] if poses else line.split()
        number, *shares = numbers(words, max(5, len(words)), "a line")
        if number not in names:
            raise ValueError(f"there is no class number {number:g} among the {len(names)} names")
        shares = shares[: len(shares) // 2 * 2]  # without a confidence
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
