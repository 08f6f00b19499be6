"""Readers for the files of calibration tools. They put pixel centres on integers, and we do not."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from ...io.documents import mapping, parse_yaml, path_in, text
from ...io.values import flag, number, numbers
from ..lenses import KannalaBrandt, Lens, Scaramuzza, Unified

Document = dict[str, Any]
LARGEST_FILE = 16 * 2**20
LARGEST_SIDE = 32_000

_MATRIX_KEYS = ("camera_matrix", "cameraMatrix", "K", "mtx")
_DISTORTION_KEYS = ("distortion_coefficients", "distCoeffs", "dist_coeffs", "D", "dist")
_OCAMCALIB = re.compile(r"(\s*#.*\n)*\s*\d+[ \t]+[-+\d]")


def read_document(path: Path) -> Document:
    """YAML, OpenCV's XML, or OCamCalib's numbers, as nested dicts and lists of text."""
    if path.stat().st_size > LARGEST_FILE:
        raise ValueError(f"it is larger than the {LARGEST_FILE // 2**20} MB of any calibration")
    content = path.read_text(encoding="utf-8-sig", errors="replace").lstrip("\r\n")
    if "\0" in content:
        raise ValueError("it is not UTF-8 text; save it as UTF-8")
    if content.lstrip().startswith("<"):
        document = _from_xml(ElementTree.fromstring(content.strip()))
    elif _OCAMCALIB.match(content):
        document = {"ocamcalib": re.sub("#.*", "", content).split()}
    else:
        document = parse_yaml(re.sub(r"(?m)^%YAML.*", "", content))
    if not document or not isinstance(document, dict):
        raise ValueError("it holds no calibration")
    return document


def _from_xml(element: Element) -> Any:
    if len(element):
        return {child.tag: _from_xml(child) for child in element}
    words = (element.text or "").split()
    return words[0].strip('"') if len(words) == 1 else words


def camera_names(document: Document) -> list[str]:
    """Those of a file with several cameras: a Kalibr camchain, or a VINS config that names them."""
    return [match[1] for key in document if (match := re.fullmatch(r"(cam\d+)(_calib)?", key))]


def read_calibration(document: Document, folder: Path, name: str = "") -> Lens:
    """`name` picks one of several cameras. The default is the first."""
    names = camera_names(document)
    if name and name not in names:
        raise ValueError(f"it has no camera {name}; it has {', '.join(names) or 'only one'}")
    if names:
        if (name := name or names[0]) in document:
            return _kalibr(mapping(document[name], name))
        document = read_document(path_in(folder, text(document, f"{name}_calib")) or folder)
    if "ocamcalib" in document:
        return _ocamcalib(document["ocamcalib"])
    if "model_type" in document:
        return _camodocal(document)
    if document.keys() & set(_MATRIX_KEYS):
        return _opencv(document)
    raise ValueError(
        "it is no calibration of OpenCV, Kalibr, CamOdoCal, VINS or OCamCalib, and no camera file, "
        "which has `calibration` or `model`"
    )


def read_size(values: Any) -> tuple[int, int]:
    width, height = numbers(values, 2, "the image size")
    if not all(side.is_integer() and 0 < side <= LARGEST_SIDE for side in (width, height)):
        raise ValueError(f"the image size should be 1 to {LARGEST_SIDE}, not {width:g}x{height:g}")
    return int(width), int(height)


def _size(document: Document) -> tuple[int, int]:
    if document.keys() & {"image_width", "image_height"}:
        return read_size([document["image_width"], document["image_height"]])
    keys = [key for key in ("resolution", "image_size", "imageSize", "DIM") if key in document]
    return read_size(_entries(document[keys[0]])) if keys else (0, 0)


def _intrinsics(document: Document, values: Sequence[float]) -> dict[str, Any]:
    """From fx, fy, cx, cy."""
    (width, height), (fx, fy, cx, cy) = _size(document), values
    return {"width": width, "height": height, "focal": (fx, fy), "centre": (cx + 0.5, cy + 0.5)}


def radial_tangential(values: Any, what: str) -> tuple[float, ...]:
    """k1, k2, p1, p2 and k3, which may be left out."""
    read = numbers(values, max(4, len(values)), what)
    if any(read[5:]):
        raise ValueError(f"{what} is OpenCV's rational model, which is not supported")
    return (*read, 0.0)[:5]


def _entries(matrix: Any) -> list[Any]:
    """Of an OpenCV matrix, or of a plain or nested list."""
    rows = matrix["data"] if isinstance(matrix, dict) else matrix
    rows = rows[:100] if isinstance(rows, list) else [rows]
    return [entry for row in rows for entry in (row[:100] if isinstance(row, list) else [row])]


def _opencv(document: Document) -> Lens:
    def entries(keys: tuple[str, ...]) -> list[Any]:
        return _entries(document[next((key for key in keys if key in document), keys[0])])

    fx, skew, cx, zero, fy, cy, *last_row = numbers(entries(_MATRIX_KEYS), 9, "the camera matrix")
    if zero or last_row != [0, 0, 1]:
        raise ValueError("the camera matrix should have the rows [fx s cx], [0 fy cy], [0 0 1]")
    common: Document = _intrinsics(document, (fx, fy, cx, cy)) | {"skew": (skew, 0.0)}
    distortion, what = entries(_DISTORTION_KEYS), "the distortion"
    if xi := [key for key in document if key.lower() == "xi"]:
        (value,) = numbers(_entries(document[xi[0]]), 1, "xi")
        return Unified(**common, xi=value, distortion=radial_tangential(distortion, what))
    fisheye = flag(document.get("fisheye_model", len(distortion) == 4), "fisheye_model")
    model = text(document, "distortion_model") or ("fisheye" if fisheye else "plumb_bob")
    if model in ("fisheye", "equidistant"):
        return KannalaBrandt(**common, distortion=numbers(distortion, 4, what))
    if model in ("plumb_bob", "radtan", "rational_polynomial"):
        return Unified(**common, xi=0.0, distortion=radial_tangential(distortion, what))
    raise ValueError(f"the distortion model {model} is unknown")


def _kalibr(camera: Document) -> Lens:
    model, distortion_model = camera["camera_model"], camera["distortion_model"]
    distortion = ["0"] * 4 if distortion_model == "none" else camera["distortion_coeffs"]
    if model == "pinhole" and distortion_model in ("equidistant", "equi"):
        common = _intrinsics(camera, numbers(camera["intrinsics"], 4, "`intrinsics`"))
        return KannalaBrandt(**common, distortion=numbers(distortion, 4, "`distortion_coeffs`"))
    if model in ("omni", "pinhole") and distortion_model in ("radtan", "none"):
        values = numbers(camera["intrinsics"], 5 if model == "omni" else 4, "`intrinsics`")
        return Unified(
            **_intrinsics(camera, values[-4:]),
            xi=values[0] if model == "omni" else 0.0,
            distortion=radial_tangential(distortion, "`distortion_coeffs`"),
        )
    raise ValueError(
        f"the model {text(camera, 'camera_model')} with {text(camera, 'distortion_model')} is "
        "unknown; omni and pinhole with radtan, and pinhole with equidistant, are known"
    )


def _camodocal(document: Document) -> Lens:
    def read(section: str, keys: str) -> tuple[float, ...]:
        values = mapping(document[f"{section}_parameters"], f"`{section}_parameters`")
        return tuple(number(values[key], f"`{key}`") for key in keys.split())

    model = text(document, "model_type").upper()
    if model in ("MEI", "PINHOLE"):
        mei = model == "MEI"
        return Unified(
            **_intrinsics(
                document, read("projection", "gamma1 gamma2 u0 v0" if mei else "fx fy cx cy")
            ),
            xi=read("mirror", "xi")[0] if mei else 0.0,
            distortion=(*read("distortion", "k1 k2 p1 p2"), 0.0),
        )
    if model == "KANNALA_BRANDT":
        common = _intrinsics(document, read("projection", "mu mv u0 v0"))
        return KannalaBrandt(**common, distortion=read("projection", "k2 k3 k4 k5"))
    raise ValueError(f"the model {model} is unknown; MEI, KANNALA_BRANDT and PINHOLE are known")


def _ocamcalib(words: list[str]) -> Lens:
    """The inverse polynomial is only a fit, so the direct one is inverted in its place."""
    direct = int(words[0])
    polynomial = numbers(words[1 : 1 + direct], direct, "the direct polynomial")
    rest = words[2 + direct + int(words[1 + direct]) :]
    row, column, c, d, e, height, width = numbers(rest, 7, "the centre, c, d, e and the size")
    common = _intrinsics({"resolution": [width, height]}, (1.0, c, column, row))
    return Scaramuzza(**common, skew=(e, d), polynomial=polynomial)
