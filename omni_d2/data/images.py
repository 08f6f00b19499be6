"""Reading and writing image files."""

from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError
from ..labels.images import image_size


def read_image(path: Path | str, flags: int = cv2.IMREAD_COLOR) -> np.ndarray:
    """8-bit BGR, turned as its EXIF orientation says, unless OpenCV's `flags` say otherwise."""
    try:
        image_size(Path(path))  # refuses a huge image before decoding it
        image = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    except OSError as error:
        raise InputError(f"Cannot read the image {path}: {error.strerror or error}") from error
    if image is None:
        raise InputError(f"Cannot read the image {path}: it is damaged, or of an unknown format")
    return image


def write_image(path: Path | str, image: np.ndarray) -> None:
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())
