"""Greedy non-maximum suppression with any overlap."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from .camera import Camera
from .ground_overlap import ground_iou
from .spherical_overlap import spherical_iou
from .wrapped_boxes import wrapped_iou

_BLOCK = 256


@torch.no_grad()
def nms(
    boxes: Tensor,
    scores: Tensor,
    threshold: float,
    iou: Callable[[Tensor, Tensor], Tensor],
    groups: Tensor | None = None,
    limit: int | None = None,
) -> Tensor:
    """Keep the boxes that no better survivor of their group overlaps.

    Boxes are taken a block at a time in order of score, so memory follows the number kept.

    Args:
        boxes: [N, ...], of the kind that `iou` takes.
        scores: [N].
        threshold: a box is dropped if its IoU with a better survivor is above this.
        iou: gives the [A, B] overlaps of A and B boxes.
        groups: [N] integers, such as classes. Only boxes of one group suppress each other.
        limit: the most boxes to keep.

    Returns:
        int64 [K] indices of the survivors, best first.
    """

    def suppresses(better: Tensor, worse: Tensor) -> Tensor:
        overlaps = iou(boxes[better], boxes[worse]) > threshold
        return overlaps if groups is None else overlaps & (groups[better, None] == groups[worse])

    order = scores.argsort(descending=True, stable=True)
    kept = order[:0]
    for block in order.split(_BLOCK):
        if limit is not None and len(kept) >= limit:
            break
        if len(kept):
            block = block[~suppresses(kept, block).any(dim=0)]
        kept = torch.cat([kept, block[_survivors(suppresses(block, block))]])
    return kept[:limit]


def _survivors(suppresses: Tensor) -> Tensor:
    """The greedy result for boxes in order of score, as a fixed point that few rounds reach."""
    better, worse = suppresses.triu(1).nonzero().T
    alive = everyone = suppresses.new_ones(len(suppresses))
    while True:
        survivors = everyone.index_fill(0, worse[alive[better]], False)
        if survivors.equal(alive):
            return alive
        alive = survivors


def spherical_nms(
    boxes: Tensor, scores: Tensor, threshold: float, groups: Tensor | None = None
) -> Tensor:
    """Non-maximum suppression of spherical boxes, by their exact IoU.

    Args:
        boxes: [N, 4 or 5], as (lon, lat, fov_x, fov_y[, roll]) in degrees, in the level frame.
        scores: [N].
        threshold: a box is dropped if its IoU with a better survivor is above this.
        groups: [N] integers, such as classes. Only boxes of one group suppress each other.

    Returns:
        int64 [K] indices of the survivors, best first.
    """
    return nms(boxes, scores, threshold, spherical_iou, groups)


def wrapped_nms(
    boxes: Tensor, scores: Tensor, threshold: float, width: float, groups: Tensor | None = None
) -> Tensor:
    """Non-maximum suppression of wrapped boxes, also across the seam.

    Args:
        boxes: [N, 4] XYXY pixels. x2 > `width` means that a box crosses the seam.
        scores: [N].
        threshold: a box is dropped if its IoU with a better survivor is above this.
        width: of the panorama, in pixels.
        groups: [N] integers, such as classes. Only boxes of one group suppress each other.

    Returns:
        int64 [K] indices of the survivors, best first.
    """
    return nms(boxes, scores, threshold, partial(wrapped_iou, width=width), groups)


def ground_nms(boxes: Tensor, scores: Tensor, threshold: float, camera: Camera) -> Tensor:
    """Non-maximum suppression of ground boxes, by the pixels that they cover.

    Args:
        boxes: [N, 4], as (rho, beta, w, h) in metres, with beta in degrees.
        scores: [N].
        threshold: a box is dropped if its IoU with a better survivor is above this.
        camera: that of the image, with a height above the ground.

    Returns:
        int64 [K] indices of the survivors, best first.
    """
    return nms(boxes, scores, threshold, partial(ground_iou, camera=camera))
