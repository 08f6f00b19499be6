"""Cameras that a camera file gives by a `model` and its numbers."""

import math
from typing import Any

from ...io.values import number, numbers, read_latitude
from ..camera import Camera
from ..lenses import (
    DoubleSphere,
    ExtendedUnified,
    KannalaBrandt,
    Lens,
    RadialPolynomial,
    Rational,
    Scaramuzza,
    Unified,
)
from ..panoramas import Cylinder, Equirectangular, PanoramaPart
from .documents import Document, all_numbers, named_numbers
from .intrinsics import radial_tangential, rational
from .sizes import UNKNOWN_SIZE, Size

# The models that are written. Their keys are the attributes of these classes.
MODEL_NAMES: dict[type[Camera], str] = {
    Equirectangular: "equirectangular",
    Cylinder: "cylinder",
    PanoramaPart: "panorama_part",
    Unified: "unified",
    KannalaBrandt: "kannala_brandt",
    Scaramuzza: "scaramuzza",
    DoubleSphere: "double_sphere",
    ExtendedUnified: "extended_unified",
    Rational: "rational",
    RadialPolynomial: "radial_polynomial",
}
_LENS_KEYS = ("focal", "centre", "skew", "view")
MODEL_KEYS = {
    "equirectangular": ("latitude",),
    "panorama_part": ("longitude", "latitude"),
    "cylinder": ("longitude", "latitude"),
    "fisheye": ("centre", "radius", "fov"),
    "pinhole": ("fov",),
    "unified": (*_LENS_KEYS, "xi", "distortion"),
    "kannala_brandt": (*_LENS_KEYS, "distortion"),
    "scaramuzza": (*_LENS_KEYS, "polynomial"),
    "double_sphere": (*_LENS_KEYS, "xi", "alpha"),
    "extended_unified": (*_LENS_KEYS, "alpha", "beta"),
    "rational": (*_LENS_KEYS, "distortion"),
    "radial_polynomial": (*_LENS_KEYS, "polynomial"),
}
_PANORAMA_WIDTH = 2048  # of a panorama without a size, until an image gives it one


def build_model(model: str, document: Document, size: Size | None) -> Camera:
    """Build a camera from its numbers, without its `view` and `mount`.

    Args:
        model: a key of `MODEL_KEYS`.
        document: the camera file's content.
        size: the image's (width, height), if the file gives it.
    """
    if model in ("equirectangular", "panorama_part", "cylinder"):
        return _panorama(model, document, size)
    width, height = size or UNKNOWN_SIZE
    if size is None and (model == "pinhole" or "centre" not in document):
        raise ValueError(f"a {model} camera needs `size`")
    middle = (width / 2, height / 2) if size else None
    centre = numbers(document.get("centre", middle), 2, "`centre`")
    arguments: dict[str, Any] = {"width": width, "height": height, "centre": centre}
    if model == "pinhole":
        focal = width / 2 / math.tan(math.radians(_between(document, "fov", 1e-3, 180)) / 2)
        return Unified(**arguments, focal=(focal, focal), xi=0.0)
    if model == "fisheye":
        half = _between(document, "fov", 10, 360) / 2
        focal = _between(document, "radius", 0, math.inf) / math.radians(half)
        return KannalaBrandt(**arguments, focal=(focal, focal), view=(0.0, half))
    arguments["focal"] = numbers(document.get("focal"), 2, "`focal`")
    arguments["skew"] = numbers(document.get("skew", [0, 0]), 2, "`skew`")
    return _lens(model, document, arguments)


def _between(document: Document, key: str, low: float, high: float) -> float:
    value = number(document.get(key), f"`{key}`")
    if not low < value < high:
        raise ValueError(f"`{key}` should be between {low} and {high}, not {value:g}")
    return value


def _panorama(model: str, document: Document, size: Size | None) -> Camera:
    south, north = read_latitude(document)
    rows = math.ceil(_PANORAMA_WIDTH * (north - south) / 360)
    if model == "equirectangular":
        return Equirectangular(*(size or (_PANORAMA_WIDTH, rows)), (south, north))
    west, east = numbers(document.get("longitude"), 2, "`longitude`")
    if not 0 < east - west <= 360:
        raise ValueError(f"`longitude` should rise by at most 360, not from {west} to {east}")
    columns = math.ceil(_PANORAMA_WIDTH * (east - west) / 360)
    kind = Cylinder if model == "cylinder" else PanoramaPart
    return kind(*(size or (columns, rows)), (south, north), (west, east))


def _lens(model: str, document: Document, arguments: dict[str, Any]) -> Lens:
    distortion, what = document.get("distortion", [0] * 4), "`distortion`"
    if model == "unified":
        (xi,) = named_numbers(document, "xi")
        return Unified(**arguments, xi=xi, distortion=radial_tangential(distortion, what))
    if model == "rational":
        return Rational(**arguments, distortion=rational(distortion, what))
    if model == "kannala_brandt":
        return KannalaBrandt(**arguments, distortion=numbers(distortion, 4, what))
    if model == "double_sphere":
        xi, alpha = named_numbers(document, "xi alpha")
        return DoubleSphere(**arguments, xi=xi, alpha=alpha)
    if model == "extended_unified":
        alpha, beta = named_numbers(document, "alpha beta")
        return ExtendedUnified(**arguments, alpha=alpha, beta=beta)
    kind = Scaramuzza if model == "scaramuzza" else RadialPolynomial
    return kind(**arguments, polynomial=all_numbers(document["polynomial"], "`polynomial`"))
