"""Readers for the files of calibration tools, one module for each tool.

Each has `recognises(document)` and `read(document)`, which gives a `Lens`. The tools put pixel
centres on integers and we do not, so the readers add 0.5.
"""

import logging
import re
from pathlib import Path

from ....io.documents import mapping, path_in, reading, text
from ...lenses import Lens
from ..documents import Document, read_document
from . import basalt, camodocal, kalibr, ocamcalib, opencv, pyocamcalib, woodscape

logger = logging.getLogger(__name__)

_READERS = (ocamcalib, pyocamcalib, woodscape, basalt, camodocal, opencv, kalibr)


def is_calibration(document: Document) -> bool:
    """Whether a tool wrote the document, for one camera."""
    return any(reader.recognises(document) for reader in _READERS)


def camera_names(document: Document) -> list[str]:
    """`cam0`, `cam1` and so on, in a file of Kalibr, Basalt or VINS. Other files have none."""
    keys = basalt.as_camchain(document)
    matches = (re.fullmatch(r"(cam\d+)(_calib)?", key) for key in keys)
    return [match[1] for match in matches if match]


def read_calibration(document: Document, folder: Path, name: str = "") -> Lens:
    """Read one camera of any tool's calibration.

    Args:
        document: the file's content, from `read_document`.
        folder: where the file lies. A VINS config names other files relative to it.
        name: one of `camera_names`. The default is the first.
    """
    document, names = basalt.as_camchain(document), camera_names(document)
    if name and name not in names:
        raise ValueError(f"it has no camera {name}; it has {', '.join(names) or 'only one'}")
    if not names:
        return _read_one(document)
    if not name and len(names) > 1:
        logger.warning(
            f"The calibration has {', '.join(names)}, and {names[0]} is used. "
            "`name` in a camera file picks another."
        )
    name = name or names[0]
    if name in document:
        camera = mapping(document[name], name)
        return (basalt if basalt.recognises(camera) else kalibr).read(camera)
    path = calibration_path(document, f"{name}_calib", folder)
    with reading(path):
        return _read_one(read_document(path))


def calibration_path(document: Document, key: str, folder: Path) -> Path:
    """The existing file that `document[key]` names, relative to `folder`."""
    path = path_in(folder, text(document, key))
    if path is None or not path.is_file():
        raise ValueError(f"there is no calibration at {path or f'`{key}`'}")
    return path


def _read_one(document: Document) -> Lens:
    for reader in _READERS:
        if reader.recognises(document):
            return reader.read(document)
    raise ValueError(
        "it is no calibration of OpenCV, ROS, Kalibr, Basalt, CamOdoCal, VINS, OCamCalib, "
        "py-OCamCalib or WoodScape, and no camera file, which has `calibration` or `model`"
    )
