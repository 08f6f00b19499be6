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
    """Indices of the best `limit` boxes that no better survivor of their group overlaps.

    Boxes are taken a block at a time in order of score, so memory follows the number kept.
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
    """Indices of the spherical boxes that survive, best first."""
    return nms(boxes, scores, threshold, spherical_iou, groups)


def wrapped_nms(
    boxes: Tensor, scores: Tensor, threshold: float, width: float, groups: Tensor | None = None
) -> Tensor:
    """Indices of the wrapped boxes that survive, best first."""
    return nms(boxes, scores, threshold, partial(wrapped_iou, width=width), groups)


def ground_nms(boxes: Tensor, scores: Tensor, threshold: float, camera: Camera) -> Tensor:
    """Indices of the ground boxes that survive, best first."""
    return nms(boxes, scores, threshold, partial(ground_iou, camera=camera))
