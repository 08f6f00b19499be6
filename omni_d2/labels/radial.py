"""Boxes that are saved upright, and stand for boxes turned along a fisheye's radius."""

import functools
import math
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError
from .records import LabelledImage
from .shapes import centred, with_rotated_box


def turn_along_radius(images: Iterable[LabelledImage], camera_file: Path | None) -> None:
    """Turn each plain box about its centre, until its height points away from the lens's centre.

    Args:
        images: whose labels are in pixels. They are changed in place.
        camera_file: gives that centre. Without one, it is the middle of the image.
    """
    centre_of = functools.cache(functools.partial(_lens_centre, camera_file))
    for image in images:
        if not image.usable or not image.size:
            continue
        centre_x, centre_y = centre_of(image.size)
        for index, label in enumerate(image.labels):
            if label.box and not (label.rotated_box or label.polygon):
                x, y, width, height = centred(label.box)
                degrees = math.degrees(math.atan2(x - centre_x, centre_y - y))
                image.labels[index] = with_rotated_box(label, (x, y, width, height, degrees))


def _lens_centre(camera_file: Path | None, size: tuple[int, int]) -> tuple[float, ...]:
    middle = size[0] / 2, size[1] / 2
    if not camera_file:
        return middle
    from ..geometry import Lens, load_camera  # torch loads only where it is needed

    camera = load_camera(camera_file)
    if not isinstance(camera, Lens):
        raise InputError(f"`boxes: radial` needs a fisheye or mirror, and {camera_file} is neither")
    try:
        return camera.for_image(*size).centre
    except InputError:  # whoever places this image's labels reports that
        return middle
