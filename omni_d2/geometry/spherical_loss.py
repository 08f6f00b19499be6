"""A regression loss for spherical boxes, which has a gradient even where they do not meet.

GIoU adds to 1 - IoU a penalty that grows as boxes part: the empty share of a box around both. On a
sphere, no box encloses two that do not fit in one hemisphere. That share also levels off with
distance, and is lowered most easily by inflating the prediction. So the penalty here is the angle
between the centres, on a logarithmic scale whose unit is the target's size.
"""

import math

import torch
from torch import Tensor
from torch.linalg import vector_norm

from .rotations import lonlat_to_rays
from .spherical_boxes import MAX_FOV, half_angles, with_roll
from .spherical_overlap import spherical_iou

_MIN_RADIUS = 1e-5  # radians; stands in for the size of a target that is a point


def spherical_giou_loss(boxes: Tensor, targets: Tensor) -> Tensor:
    """A GIoU-style loss: 1 - exact IoU + log(1 + d / r) / log(1 + 180 / r).

    d is the angle between the centres, and r is half the hypotenuse of the target's fields of view.
    Turning both boxes with the sphere changes nothing. A box that misses its target is drawn to it
    along their great circle, and keeps its size and roll until they meet.

    Args:
        boxes: [N, 4 or 5] predictions, as (lon, lat, fov_x, fov_y[, roll]) in degrees.
        targets: [N, 4 or 5], one for each box, in the same frame.

    Returns:
        [N] losses in float32 or better: 0 for equal boxes, 1 or more for disjoint ones, and 2 for
        antipodal ones.
    """
    boxes, targets = _within_limits(with_roll(boxes)), with_roll(targets)
    iou = spherical_iou(boxes, targets, aligned=True)
    distance = _angle_between(lonlat_to_rays(boxes[:, :2]), lonlat_to_rays(targets[:, :2]))
    radius = vector_norm(half_angles(targets[:, 2:4]), dim=-1).clamp(min=_MIN_RADIUS)
    penalty = torch.log1p(distance / radius) / torch.log1p(math.pi / radius)
    return 1 - iou + penalty


def _within_limits(boxes: Tensor) -> Tensor:
    """Cap the fields of view of [N, 5] boxes, but keep their gradients.

    Under a plain clamp, a box that one step had taken past a limit could never come back.
    """
    centre, fov, roll = boxes.split([2, 2, 1], dim=-1)
    capped = fov.detach().clamp(0, MAX_FOV) + (fov - fov.detach())
    return torch.cat([centre, capped, roll], dim=-1)


def _angle_between(a: Tensor, b: Tensor) -> Tensor:
    """Radians between [N, 3] unit rays. Unlike acos, it has a finite gradient at 0 and at pi."""
    return 2 * torch.atan2(vector_norm(a - b, dim=-1), vector_norm(a + b, dim=-1))
