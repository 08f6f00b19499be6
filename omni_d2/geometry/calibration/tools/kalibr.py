"""Kalibr's camchain: its cameras, and the transforms between them."""

import math
from itertools import pairwise

import torch
from torch import Tensor

from ....io.documents import text
from ....io.values import numbers
from ...lenses import DoubleSphere, ExtendedUnified, KannalaBrandt, Lens, Unified
from ..documents import Document, all_numbers, find_keys
from ..intrinsics import lens_arguments, pinhole, radial_tangential
from ..poses import read_transform

# Each camera model's number of intrinsics, and the distortion models that go with it.
_MODELS = {
    "pinhole": (4, ("radtan", "equidistant", "none")),
    "omni": (5, ("radtan", "none")),
    "ds": (6, ("none",)),
    "eucm": (6, ("none",)),
}
_OTHER_NAMES = {
    "equi": "equidistant",
    "radial-tangential": "radtan",
    "plumb_bob": "radtan",
    "rational_polynomial": "radtan",
}
# Two statements of one transform may differ by this much, for rounding.
_SAME_DEGREES, _SAME_METRES = 1.0, 0.01


def recognises(document: Document) -> bool:
    """Whether it is one camera of a chain, also alone in a file, as EuRoC has it."""
    return "camera_model" in document and isinstance(document.get("intrinsics"), list)


def read(camera: Document) -> Lens:
    """The lens of one camera of a chain."""
    model, distortion_model = _models(camera)
    *shape, fx, fy, cx, cy = numbers(camera["intrinsics"], _MODELS[model][0], "`intrinsics`")
    arguments = lens_arguments(camera, (fx, fy, cx, cy))
    keys = find_keys(camera, ["distortion_coeffs", "distortion_coefficients"])
    distortion, what = camera[keys[0]] if keys else [], "`distortion_coeffs`"
    if distortion_model == "none":
        if distortion and any(all_numbers(distortion, what)):
            raise ValueError(f"it has {what}, although its `distortion_model` is none")
        distortion = [0] * 4
    if model == "ds":
        return DoubleSphere(**arguments, xi=shape[0], alpha=shape[1])
    if model == "eucm":
        return ExtendedUnified(**arguments, alpha=shape[0], beta=shape[1])
    if model == "omni":
        return Unified(**arguments, xi=shape[0], distortion=radial_tangential(distortion, what))
    if distortion_model == "equidistant":
        return KannalaBrandt(**arguments, distortion=numbers(distortion, 4, what))
    return pinhole(arguments, distortion, what)


def _models(camera: Document) -> tuple[str, str]:
    for key in ("camera_model", "distortion_model"):
        if key not in camera:
            raise ValueError(f"a camera has no `{key}`")
    model, stated = (text(camera, key).lower() for key in ("camera_model", "distortion_model"))
    distortion_model = _OTHER_NAMES.get(stated, stated)
    if model not in _MODELS or distortion_model not in _MODELS[model][1]:
        known = "; ".join(
            f"{name} with {' or '.join(kinds)}" for name, (_, kinds) in _MODELS.items()
        )
        raise ValueError(f"the model {model} with {stated} is unknown. These are known: {known}")
    return model, distortion_model


def links(chain: Document) -> list[Tensor]:
    """The transforms along a chain, from `T_cn_cnm1` or else from the cameras' poses on the IMU.

    Args:
        chain: the cameras by name, in the order of their numbers.

    Returns:
        For each camera after the first, the [4, 4] transform into its frame from that of the
        camera before it, in metres.
    """
    return [_link(chain, previous, name) for previous, name in pairwise(chain)]


def _link(chain: Document, previous: str, name: str) -> Tensor:
    start, end = _from_imu(chain[previous], previous), _from_imu(chain[name], name)
    by_imu = None if start is None or end is None else end @ start.inverse()
    follows = int(name[3:]) == int(previous[3:]) + 1
    if follows and "T_cn_cnm1" in chain[name]:
        stated = read_transform(chain[name]["T_cn_cnm1"], f"T_cn_cnm1 of {name}")
        if by_imu is not None:
            _require_agreement(stated, by_imu, f"T_cam_imu and T_cn_cnm1 of {name}")
        return stated
    if by_imu is None:
        raise ValueError(
            f"nothing says how {name} stands to {previous}: it needs T_cam_imu for both, or "
            f"T_cn_cnm1 from cam{int(name[3:]) - 1} to {name}"
        )
    return by_imu


def _from_imu(camera: Document, name: str) -> Tensor | None:
    """Kalibr gives the transform from the IMU. OpenVINS and Basalt give its inverse."""
    stated = []
    if "T_cam_imu" in camera:
        stated.append(read_transform(camera["T_cam_imu"], f"T_cam_imu of {name}"))
    if "T_imu_cam" in camera:
        stated.append(read_transform(camera["T_imu_cam"], f"T_imu_cam of {name}").inverse())
    if len(stated) == 2:
        _require_agreement(stated[0], stated[1], f"T_cam_imu and T_imu_cam of {name}")
    return stated[0] if stated else None


def _require_agreement(first: Tensor, second: Tensor, what: str) -> None:
    # Two rotations that are an angle apart differ by sqrt(8) sin(angle / 2).
    sine = float(torch.dist(first[:3, :3], second[:3, :3])) / math.sqrt(8)
    degrees = math.degrees(2 * math.asin(min(1, sine)))
    metres = float(torch.dist(first[:3, 3], second[:3, 3]))
    if degrees > _SAME_DEGREES or metres > _SAME_METRES:
        raise ValueError(
            f"{what} disagree, by {degrees:.1f} degrees and {metres:.3f} metres. "
            "Remove the one that is wrong."
        )
