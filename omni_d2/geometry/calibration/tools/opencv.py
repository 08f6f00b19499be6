"""A camera matrix and distortion coefficients, as OpenCV, ROS and people's scripts save them."""

import logging
from typing import Any

from ....io.documents import text
from ....io.values import flag, numbers
from ...lenses import KannalaBrandt, Lens, Unified
from ..documents import Document, entries, find_keys, plain_key
from ..intrinsics import lens_arguments, pinhole, radial_tangential
from . import ros

logger = logging.getLogger(__name__)

_MATRIX_KEYS = ("camera_matrix", "K", "mtx", "intrinsic_matrix", "cam_matrix")
_DISTORTION_KEYS = (
    *("distortion_coefficients", "dist_coeffs", "D", "dist", "distortion_coeffs"),
    *("distortion_coefficient", "dist_coeff", "dist_coefs", "distortion"),
)
_MODEL_KEYS = ("camera_model", "model", "model_type", "camera_type", "lens_model")
_FISHEYE_FLAGS = ("fisheye_model", "fisheye", "is_fisheye", "use_fisheye")
_FISHEYE_MODELS = ("fisheye", "equidistant", "equi", "opencvfisheye", "kannalabrandt", "kb4")
_PINHOLE_MODELS = (
    *("plumbbob", "radtan", "radialtangential", "rationalpolynomial", "rational"),
    *("pinhole", "opencv", "fullopencv", "brownconrady"),
)
_OMNIDIR_MODELS = ("omni", "omnidir", "mei")
_POSE_KEYS = (
    *("rvec", "tvec", "T", "rotation", "rotation_matrix", "rotation_vector"),
    *("translation", "translation_vector", "extrinsic", "extrinsics", "extrinsic_matrix"),
)

_LARGEST_TANGENTIAL = 0.05  # no pinhole's p1 or p2 is larger
# Half of the image's longer side, in focal lengths.
_NARROWEST_FISHEYE = 1.0
_WIDEST_PINHOLE = 1.5


def recognises(document: Document) -> bool:
    """Whether it has a camera matrix."""
    return bool(find_keys(document, _MATRIX_KEYS))


def read(document: Document) -> Lens:
    """The lens of `cv2.omnidir`, `cv2.fisheye` or `cv2.calibrateCamera`, for raw images."""
    matrix = numbers(_entries(document, _MATRIX_KEYS), 9, "the camera matrix")
    fx, skew, cx, zero, fy, cy, *last_row = matrix
    if zero or last_row != [0, 0, 1]:
        raise ValueError("the camera matrix should have the rows [fx s cx], [0 fy cy], [0 0 1]")
    arguments = lens_arguments(document, (fx, fy, cx, cy)) | {"skew": (skew, 0.0)}
    lens = _lens(document, arguments, _entries(document, _DISTORTION_KEYS))
    ros.report_rectification(document, matrix)
    pose = find_keys(document, _POSE_KEYS)
    if pose:
        logger.warning(
            f"The calibration's pose in `{'` and `'.join(pose)}` is not used, since its frame is "
            "unknown. `mount` in a camera file says how the camera stands."
        )
    return ros.cropped_and_binned(lens, document)


def _entries(document: Document, names: tuple[str, ...]) -> list[Any]:
    keys = find_keys(document, names)
    if not keys:
        raise ValueError(f"it has no `{names[0]}`")
    return entries(document[keys[0]])


def _lens(document: Document, arguments: dict[str, Any], distortion: list[Any]) -> Lens:
    what, model = "the distortion", _stated_model(document)
    if model in _OMNIDIR_MODELS or find_keys(document, ["xi"]):
        (xi,) = numbers(_entries(document, ("xi",)), 1, "xi")
        return Unified(**arguments, xi=xi, distortion=radial_tangential(distortion, what))
    if model in _PINHOLE_MODELS or (not model and len(distortion) != 4):
        return pinhole(arguments, distortion or [0] * 4, what)
    if model and model not in _FISHEYE_MODELS:
        raise ValueError(
            f"the distortion model {model} is unknown; plumb_bob, rational_polynomial, fisheye and "
            "equidistant are known"
        )
    if len(distortion) == 5 and numbers(distortion, 5, what)[4] == 0:  # as ROS drivers pad it
        distortion = distortion[:4]
    fisheye = KannalaBrandt(
        **arguments, distortion=numbers(distortion, 4, "a fisheye's distortion")
    )
    if not model:
        _question_fisheye(fisheye)
    return fisheye


def _stated_model(document: Document) -> str:
    """Its name as `plain_key` spells it, or nothing."""
    for key in find_keys(document, ["distortion_model"]):
        if document[key]:
            return plain_key(text(document, key))
    for key in find_keys(document, _FISHEYE_FLAGS):
        return "fisheye" if flag(document[key], f"`{key}`") else "pinhole"
    # These keys may also hold the name of a product.
    names = (plain_key(str(document[key])) for key in find_keys(document, _MODEL_KEYS))
    known = (*_FISHEYE_MODELS, *_PINHOLE_MODELS, *_OMNIDIR_MODELS)
    return next((name for name in names if name in known), "")


def _question_fisheye(lens: KannalaBrandt) -> None:
    """Four coefficients may also be a pinhole's k1, k2, p1 and p2."""
    half_side = max(lens.width, lens.height) / 2 or max(lens.centre)
    reach = half_side / lens.focal[0]
    if max(map(abs, lens.distortion[2:])) > _LARGEST_TANGENTIAL or reach > _WIDEST_PINHOLE:
        return
    advice = "Add `distortion_model: fisheye` or `distortion_model: plumb_bob` to the calibration."
    if reach < _NARROWEST_FISHEYE:
        raise ValueError(f"its four coefficients may be a fisheye's or a pinhole's. {advice}")
    logger.warning(
        "The calibration's four coefficients are taken for a fisheye's, since the lens is wide, "
        f"but may be a pinhole's. {advice}"
    )
