"""Our own camera file: a calibration or a model's numbers, and how the camera is mounted."""

import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import yaml

from ...errors import InputError
from ...io.documents import check_version, mapping, path_in, reading, text
from ...io.values import flag, number, numbers, read_latitude
from ..camera import Camera, Equirectangular, Mount, PanoramaPart
from ..lenses import KannalaBrandt, Lens, Scaramuzza, Unified
from .tools import (
    Document,
    camera_names,
    radial_tangential,
    read_calibration,
    read_document,
    read_size,
)

FORMAT_VERSION = 1

_MODELS: dict[str, type[Camera]] = {
    "equirectangular": Equirectangular,
    "panorama_part": PanoramaPart,
    "unified": Unified,
    "kannala_brandt": KannalaBrandt,
    "scaramuzza": Scaramuzza,
}
_LENS_KEYS = ("focal", "centre", "skew", "view")
_MODEL_KEYS = {
    "equirectangular": ("latitude",),
    "panorama_part": ("longitude", "latitude"),
    "fisheye": ("centre", "radius", "fov"),
    "pinhole": ("fov",),
    "unified": (*_LENS_KEYS, "xi", "distortion"),
    "kannala_brandt": (*_LENS_KEYS, "distortion"),
    "scaramuzza": (*_LENS_KEYS, "polynomial"),
}
_COMMON_KEYS = ("version", "size", "mount")
_PANORAMA_WIDTH = 2048  # of a panorama without a size, until an image gives it one
_HIGHEST_MOUNT = 50  # metres


