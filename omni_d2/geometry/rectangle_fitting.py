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
    """Levenberg-Marquardt from `boxes` on finite differences, trying every damping at once.

    Width and height are a box's third and fourth numbers. On a diagonal of the image, long thin
    boxes and short wide ones have the same rectangle: there the fit leans to `usual_aspect`.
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
    """[N, 4] rectangles around those of [N, P, 2] pixels that are seen, or zeros if none is."""
    if camera.wraps:
        pixels = pixels[:, :1] + camera.offsets(pixels[:, :1], pixels)
    low = pixels.masked_fill(~seen[..., None], torch.inf).amin(dim=1)
    high = pixels.masked_fill(~seen[..., None], -torch.inf).amax(dim=1)
    rectangles = torch.cat([low, high], dim=1).nan_to_num(0, 0, 0)
    if camera.wraps:
        rectangles[:, ::2] -= (rectangles[:, :1] / camera.width).floor() * camera.width
    return rectangles
