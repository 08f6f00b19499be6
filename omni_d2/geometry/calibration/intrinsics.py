"""The numbers that most tools share, as the arguments of a lens."""

from collections.abc import Sequence
from typing import Any

from ..lenses import Lens, Rational, Unified
from .documents import Document, all_numbers
from .sizes import find_size

_OPENCV_COUNTS = (4, 5, 8, 12, 14)


def lens_arguments(document: Document, intrinsics: Sequence[float]) -> dict[str, Any]:
    """The `width`, `height`, `focal` and `centre` of a `Lens`.

    Args:
        document: a calibration, which may give the image's size.
        intrinsics: fx, fy, cx and cy, with pixel centres on integers.
    """
    fx, fy, cx, cy = intrinsics
    centre = (cx + 0.5, cy + 0.5)
    width, height = find_size(document, centre)
    return {"width": width, "height": height, "focal": (fx, fy), "centre": centre}


def radial_tangential(values: Any, what: str) -> tuple[float, ...]:
    """k1, k2, p1, p2 and k3 for `Unified`, from a list that may lack k3. Errors name `what`."""
    coefficients = all_numbers(values, what, least=4)
    if any(coefficients[5:]):
        raise ValueError(
            f"{what} has terms after k3, which only OpenCV's rational model has, and that has no xi"
        )
    return (*coefficients, 0.0)[:5]


def rational(values: Any, what: str) -> tuple[float, ...]:
    """The 12 terms of `Rational`, from one of OpenCV's lists of 4 to 14. Errors name `what`."""
    coefficients = all_numbers(values, what, least=4)
    if len(coefficients) not in _OPENCV_COUNTS and any(coefficients[5:]):
        raise ValueError(f"{what} should be 4, 5, 8, 12 or 14 numbers, not {len(coefficients)}")
    if any(coefficients[12:]):
        raise ValueError(
            f"{what} has tauX and tauY, the tilt of the sensor, which is not supported; "
            "calibrate without CALIB_TILTED_MODEL"
        )
    return (*coefficients, *[0.0] * 8)[:12]


def pinhole(arguments: dict[str, Any], distortion: Any, what: str) -> Lens:
    """The simplest lens that holds OpenCV's pinhole model.

    Args:
        arguments: from `lens_arguments`.
        distortion: OpenCV's list of 4 to 14 coefficients.
        what: what an error calls that list.
    """
    coefficients = rational(distortion, what)
    if any(coefficients[5:]):
        return Rational(**arguments, distortion=coefficients)
    return Unified(**arguments, xi=0.0, distortion=coefficients[:5])
