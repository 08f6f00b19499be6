"""Our own camera file: a calibration or a model's numbers, and how the camera is mounted."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import yaml

from ...errors import InputError
from ...io.documents import check_version, mapping, reading, text
from ...io.values import flag, number, numbers
from ..camera import Camera, Mount
from ..lenses import Lens
from .documents import Document, read_document
from .models import MODEL_KEYS, MODEL_NAMES, build_model
from .poses import HIGHEST_MOUNT
from .sizes import Size, read_size
from .tools import calibration_path, camera_names, is_calibration, read_calibration

FORMAT_VERSION = 1

_COMMON_KEYS = ("version", "size", "mount", "guessed")


def load_camera(path: Path | str, name: str = "") -> Camera:
    """Read a camera file, or the file of a calibration tool. docs/cameras.md lists both.

    Args:
        path: the file.
        name: which camera of a calibration with several, such as `cam1`. The default is the first.

    Returns:
        The camera at its calibrated size. `for_image` gives that of an image.

    Raises:
        InputError: if the file is missing, malformed or ambiguous.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no camera file at {path}")
    with reading(path):
        document = read_document(path)
        if document.keys() & {"cameras", "camchain"}:
            raise ValueError("it describes a rig. Stitch its images by `omni-d2 reproject --from`.")
        return read_camera(document, path.parent, name)


def read_camera(document: Document, folder: Path, name: str = "") -> Camera:
    """`load_camera`, for the content of a file that lies in `folder`. It raises `ValueError`."""
    ours = bool(document.keys() & {"calibration", "mount"})
    if ours or ("model" in document and not is_calibration(document)):
        if name and "calibration" not in document:
            raise ValueError(f"it has no camera {name}; it has only one")
        return parse_camera(document | {"name": name} if name else document, folder)
    return read_calibration(document, folder, name)


def save_camera(camera: Camera, path: Path | str) -> None:
    """Write `camera` to `path`, as a camera file that needs no other file."""
    content = yaml.safe_dump(describe_camera(camera), sort_keys=False, default_flow_style=None)
    Path(path).write_text(content)


def describe_camera(camera: Camera) -> Document:
    """The content of a camera file for `camera`, in plain values that `parse_camera` reads."""
    model = next(name for kind, name in MODEL_NAMES.items() if isinstance(camera, kind))
    document: Document = {"version": FORMAT_VERSION, "model": model}
    if camera.width:
        document["size"] = [camera.width, camera.height]
    for key in MODEL_KEYS[model]:
        value = getattr(camera, key)
        document[key] = list(map(float, value)) if isinstance(value, tuple) else float(value)
    if camera.mount != Mount():
        document["mount"] = {k: v for k, v in asdict(camera.mount).items() if v is not None}
    if camera.guessed:
        document["guessed"] = True
    return document


def parse_camera(document: Document, folder: Path = Path()) -> Camera:
    """Build the camera that a camera file describes.

    Args:
        document: the file's content, with numbers as numbers or as text.
        folder: what the path in `calibration` is relative to.

    Raises:
        ValueError: if a key is unknown or missing, or its value is wrong.
    """
    check_version(document, FORMAT_VERSION)
    size = read_size(document["size"]) if "size" in document else None
    if "calibration" in document:
        camera: Camera = _calibrated(document, folder, size)
    else:
        camera = _modelled(document, size)
    if "view" in document and isinstance(camera, Lens):
        camera = replace(camera, view=numbers(document["view"], 2, "`view`"))
    camera = replace(camera, guessed=flag(document.get("guessed"), "`guessed`"))
    if not document.get("mount"):
        return camera
    mount = read_mount(document["mount"], needs_pitch=isinstance(camera, Lens))
    return replace(camera, mount=mount)


def _calibrated(document: Document, folder: Path, size: Size | None) -> Lens:
    mapping(document, "a file with `calibration`", (*_COMMON_KEYS, "calibration", "name", "view"))
    path, name = calibration_path(document, "calibration", folder), text(document, "name")
    with reading(path):
        calibration = read_document(path)
        names = camera_names(calibration)
        if not name and len(names) > 1:
            raise ValueError(f"it has {', '.join(names)}; pick one by `name` in the camera file")
        lens = read_calibration(calibration, path.parent, name)
    if size is None:
        if not lens.width:
            raise ValueError(f"{path.name} does not give the calibrated image's size: add `size`")
        return lens
    if lens.width:
        return lens.for_image(*size, "`size`")
    return replace(lens, width=size[0], height=size[1])


def _modelled(document: Document, size: Size | None) -> Camera:
    model = text(document, "model").lower()
    if model not in MODEL_KEYS:
        found = f"the model {model} is unknown" if model else "it has no `calibration` or `model`"
        raise ValueError(f"{found}; the models are {', '.join(MODEL_KEYS)}")
    mapping(document, f"a {model} camera", (*_COMMON_KEYS, "model", *MODEL_KEYS[model]))
    return build_model(model, document, size)


def read_mount(value: Any, needs_pitch: bool) -> Mount:
    """Read the `mount` of a camera file or rig file.

    Args:
        value: its keys, with `height` in metres and angles in degrees. Nothing is a level mount.
        needs_pitch: whether to refuse a mount that leaves `pitch` out, as for any lens.
    """
    mount = mapping(value, "`mount`", ("height", "pitch", "roll", "yaw", "mirrored"))
    if mount and needs_pitch and "pitch" not in mount:
        raise ValueError("`mount` needs `pitch`: -90 looks down, 0 at the horizon, and 90 up")
    height = number(mount["height"], "`height`, in metres,") if "height" in mount else None
    if height is not None and not 0 < height <= HIGHEST_MOUNT:
        raise ValueError(f"`height` should be 0 to {HIGHEST_MOUNT} metres, not {height:g}")
    pitch, roll, yaw = (number(mount.get(key, 0), f"`{key}`") for key in ("pitch", "roll", "yaw"))
    return Mount(height, pitch, roll, yaw, flag(mount.get("mirrored"), "`mirrored`"))