def load_camera(path: Path | str, name: str = "") -> Camera:
    """From a camera file, or a calibration by OpenCV, Kalibr, CamOdoCal, VINS or OCamCalib.

    `name` picks one camera of a calibration that has several. The default is the first.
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
    if document.keys() & {"calibration", "model", "mount"}:
        return parse_camera(document, folder)
    return read_calibration(document, folder, name)


def save_camera(camera: Camera, path: Path | str) -> None:
    """Write a camera file that needs no other file."""
    content = yaml.safe_dump(describe_camera(camera), sort_keys=False, default_flow_style=None)
    Path(path).write_text(content)


def describe_camera(camera: Camera) -> Document:
    """The camera in plain values, which `parse_camera` reads."""
    model = next(name for name, kind in _MODELS.items() if isinstance(camera, kind))
    document: Document = {"version": FORMAT_VERSION, "model": model}
    if camera.width:
        document["size"] = [camera.width, camera.height]
    for key in _MODEL_KEYS[model]:
        value = getattr(camera, key)
        document[key] = list(map(float, value)) if isinstance(value, tuple) else float(value)
    if camera.mount != Mount():
        document["mount"] = {k: v for k, v in asdict(camera.mount).items() if v is not None}
    return document


def parse_camera(document: Document, folder: Path = Path()) -> Camera:
    check_version(document, FORMAT_VERSION)
    size = read_size(document["size"]) if "size" in document else None
    if "calibration" in document:
        mapping(
            document, "a file with `calibration`", (*_COMMON_KEYS, "calibration", "name", "view")
        )
        camera: Camera = _calibrated(document, folder, size)
    else:
        if (model := text(document, "model").lower()) not in _MODEL_KEYS:
            found = (
                f"the model {model} is unknown" if model else "it has no `calibration` or `model`"
            )
            raise ValueError(f"{found}; the models are {', '.join(_MODEL_KEYS)}")
        mapping(document, f"a {model} camera", (*_COMMON_KEYS, "model", *_MODEL_KEYS[model]))
        camera = _modelled(model, document, size)
    if "view" in document and isinstance(camera, Lens):
        camera = replace(camera, view=numbers(document["view"], 2, "`view`"))
    return replace(
        camera, mount=read_mount(document.get("mount"), needs_pitch=isinstance(camera, Lens))
    )


def calibration_path(document: Document, key: str, folder: Path) -> Path:
    if (path := path_in(folder, text(document, key))) is None or not path.is_file():
        raise ValueError(f"there is no calibration at {path or f'`{key}`'}")
    return path


def _calibrated(document: Document, folder: Path, size: tuple[int, int] | None) -> Lens:
    path, name = calibration_path(document, "calibration", folder), text(document, "name")
    with reading(path):
        calibration = read_document(path)
        if not name and len(names := camera_names(calibration)) > 1:
            raise ValueError(f"it has {', '.join(names)}; pick one by `name` in the camera file")
        lens = read_calibration(calibration, path.parent, name)
    if size is None:
        if not lens.width:
            raise ValueError(f"{path.name} does not give the calibrated image's size: add `size`")
        return lens
    if lens.width:
        return lens.for_image(*size, "`size`")
    return replace(lens, width=size[0], height=size[1])


def _modelled(model: str, document: Document, size: tuple[int, int] | None) -> Camera:
    def pair(key: str, default: Any = None) -> tuple[float, ...]:
        return numbers(document.get(key, default), 2, f"`{key}`")

    def one(key: str, low: float, high: float) -> float:
        if not low < (value := number(document.get(key), f"`{key}`")) < high:
            raise ValueError(f"`{key}` should be between {low} and {high}, not {value:g}")
        return value

    if model == "equirectangular":
        south, north = read_latitude(document)
        rows = math.ceil(_PANORAMA_WIDTH * (north - south) / 360)
        return Equirectangular(*(size or (_PANORAMA_WIDTH, rows)), (south, north))
    if model == "panorama_part":
        (west, east), (south, north) = pair("longitude"), read_latitude(document)
        if not 0 < east - west <= 360:
            raise ValueError(f"`longitude` should rise by at most 360, not from {west} to {east}")
        columns, rows = (math.ceil(_PANORAMA_WIDTH * d / 360) for d in (east - west, north - south))
        return PanoramaPart(*(size or (columns, rows)), (south, north), (west, east))
    width, height = size or (0, 0)
    middle = (width / 2, height / 2) if size else None
    if model == "pinhole":
        if size is None:
            raise ValueError("a pinhole camera needs `size`")
        focal = width / 2 / math.tan(math.radians(one("fov", 0, 180)) / 2)
        return Unified(width, height, focal=(focal, focal), centre=pair("centre", middle), xi=0.0)
    common: dict[str, Any] = {"width": width, "height": height, "centre": pair("centre", middle)}
    if model == "fisheye":
        half = one("fov", 10, 360) / 2
        focal = one("radius", 0, math.inf) / math.radians(half)
        return KannalaBrandt(**common, focal=(focal, focal), view=(0.0, half))
    common |= {"focal": pair("focal"), "skew": pair("skew", [0, 0])}
    distortion = document.get("distortion", [0] * 4)
    if model == "unified":
        coefficients = radial_tangential(distortion, "`distortion`")
        return Unified(**common, xi=one("xi", -1, math.inf), distortion=coefficients)
    if model == "kannala_brandt":
        return KannalaBrandt(**common, distortion=numbers(distortion, 4, "`distortion`"))
    terms = document["polynomial"]
    return Scaramuzza(**common, polynomial=numbers(terms, len(terms), "`polynomial`"))


def read_mount(value: Any, needs_pitch: bool) -> Mount:
    mount = mapping(value, "`mount`", ("height", "pitch", "roll", "yaw", "mirrored"))
    if mount and needs_pitch and "pitch" not in mount:
        raise ValueError("`mount` needs `pitch`: -90 looks down, 0 at the horizon, and 90 up")
    height = number(mount["height"], "`height`, in metres,") if "height" in mount else None
    if height is not None and not 0 < height <= _HIGHEST_MOUNT:
        raise ValueError(f"`height` should be 0 to {_HIGHEST_MOUNT} metres, not {height:g}")
    pitch, roll, yaw = (number(mount.get(key, 0), f"`{key}`") for key in ("pitch", "roll", "yaw"))
    return Mount(height, pitch, roll, yaw, flag(mount.get("mirrored"), "`mirrored`"))
