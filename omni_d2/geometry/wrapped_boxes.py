"""Wrapped boxes: XYXY with 0 <= x1 < W and x1 < x2 <= x1 + W, on a panorama W pixels wide.

x2 > W means that the box crosses the seam. With W = 100, (90, 0, 120, 10) covers the columns
90 to 100 and 0 to 20.
"""

import torch
from torch import Tensor

from ..conventions import edge_tolerance

# Two halves are one object if their rows overlap by this share of the shorter one.
_JOIN_OVERLAP = 0.5
# A piece cut off at the seam is dropped below this share of its box: nobody would label it.
_SMALLEST_PIECE = 0.1


def wrap_boxes(boxes: Tensor, width: float) -> Tensor:
    """Bring [..., 4] boxes at any x into the wrapped form."""
    x1, y1, x2, y2 = boxes.unbind(-1)
    excess = (x2 - x1 - width).clamp(min=0) / 2
    start = (x1 + excess) % width % width  # the first remainder can round up to the width
    return torch.stack([start, y1, start + (x2 - x1).clamp(max=width), y2], dim=-1)


def nearest_turn(boxes: Tensor, references: Tensor, width: float) -> Tensor:
    """Move each box by whole turns to lie nearest its reference, so that planar formulas hold."""
    offset = (references[..., 0::2] - boxes[..., 0::2]).mean(dim=-1, keepdim=True)
    return boxes + (offset / width).round() * boxes.new_tensor([width, 0, width, 0])


def rectangle_area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def wrapped_intersection(a: Tensor, b: Tensor, width: float) -> Tensor:
    """The area that [..., 4] boxes share, broadcast against each other."""
    width_a, width_b = ((box[..., 2] - box[..., 0]).clamp(max=width) for box in (a, b))
    start = b[..., 0] - a[..., 0]
    start = start - (start / width).floor() * width
    end = start + width_b
    columns = (end.minimum(width_a) - start).relu() + (end - width).minimum(width_a).relu()
    return columns * (a[..., 3].minimum(b[..., 3]) - a[..., 1].maximum(b[..., 1])).relu()


def wrapped_iou(a: Tensor, b: Tensor, width: float, aligned: bool = False) -> Tensor:
    """[N, 4] and [M, 4] -> [N, M], or [N] when aligned."""
    a = a if aligned else a[:, None]
    return intersection_over_union(
        wrapped_intersection(a, b, width), rectangle_area(a), rectangle_area(b)
    )


def intersection_over_union(shared: Tensor, area_a: Tensor, area_b: Tensor) -> Tensor:
    """0 where both areas are 0."""
    return (shared / (area_a + area_b - shared).clamp(min=1e-18)).clamp(max=1)


def join_at_seam(boxes: Tensor, groups: Tensor, width: float) -> tuple[Tensor, Tensor]:
    """Join halves at the two side edges that share a group and most of their rows.

    Returns the wrapped boxes, and [K, 2] indices of their halves. A whole box is both its halves.
    """
    x1, y1, x2, y2 = boxes.unbind(-1)
    tolerance = edge_tolerance(width)
    at_left, at_right = x1 <= tolerance, (x2 - width).abs() <= tolerance
    right, left = (at_right & ~at_left).nonzero(), (at_left & ~at_right).nonzero().T
    shared = y2[right].minimum(y2[left]) - y1[right].maximum(y1[left])
    shorter = (y2 - y1)[right].minimum((y2 - y1)[left])
    possible = (groups[right] == groups[left]) & (x2[left] <= x1[right])
    fit = intersection_over_union(shared, (y2 - y1)[right], (y2 - y1)[left])
    fit = fit * (possible & (shared >= _JOIN_OVERLAP * shorter))
    joined, kept = boxes.clone(), torch.ones_like(at_left)
    halves = torch.arange(len(boxes), device=boxes.device)[:, None].repeat(1, 2)
    while fit.numel() and fit.max() > 0:
        row, column = divmod(int(fit.argmax()), fit.shape[1])
        i, j = right[row, 0], left[0, column]
        joined[i] = torch.stack([x1[i], y1[i].minimum(y1[j]), x2[j] + width, y2[i].maximum(y2[j])])
        kept[j], halves[i, 1] = False, j
        fit[row], fit[:, column] = 0, 0
    return joined[kept], halves[kept]


def cut_at_seam(boxes: Tensor, width: float) -> tuple[Tensor, Tensor]:
    """Cut wrapped boxes into planar ones. Returns them, and the index that each came from."""
    pieces = torch.stack([boxes, boxes - boxes.new_tensor([width, 0, width, 0])], dim=1)
    pieces[..., 0::2] = pieces[..., 0::2].clamp(0, width)
    kept = pieces[..., 2] - pieces[..., 0] > _SMALLEST_PIECE * (boxes[:, 2:3] - boxes[:, 0:1])
    return pieces[kept], kept.nonzero()[:, 0]
