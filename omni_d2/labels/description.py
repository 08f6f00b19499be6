"""The description file: splits, classes and camera, where a folder does not give them."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.documents import check_version, mapping, parse_yaml, path_in, reading, text
from ..io.listing import IMAGE_SUFFIXES, files_under
from ..io.values import clean_name, read_latitude
from .angles import Angles
from .formats import ultralytics
from .formats.yolo_columns import stated_layout
from .locating import LABEL_FOLDERS

FORMAT_VERSION = 1
FILE_NAMES = ("dataset.yaml", "dataset.yml")
CAMERA_FILE_NAMES = ("camera.yaml", "camera.yml")
_KEYS: tuple[str, ...] = ("version", "root", "classes", "ignore", "camera", "splits")
_KEYS += ("columns", "angles", "boxes", "crowds", "labelled_by")  # how labels are meant
_ROOT_VARIABLE = "$DETECTRON2_DATASETS"


@dataclass(frozen=True)
class SplitDescription:
    """Where one split's labels and images are. Unset fields are found from the folder."""

    labels: Path | None = None  # a label file for many images, a data.yaml, or a folder
    images: Path | None = None
    names: Path | None = None  # a text file with one image name a line
    include: tuple[str, ...] = ()  # shell patterns on image names
    exclude: tuple[str, ...] = ()
    part: str | None = None  # the split's key in a data.yaml


@dataclass(frozen=True)
class Description:
    """A data set, before any label is read. Its paths are ready to open."""

    root: Path
    classes: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    latitude: tuple[float, float] | None = None
    splits: dict[str, SplitDescription] = field(default_factory=dict)
    camera_file: Path | None = None  # without one, the images are panoramas of `latitude`
    columns: tuple[str, ...] = ()  # what the numbers of a YOLO line mean
    angles: Angles = field(default_factory=Angles)
    radial_boxes: bool = False  # upright boxes stand for ones that are turned along the radius
    crowds_are_objects: bool = False
    labelled_by: str = ""  # the model that made the labels, if one did

    @property
    def states_camera(self) -> bool:
        """Whether the images' camera is given, so that their shape tells nothing."""
        return bool(self.camera_file or self.latitude)


def datasets_root() -> Path:
    """The folder that detectron2 looks for data sets in."""
    return Path(os.environ.get("DETECTRON2_DATASETS", "datasets")).expanduser()


def read_description(path: Path) -> Description:
    """Describe the data set at `path`, without reading its labels.

    Args:
        path: its folder, its description file, a data.yaml, or a label file for many images.
    """
    if not path.exists():
        raise InputError(f"There is no data set at {path}")
    if path.is_dir():
        files = [path / name for name in FILE_NAMES if (path / name).exists()]
        if files:
            return read_description(files[0])
        return Description(path, camera_file=camera_file_in(path))
    if path.suffix.lower() in (".json", ".xml"):
        root = _root_of_labels(path.parent)
        camera_file = camera_file_in(path.parent) or camera_file_in(root)
        return Description(root, splits={"all": SplitDescription(path)}, camera_file=camera_file)
    with reading(path):
        document = parse_yaml(path.read_bytes())
        if not ultralytics.is_data_yaml(document):
            return _parse(document, path.parent)
    return Description(path.parent, splits=splits_of(path), camera_file=camera_file_in(path.parent))


def _root_of_labels(folder: Path) -> Path:
    """Label files in `annotations/` or the like have their images beside that folder."""
    usual = [each for each in (folder, folder.parent) if each.name.lower() in LABEL_FOLDERS]
    if not usual:
        return folder
    is_apart = folder.name.lower() == "annotations" or not any(files_under(folder, IMAGE_SUFFIXES))
    return usual[0].parent if is_apart else folder


def splits_of(data_yaml: Path) -> dict[str, SplitDescription]:
    """The splits that the file `data_yaml` gives images for."""
    return {key: SplitDescription(data_yaml, part=key) for key in ultralytics.split_keys(data_yaml)}


def _parse(document: Any, folder: Path) -> Description:
    if document is None:
        raise ValueError("it is empty")
    document = mapping(document, "the description", _KEYS)
    check_version(document, FORMAT_VERSION)
    root = text(document, "root").replace(_ROOT_VARIABLE, str(datasets_root().resolve()))
    root_path = path_in(folder, root) or folder
    classes, ignore = _names(document, "classes"), _names(document, "ignore")
    twice = {name for name in classes if (classes + ignore).count(name) > 1}
    if twice:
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
    columns = _words(document, "columns")
    if columns:
        stated_layout(columns)  # refuses those that make no sense
    return Description(
        root_path,
        classes,
        ignore,
        latitude,
        described,
        camera_file,
        columns,
        Angles(frozenset(_words(document, "angles"))),
        radial_boxes=_is_second(document, "boxes", "upright", "radial"),
        crowds_are_objects=_is_second(document, "crowds", "ignored", "objects"),
        labelled_by=text(document, "labelled_by"),
    )


def _words(document: dict[str, Any], key: str) -> tuple[str, ...]:
    words = " ".join(_names(document, key)).lower()
    return tuple(words.replace("counterclockwise", "anticlockwise").split())


def _is_second(document: dict[str, Any], key: str, default: str, other: str) -> bool:
    choice = text(document, key).strip().lower() or default
    if choice not in (default, other):
        raise ValueError(f"`{key}` should be {default} or {other}, not {choice}")
    return choice == other


def camera_file_in(folder: Path) -> Path | None:
    """The camera.yaml right in `folder`, if it has one."""
    return next(filter(Path.exists, (folder / name for name in CAMERA_FILE_NAMES)), None)


def _latitude(camera: dict[str, Any]) -> tuple[float, float] | None:
    model = text(camera, "model") or "equirectangular"
    if model.lower() != "equirectangular":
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
