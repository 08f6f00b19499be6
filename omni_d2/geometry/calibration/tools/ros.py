"""What ROS's `camera_info` adds to OpenCV's numbers: a crop, binning and rectification."""

import logging
from dataclasses import replace

from ....io.values import number
from ...lenses import Lens
from ..documents import Document, all_numbers, entries, find_keys

logger = logging.getLogger(__name__)

_RECTIFYING_KEYS = (
    *("rectification_matrix", "R", "projection_matrix", "P"),
    *("new_camera_matrix", "newcameramtx", "optimal_camera_matrix", "new_K"),
)
_IDENTITY = (1, 0, 0, 0, 1, 0, 0, 0, 1)


def cropped_and_binned(lens: Lens, document: Document) -> Lens:
    """The lens of the images that the driver publishes.

    Args:
        lens: for the whole sensor, as the calibration gives it.
        document: the calibration. Its `roi` is cut out first, and then `binning_x` by `binning_y`
            pixels become one. Zeros stand for the whole image, and for no binning.
    """
    roi = document.get("roi")
    if not isinstance(roi, dict) or "x_offset" not in roi:  # OpenCV's is of an undistorted image
        roi = {}
    left, top, width, height = (_count(roi, k) for k in ("x_offset", "y_offset", "width", "height"))
    across, down = (max(1, _count(document, key)) for key in ("binning_x", "binning_y"))
    if not (left or top or width or height) and across == down == 1:
        return lens
    if not lens.width:
        raise ValueError("`roi` and binning need the sensor's whole `width` and `height`")
    width, height = width or lens.width, height or lens.height
    columns, rows = width // across, height // down
    if left + width > lens.width or top + height > lens.height or not (columns and rows):
        raise ValueError(f"`roi` and binning do not fit the sensor's {lens.width}x{lens.height}")
    centre = (lens.centre[0] - left, lens.centre[1] - top)
    cropped = replace(lens, width=columns * across, height=rows * down, centre=centre)
    return cropped.resized(columns, rows)


def _count(document: Document, key: str) -> int:
    value = number(document.get(key, 0), f"`{key}`")
    if value < 0 or not value.is_integer():
        raise ValueError(f"`{key}` should be a whole number of pixels, not {value:g}")
    return int(value)


def report_rectification(document: Document, camera_matrix: tuple[float, ...]) -> None:
    """Log the keys by which a rectified image differs from `camera_matrix`, given row by row."""
    as_projection = (*camera_matrix[:3], 0, *camera_matrix[3:6], 0, *camera_matrix[6:], 0)
    unused = []
    for key in find_keys(document, _RECTIFYING_KEYS):
        try:
            values = all_numbers(entries(document[key]), key, least=0)
        except (ValueError, KeyError):
            unused.append(key)
            continue
        if any(values) and values not in (_IDENTITY, camera_matrix, as_projection):
            unused.append(key)
    if unused:
        logger.warning(
            f"The calibration's rectification in `{'` and `'.join(unused)}` is not used: images "
            "are taken to be raw."
        )
