"""The approximate IoU of Liu et al., "Sph2Pob" (IJCAI 2023): the baseline for `spherical_iou`.

It turns each pair until both centres lie on the equator, and there takes them for flat rotated
rectangles.
"""

import torch
from detectron2.layers.rotated_boxes import pairwise_iou_rotated
from torch import Tensor

_BLOCK = 64


def to_planar(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Turn pairs of spherical boxes into pairs of flat rotated rectangles.

    Args:
        a, b: [N, 5] as (lon, lat, fov_x, fov_y, roll) in degrees, paired row by row.

    Returns:
        Both as detectron2's [N, 5] rotated boxes (x, y, w, h, angle), all in degrees.
    """
    lon, lat_a, lat_b = (angle.deg2rad() for angle in (b[:, 0] - a[:, 0], a[:, 1], b[:, 1]))
    sin_a, cos_a, sin_b, cos_b = lat_a.sin(), lat_a.cos(), lat_b.sin(), lat_b.cos()
    sin, cos = lon.sin(), lon.cos()
    # The direction of the arc from a to b, as east and north, at each of its ends.
    east_a, north_a = cos_b * sin, cos_a * sin_b - sin_a * cos_b * cos
    east_b, north_b = cos_a * sin, cos_a * sin_b * cos - sin_a * cos_b
    arc = east_a.hypot(north_a).atan2(sin_a * sin_b + cos_a * cos_b * cos).rad2deg()
    zero = torch.zeros_like(arc)

    def planar(boxes: Tensor, x: Tensor, east: Tensor, north: Tensor) -> Tensor:
        angle = -north.atan2(east).rad2deg() - boxes[:, 4]
        return torch.stack([x, zero, boxes[:, 2], boxes[:, 3], angle], dim=1)

    return planar(a, zero, east_a, north_a), planar(b, arc, east_b, north_b)


def sph2pob_iou(a: Tensor, b: Tensor) -> Tensor:
    """The [N] approximate IoUs of two [N, 5] sets of spherical boxes, row by row.

    detectron2 has no aligned form, so this takes diagonals of matrices. To time the method, use
    `sph2pob_work`.
    """
    blocks = zip(*(boxes.split(_BLOCK) for boxes in to_planar(a, b)), strict=True)
    return torch.cat([pairwise_iou_rotated(*block).diagonal() for block in blocks])


def sph2pob_work(a: Tensor, b: Tensor) -> None:
    """For timing: do the work of an aligned `sph2pob_iou`, with one rotated IoU for each pair.

    Every 1000th pair is evaluated 1000 times, which spares the peer a Python call for each pair.
    """
    repeats = 1000
    for first, second in zip(*(boxes[::repeats] for boxes in to_planar(a, b)), strict=True):
        pairwise_iou_rotated(first[None], second.repeat(repeats, 1))
