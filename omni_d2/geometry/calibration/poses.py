"""Rigid transforms as calibrations state them: [4, 4] float64 matrices, in metres."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ...io.values import numbers
from ..camera import Mount
from ..rotations import frames_to_angles

HIGHEST_MOUNT = 50  # metres
_ROUNDING = 1e-2  # of a rotation's entries, as people copy them


def read_transform(rows: Any, what: str) -> Tensor:
    """The transform in four lists of four numbers, or a `ValueError` that names `what`."""
    rows = rows if isinstance(rows, list) else [rows]
    values = [numbers(row, 4, f"each row of {what}") for row in rows[:5]]
    matrix = torch.tensor(values, dtype=torch.float64)
    if len(values) != 4 or values[3] != (0, 0, 0, 1) or not _is_rotation(matrix[:3, :3]):
        raise ValueError(f"{what} should be a 4x4 rotation and translation")
    return matrix


def _is_rotation(matrix: Tensor) -> bool:
    identity = torch.eye(3, dtype=matrix.dtype)
    return bool(matrix.det() > 0) and (matrix @ matrix.T).allclose(identity, atol=_ROUNDING)


def quaternion_transform(quaternion: Sequence[float], shift: Sequence[float], what: str) -> Tensor:
    """The transform that turns a point, and then moves it.

    Args:
        quaternion: (x, y, z, w), of length 1.
        shift: (x, y, z) in metres.
        what: what an error calls the quaternion.
    """
    values = torch.tensor(quaternion, dtype=torch.float64)
    if not abs(values.norm() - 1) < _ROUNDING:
        raise ValueError(f"{what} should have a length of 1, not {float(values.norm()):g}")
    x, y, z, w = (values / values.norm()).tolist()
    cross = values.new_tensor([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    transform = torch.eye(4, dtype=torch.float64)
    transform[:3, :3] += 2 * w * cross + 2 * cross @ cross
    transform[:3, 3] = values.new_tensor(shift)
    return transform


def mount_from_rotation(to_level: Tensor, height: float | None) -> Mount:
    """The mount with that [3, 3] rotation from the camera's frame, `height` metres up."""
    yaw, pitch, roll = map(float, frames_to_angles(to_level))
    return Mount(height, pitch, roll, yaw)
