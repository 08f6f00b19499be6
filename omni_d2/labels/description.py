"""The description file: splits, classes and camera, where a folder does not give them."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from ..errors import InputError
from .records import clean_name, numbers

FORMAT_VERSION = 1
FILE_NAMES = ("dataset.yaml", "dataset.yml")
FULL_SPHERE = (-90.0, 90.0)
_ROOT_VARIABLE = "$DETECTRON2_DATASETS"


@dataclass(frozen=True)
class SplitDescription:
    """Unset fields are found from the folder."""

    labels: Path | None = None  # a COCO file, or a folder with one label file per image
    images: Path | None = None
    names: Path | None = None  # a text file with one image name a line
    include: tuple[str, ...] = ()  # shell patterns on image names
    exclude: tuple[str, ...] = ()


@dataclass(frozen=True)
class Description:
    root: Path
    classes: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    latitude: tuple[float, float] = FULL_SPHERE
    splits: dict[str, SplitDescription] = field(default_factory=dict)


def datasets_root() -> Path:
    return Path(os.environ.get("DETECTRON2_DATASETS", "datasets")).expanduser()


def read_description(path: Path) -> Description:
    """From a description file, a data set's folder, or one COCO file."""
    if not path.exists():
        raise InputError(f"There is no data set at {path}")
    if path.is_dir():
        files = [file for name in FILE_NAMES if (file := path / name).exists()]
        return read_description(files[0]) if files else Description(path)
    if path.suffix.lower() == ".json":
        root = path.parent.parent if path.parent.name.lower() == "annotations" else path.parent
        return Description(root, splits={"all": SplitDescription(labels=path)})
    try:
        return _parse(yaml.load(path.read_bytes(), _TextLoader), path.parent)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error


class _TextLoader(yaml.BaseLoader):
    """Keeps every value as text, so that classes named `no` or `007` survive."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            keys = [key.value for key, _ in node.value]
            raise ValueError(f"`{max(keys, key=keys.count)}` is given twice")
        return mapping


def _parse(document: Any, folder: Path) -> Description:
    if document is None:
        raise ValueError("it is empty")
    keys = ("version", "root", "classes", "ignore", "camera", "splits")
    document = _mapping(document, "the description", keys)
    if (version := _text(document, "version") or "1") not in ("1", "1.0"):
        raise ValueError(f"this release reads format version {FORMAT_VERSION}, not {version}")
    root = _text(document, "root").replace(_ROOT_VARIABLE, str(datasets_root().resolve()))
    root_path = _path(folder, root) or folder
    classes, ignore = _names(document, "classes"), _names(document, "ignore")
    if twice := {name for name in classes if (classes + ignore).count(name) > 1}:
        raise ValueError(f"`classes` and `ignore` name {', '.join(sorted(twice))} more than once")
    splits = _mapping(document.get("splits"), "`splits`")
    return Description(
        root_path,
        classes,
        ignore,
        _latitude(_mapping(document.get("camera"), "`camera`", ("model", "latitude"))),
        {name: _split(split, name, root_path) for name, split in splits.items()},
    )


def _latitude(camera: dict[str, Any]) -> tuple[float, float]:
    if (model := _text(camera, "model") or "equirectangular").lower() != "equirectangular":
        raise ValueError(f"the camera model should be equirectangular, not {model}")
    south, north = sorted(numbers(camera.get("latitude", FULL_SPHERE), 2, "`latitude`"))
    if not -90 <= south < north <= 90:
        raise ValueError(f"`latitude` should be a band within -90 to 90, not {south} to {north}")
    return south, north


def _split(split: Any, name: str, root: Path) -> SplitDescription:
    split = _mapping(split, f"split `{name}`", ("labels", "images", "names", "include", "exclude"))
    labels, images, names = (
        _path(root, _text(split, key)) for key in ("labels", "images", "names")
    )
    return SplitDescription(
        labels, images, names, _names(split, "include"), _names(split, "exclude")
    )


def _mapping(value: Any, what: str, keys: tuple[str, ...] = ()) -> dict[str, Any]:
    if not isinstance(value := value or {}, dict):
        raise ValueError(f"{what} should hold `key: value` lines, such as {', '.join(keys)}")
    if keys and (unknown := value.keys() - set(keys)):
        raise ValueError(f"{what} has no key `{min(unknown)}`; its keys are {', '.join(keys)}")
    return value


def _text(mapping: dict[str, Any], key: str) -> str:
    if not isinstance(value := mapping.get(key, ""), str):
        raise ValueError(f"`{key}` should be a single value")
    return value


def _path(base: Path, text: str) -> Path | None:
    return base / Path(text.replace("\\", "/")).expanduser() if text else None


def _names(mapping: dict[str, Any], key: str) -> tuple[str, ...]:
    value = mapping.get(key) or []
    names = value.split(",") if isinstance(value, str) else value
    if not isinstance(names, list):
        raise ValueError(f"`{key}` should be a list of names")
    return tuple(map(clean_name, names))
