"""The description file: splits, classes and camera, where a folder does not give them."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.documents import check_version, mapping, parse_yaml, path_in, reading, text
from ..io.values import clean_name, read_latitude
from .formats import yolo

FORMAT_VERSION = 1
FILE_NAMES = ("dataset.yaml", "dataset.yml")
CAMERA_FILE_NAMES = ("camera.yaml", "camera.yml")
_ROOT_VARIABLE = "$DETECTRON2_DATASETS"


@dataclass(frozen=True)
class SplitDescription:
    """Unset fields are found from the folder."""

    labels: Path | None = None  # a COCO, CVAT or data.yaml file, or a folder of label files
    images: Path | None = None
    names: Path | None = None  # a text file with one image name a line
    include: tuple[str, ...] = ()  # shell patterns on image names
    exclude: tuple[str, ...] = ()
    part: str | None = None  # of a file that holds several splits


@dataclass(frozen=True)
class Description:
    root: Path
    classes: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    latitude: tuple[float, float] | None = None
    splits: dict[str, SplitDescription] = field(default_factory=dict)
    camera_file: Path | None = None  # without one, the images are panoramas of `latitude`

    @property
    def states_camera(self) -> bool:
        return bool(self.camera_file or self.latitude)


def datasets_root() -> Path:
    return Path(os.environ.get("DETECTRON2_DATASETS", "datasets")).expanduser()


def read_description(path: Path) -> Description:
    """From a description file, a data set's folder, or a COCO, CVAT or data.yaml file."""
    if not path.exists():
        raise InputError(f"There is no data set at {path}")
    if path.is_dir():
        files = [file for name in FILE_NAMES if (file := path / name).exists()]
        if files:
            return read_description(files[0])
        return Description(path, camera_file=camera_file_in(path))
    if path.suffix.lower() in (".json", ".xml"):
        root = path.parent.parent if path.parent.name.lower() == "annotations" else path.parent
        splits = {"all": SplitDescription(labels=path)}
        return Description(root, splits=splits, camera_file=camera_file_in(root))
    with reading(path):
        if not yolo.is_data_yaml(document := parse_yaml(path.read_bytes())):
            return _parse(document, path.parent)
    splits = {key: SplitDescription(path, part=key) for key in yolo.split_keys(path)}
    return Description(path.parent, splits=splits, camera_file=camera_file_in(path.parent))


def _parse(document: Any, folder: Path) -> Description:
    if document is None:
        raise ValueError("it is empty")
    keys = ("version", "root", "classes", "ignore", "camera", "splits")
    document = mapping(document, "the description", keys)
    check_version(document, FORMAT_VERSION)
    root = text(document, "root").replace(_ROOT_VARIABLE, str(datasets_root().resolve()))
    root_path = path_in(folder, root) or folder
    classes, ignore = _names(document, "classes"), _names(document, "ignore")
    if twice := {name for name in classes if (classes + ignore).count(name) > 1}:
        raise ValueError(f"`classes` and `ignore` name {', '.join(sorted(twice))} more than once")
    splits = mapping(document.get("splits"), "`splits`")
    camera, latitude = document.get("camera"), None
    if not camera:
        camera_file = camera_file_in(root_path)
    elif isinstance(camera, str):
        camera_file = path_in(root_path, camera)
    else:
        camera_file, latitude = None, _latitude(mapping(camera, "`camera`", ("model", "latitude")))
    described = {name: _split(split, name, root_path) for name, split in splits.items()}
    return Description(root_path, classes, ignore, latitude, described, camera_file)


def camera_file_in(folder: Path) -> Path | None:
    return next((file for name in CAMERA_FILE_NAMES if (file := folder / name).exists()), None)


def _latitude(camera: dict[str, Any]) -> tuple[float, float] | None:
    if (model := text(camera, "model") or "equirectangular").lower() != "equirectangular":
        raise ValueError(f"only equirectangular goes here; for {model}, write `camera: FILE`")
    return read_latitude(camera) if "latitude" in camera else None


def _split(split: Any, name: str, root: Path) -> SplitDescription:
    split = mapping(split, f"split `{name}`", ("labels", "images", "names", "include", "exclude"))
    labels, images, names = (
        path_in(root, text(split, key)) for key in ("labels", "images", "names")
    )
    return SplitDescription(
        labels, images, names, _names(split, "include"), _names(split, "exclude")
    )


def _names(document: dict[str, Any], key: str) -> tuple[str, ...]:
    value = document.get(key) or []
    names = value.split(",") if isinstance(value, str) else value
    if not isinstance(names, list):
        raise ValueError(f"`{key}` should be a list of names")
    return tuple(map(clean_name, names))
