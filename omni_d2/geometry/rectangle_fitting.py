"""Finds the boxes of any kind whose enclosing pixel rectangles are the given ones."""

from collections.abc import Callable

import torch
from torch import Tensor

from .camera import Camera

_ASPECT_WEIGHT = 0.05  # against the edges' errors, as shares of the rectangle's size
_STEPS = 12
_DAMPINGS = (1e-4, 1e-2, 0.3, 3.0)


def match_edges(
    boxes: Tensor,
    rectangles: Tensor,
    camera: Camera,
    enclose: Callable[[Tensor, Camera], Tensor],
    shift: Callable[[Tensor, Tensor, Camera], Tensor],
    usual_aspect: float,
) -> Tensor:
    """Adjust boxes until their enclosing rectangles are the given ones.

    The method is Levenberg-Marquardt on finite differences, trying every damping at once.

    Args:
        boxes: [N, D] first guesses, whose third and fourth numbers are width and height.
        rectangles: [N, 4] XYXY pixels.
        camera: that of the image.
        enclose: gives the [K, 4] rectangles around [K, D] boxes.
        shift: changes boxes by [..., 4] relative steps in place and size, broadcast.
        usual_aspect: width over height. On a diagonal of the image, long thin boxes and short
            wide ones have the same rectangle, and the fit leans to this shape.

    Returns:
        [N, D] boxes, none of which fits worse than its first guess.
    """
    size = (rectangles[:, 2:] - rectangles[:, :2]).mean(dim=1)[:, None, None]

    def errors(tried: Tensor) -> Tensor:  # [N, K, box] -> [N, K, 5]
        corners = enclose(tried.flatten(0, 1), camera).view(*tried.shape[:2], 2, 2)
        edges = camera.offsets(rectangles.view(-1, 1, 2, 2), corners).flatten(2) / size
        aspect = (tried[..., 2:3] / tried[..., 3:4] / usual_aspect).log()
        return torch.cat([edges, _ASPECT_WEIGHT * aspect], dim=-1)

    nudge, identity = 0.03, torch.eye(4).to(boxes)
    nudges = torch.cat([torch.zeros_like(identity[:1]), nudge * identity])
    dampings = boxes.new_tensor(_DAMPINGS)[:, None, None] * identity
    for _ in range(_STEPS):
        around = errors(shift(boxes[:, None], nudges, camera))
        here, slopes = around[:, :1], (around[:, 1:] - around[:, :1]) / nudge
        normal, gradient = slopes @ slopes.mT, slopes @ here.mT
        steps = -torch.linalg.solve(normal[:, None] + dampings, gradient[:, None])[..., 0]
        tried = shift(boxes[:, None], steps.clamp(-0.5, 0.5), camera)
        costs = torch.cat([here, errors(tried)], dim=1).square().sum(dim=-1)
        boxes = torch.cat([boxes[:, None], tried], dim=1)[range(len(boxes)), costs.argmin(dim=1)]
    return boxes


def enclose_seen(pixels: Tensor, seen: Tensor, camera: Camera) -> Tensor:
    """The rectangle around the seen points of each outline.

    Args:
        pixels: [N, P, 2] points, as (x, y).
        seen: [N, P] bools.
        camera: that of the image. If it wraps, the rectangles are wrapped boxes.

    Returns:
        [N, 4] XYXY pixels, with zeros where no point is seen.
    """
    if camera.wraps:
        pixels = pixels[:, :1] + camera.offsets(pixels[:, :1], pixels)
    low = pixels.masked_fill(~seen[..., None], torch.inf).amin(dim=1)
    high = pixels.masked_fill(~seen[..., None], -torch.inf).amax(dim=1)
    rectangles = torch.cat([low, high], dim=1).nan_to_num(0, 0, 0)
    if camera.wraps:
        rectangles[:, ::2] -= (rectangles[:, :1] / camera.width).floor() * camera.width
    return rectangles
