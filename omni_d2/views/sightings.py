"""What a network found in overlapping views, and how each sighting looks in every view.

Shapes: N sightings, V views, P points of an outline.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..detections import Detections
from ..geometry import Camera

_ROUNDNESS = 3  # an object fills its box like a superellipse of this power; 2 is an ellipse
_OUTLINE_POINTS = 32
_EDGE = 6.0  # pixels from a view's edge, within which a box counts as cut


@dataclass(frozen=True)
class Sightings:
    """N boxes, each of which one of V views gave.

    Attributes:
        view, classes, scores: [N].
        is_cut: [N], whether it touches an edge of its view past which the image goes on.
        boxes: [N, V, 4] XYXY pixels, which may reach out of the view.
        shown: [N, V, 4], the same within each view.
        shares: [N, V], how much of it each view shows.
        turns: [V], the pixels of 360 degrees of each view's own longitude.
        upright: [N, V], the cosine of the angle by which each view turns what stands there.
    """

    view: np.ndarray
    classes: np.ndarray
    scores: np.ndarray
    is_cut: np.ndarray
    boxes: np.ndarray
    shown: np.ndarray
    shares: np.ndarray
    turns: np.ndarray
    upright: np.ndarray

    @classmethod
    def of(cls, found: Sequence[Detections], camera: Camera) -> "Sightings":
        """Gather what was `found` in each view of an image of `camera`."""
        views = [each.camera for each in found]
        outlines = torch.cat([rounded_outlines(each) for each in found])
        boxes, shown = np.zeros((2, len(outlines), len(views), 4))
        turns = np.array([x.width * 360 / x.grid.west_and_span[1] for x in views if x.grid])
        for index, (view, turn) in enumerate(zip(views, turns, strict=True)):
            pixels, seen = (each.numpy() for each in view.project_level(outlines))
            x = np.unwrap(pixels[..., 0], period=turn)  # an outline may pass behind the view
            pixels[..., 0] = (
                x - ((x.mean(axis=1, keepdims=True) - view.width / 2) / turn).round() * turn
            )
            boxes[:, index] = np.hstack([pixels.min(axis=1), pixels.max(axis=1)])
            rounds_pole = np.abs(x[:, -1] - x[:, 0]) > turn / 2
            boxes[rounds_pole, index, ::2] = (view.width - turn) / 2, (view.width + turn) / 2
            within = boxes[:, index].clip(0, [view.width, view.height] * 2)
            shown[:, index] = within * seen.any(axis=1, keepdims=True)
        return cls(
            np.repeat(np.arange(len(found)), [len(each) for each in found]),
            torch.cat([each.classes for each in found]).numpy(),
            torch.cat([each.scores for each in found]).numpy(),
            torch.cat([_is_cut(each, camera) for each in found]).numpy(),
            boxes,
            shown,
            area(shown) / area(boxes).clip(min=1e-9),
            turns,
            _uprightness(outlines.mean(dim=1), views).numpy(),
        )

    def overlaps(self, one: int, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Compare the sighting `one` with each of the `others`, where both their views show them.

        Returns:
            The IoUs, and the share of each of the `others` that lies inside `one`.
        """
        box, boxes = self.shown[one, self.view[one]], self.shown[others, self.view[one]]
        low, high = np.maximum(box[:2], boxes[:, :2]), np.minimum(box[2:], boxes[:, 2:])
        shared = area(np.hstack([low, high]))
        own = np.maximum(area(box) * self.shares[one, self.view[others]], shared)
        theirs = area(boxes).clip(min=1e-9)
        return shared / (own + theirs - shared), shared / theirs


def rounded_outlines(found: Detections) -> Tensor:
    """[N, P, 3] level rays around what was `found`. Round corners keep a turned box tight."""
    angles = torch.arange(_OUTLINE_POINTS, dtype=torch.float64) * (2 * torch.pi / _OUTLINE_POINTS)
    circle = torch.stack([angles.cos(), angles.sin()], dim=1)
    shares = (circle.sign() * circle.abs() ** (2 / _ROUNDNESS) + 1) / 2
    low, high = found.boxes[:, None].split(2, dim=2)
    return found.camera.unproject_level(torch.lerp(low, high, shares))[0]


def area(boxes: np.ndarray) -> np.ndarray:
    """The [...] areas of [..., 4] XYXY `boxes`, with 0 for any that is inside out."""
    return (boxes[..., 2:] - boxes[..., :2]).clip(min=0).prod(axis=-1)


def _is_cut(found: Detections, camera: Camera) -> Tensor:
    x1, y1, x2, y2 = found.boxes.T
    x, y = (x1 + x2) / 2, (y1 + y2) / 2
    past_sides = [x1 - _EDGE, y, x2 + _EDGE, y, x, y1 - _EDGE, x, y2 + _EDGE]
    rays, in_view = found.camera.unproject_level(torch.stack(past_sides, dim=1).view(-1, 4, 2))
    return (camera.project_level(rays)[1] & ~in_view).any(dim=1)


def _uprightness(centres: Tensor, views: Sequence[Camera]) -> Tensor:
    down = torch.stack([view.mount.to_level[:, 1] for view in views])
    right = torch.linalg.cross(down[None], centres[:, None])
    level_right = torch.linalg.cross(centres.new_tensor([[0, 1, 0]]), centres)
    return torch.cosine_similarity(right, level_right[:, None], dim=-1)
