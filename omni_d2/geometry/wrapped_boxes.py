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
    """Move boxes by whole turns so that x1 lies in the panorama.

    Args:
        boxes: [..., 4] XYXY pixels, at any x. One wider than the panorama keeps its middle.
        width: of the panorama, in pixels.

    Returns:
        [..., 4] wrapped boxes.
    """
    x1, y1, x2, y2 = boxes.unbind(-1)
    excess = (x2 - x1 - width).clamp(min=0) / 2
    start = (x1 + excess) % width % width  # the first remainder can round up to the width
    return torch.stack([start, y1, start + (x2 - x1).clamp(max=width), y2], dim=-1)


def nearest_turn(boxes: Tensor, references: Tensor, width: float) -> Tensor:
    """Move each box by whole turns to lie nearest its reference, so that planar formulas hold.

    Args:
        boxes, references: [..., 4] XYXY pixels, broadcast.
        width: of the panorama, in pixels.

    Returns:
        [..., 4] XYXY pixels, whose x may lie outside the panorama.
    """
    offset = (references[..., 0::2] - boxes[..., 0::2]).mean(dim=-1, keepdim=True)
    return boxes + (offset / width).round() * boxes.new_tensor([width, 0, width, 0])


def rectangle_area(boxes: Tensor) -> Tensor:
    """The [...] areas of [..., 4] XYXY boxes, in pixels."""
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def rectangle_intersection(a: Tensor, b: Tensor) -> Tensor:
    """The [...] pixels that [..., 4] XYXY boxes `a` and `b` share in a flat picture, broadcast."""
    a, b = a.movedim(-1, 0).contiguous(), b.movedim(-1, 0).contiguous()
    columns = (a[2].minimum(b[2]) - a[0].maximum(b[0])).relu()
    return columns * (a[3].minimum(b[3]) - a[1].maximum(b[1])).relu()


def wrapped_intersection(a: Tensor, b: Tensor, width: float) -> Tensor:
    """The area that wrapped boxes share, on both sides of the seam.

    Args:
        a, b: [..., 4] wrapped boxes, broadcast.
        width: of the panorama, in pixels.

    Returns:
        [...] pixels.
    """
    width_a, width_b = ((box[..., 2] - box[..., 0]).clamp(max=width) for box in (a, b))
    start = b[..., 0] - a[..., 0]
    start = start - (start / width).floor() * width
    end = start + width_b
    columns = (end.minimum(width_a) - start).relu() + (end - width).minimum(width_a).relu()
    return columns * (a[..., 3].minimum(b[..., 3]) - a[..., 1].maximum(b[..., 1])).relu()


def wrapped_iou(a: Tensor, b: Tensor, width: float, aligned: bool = False) -> Tensor:
    """The intersection over union of wrapped boxes.

    Args:
        a: [N, 4] XYXY pixels.
        b: [M, 4] XYXY pixels.
        width: of the panorama, in pixels.
        aligned: compare only row i of `a` with row i of `b`.

    Returns:
        [N, M], or [N] if aligned.
    """
    a = a if aligned else a[:, None]
    return intersection_over_union(
        wrapped_intersection(a, b, width), rectangle_area(a), rectangle_area(b)
    )


def intersection_over_union(shared: Tensor, area_a: Tensor, area_b: Tensor) -> Tensor:
    """The IoU from the shared area and each box's own, broadcast. It is 0 if both areas are 0."""
    return (shared / (area_a + area_b - shared).clamp(min=1e-18)).clamp(max=1)


def join_at_seam(boxes: Tensor, groups: Tensor, width: float) -> tuple[Tensor, Tensor]:
    """Join halves at the two side edges that share a group and most of their rows.

    Args:
        boxes: [N, 4] XYXY pixels.
        groups: [N] integers, such as classes.
        width: of the panorama, in pixels.

    Returns:
        [K, 4] wrapped boxes, and the [K, 2] indices in `boxes` of each one's half at the right
        edge and at the left. A box that was not joined has its own index twice.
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
    """Cut wrapped boxes into planar ones. A sliver that the seam cuts off is dropped.

    Args:
        boxes: [N, 4] wrapped boxes.
        width: of the panorama, in pixels.

    Returns:
        [K, 4] XYXY pixels within the panorama, and the [K] index in `boxes` of each.
    """
    pieces = torch.stack([boxes, boxes - boxes.new_tensor([width, 0, width, 0])], dim=1)
    pieces[..., 0::2] = pieces[..., 0::2].clamp(0, width)
    kept = pieces[..., 2] - pieces[..., 0] > _SMALLEST_PIECE * (boxes[:, 2:3] - boxes[:, 0:1])
    return pieces[kept], kept.nonzero()[:, 0]
