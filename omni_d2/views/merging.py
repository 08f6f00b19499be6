"""Makes one detection of all that overlapping views show of an object.

Two sightings are of one object if they overlap well in the part that both views show. The
object's box is the mean of the sightings that no view's edge cuts, or else the union of the
pieces. Its score is the mean over all views that show it, so a view that finds nothing there
counts against it.

Shapes: N sightings, V views, K objects, P points of an outline.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ..detections import Detections
from ..geometry import Camera, LonLatGrid, enclose_outlines, wrapped_to_spherical
from ..geometry.rectangle_fitting import enclose_seen
from ..geometry.wrapped_boxes import rectangle_area

_ROUNDNESS = 2.5  # an object fills its box like a superellipse of this power; 2 is an ellipse
_OUTLINE_POINTS = 32
_EDGE = 6.0  # pixels from a view's edge, within which a box counts as cut
_SAME_OBJECT = 0.5  # IoU, between views
_SAME_SIGHTING = 0.7  # IoU, within a view
_CUT_WEIGHT = 0.1
_SMALL_SIDE = 48.0  # pixels. A view's say about an object of this size is halved
_WHOLE_POWER = 4
_SIZE_POWER = 2


@dataclass(frozen=True)
class _Sightings:
    """What all views found, and where each sighting lies in each view.

    Attributes:
        view, classes, scores: [N].
        is_cut: [N], whether the image goes on past an edge of its view that it touches.
        boxes: [N, V, 4] XYXY pixels, which may reach out of the view.
        shown: [N, V, 4], the same within each view.
    """

    view: np.ndarray
    classes: np.ndarray
    scores: np.ndarray
    is_cut: np.ndarray
    boxes: np.ndarray
    shown: np.ndarray

    @property
    def shares(self) -> np.ndarray:
        """[N, V]: how much of each sighting each view shows."""
        return _area(self.shown) / _area(self.boxes).clip(min=1e-9)


def merge(found: Sequence[Detections], camera: Camera) -> Detections:
    """The objects in an image, best first.

    Args:
        found: what a network found in each view. Their cameras are `LonLatGrid`s.
        camera: that of the image.

    Returns:
        Boxes in the pixels of `camera`, and spherical boxes in the level frame.
    """
    views = [each.camera.grid for each in found if each.camera.grid]
    if not any(map(len, found)):
        return replace(Detections.empty(camera), spherical=torch.empty(0, 5, dtype=torch.float64))

    sightings = _gather(found, views, camera)
    shares = sightings.shares
    side = np.sqrt(_area(sightings.boxes))
    legible = side**_SIZE_POWER / (side**_SIZE_POWER + _SMALL_SIDE**_SIZE_POWER)
    weights = legible[np.arange(len(side)), sightings.view]
    weights *= np.where(sightings.is_cut, _CUT_WEIGHT, 1)

    groups = _group(sightings, shares, np.argsort(-weights * sightings.scores, kind="stable"))
    boxes, scores = [], []
    for members in groups:
        boxes.append(_box_of(members, sightings, weights))
        say = (legible * shares**_WHOLE_POWER)[members[0]]
        say[sightings.view[members]] = weights[members]
        scores.append(weights[members] @ sightings.scores[members] / say.sum())

    leaders, parts = np.array([members[0] for members in groups]), []
    for index in np.unique(sightings.view[leaders]):
        own = sightings.view[leaders] == index
        columns = np.array(boxes)[own], sightings.classes[leaders[own]], np.float32(scores)[own]
        parts.append(_carried(Detections(views[index], *map(torch.from_numpy, columns)), camera))
    merged = Detections.cat(parts)
    merged = merged[rectangle_area(merged.boxes) > 0]
    return merged[merged.scores.argsort(descending=True, stable=True)]


def _gather(found: Sequence[Detections], views: Sequence[LonLatGrid], camera: Camera) -> _Sightings:
    outlines = torch.cat([_outlines(each) for each in found])
    boxes, shown = [], []
    for view in views:
        pixels, seen = view.project_level(outlines)
        boxes.append(torch.cat([pixels.amin(dim=1), pixels.amax(dim=1)], dim=1))
        frame = pixels.new_tensor([view.width, view.height] * 2)
        shown.append(boxes[-1].clamp(min=0).minimum(frame) * seen.any(dim=1, keepdim=True))
    return _Sightings(
        np.repeat(np.arange(len(found)), [len(each) for each in found]),
        torch.cat([each.classes for each in found]).numpy(),
        torch.cat([each.scores for each in found]).numpy(),
        torch.cat([_is_cut(each, camera) for each in found]).numpy(),
        torch.stack(boxes, dim=1).numpy(),
        torch.stack(shown, dim=1).numpy(),
    )


def _outlines(found: Detections) -> Tensor:
    """[N, P, 3] level rays. A rounded shape keeps a box tight when it is turned."""
    angles = torch.arange(_OUTLINE_POINTS, dtype=torch.float64) * (2 * torch.pi / _OUTLINE_POINTS)
    circle = torch.stack([angles.cos(), angles.sin()], dim=1)
    shares = (circle.sign() * circle.abs() ** (2 / _ROUNDNESS) + 1) / 2
    low, high = found.boxes[:, None].split(2, dim=2)
    return found.camera.unproject_level(torch.lerp(low, high, shares))[0]


def _is_cut(found: Detections, camera: Camera) -> Tensor:
    view, (x1, y1, x2, y2) = found.camera, found.boxes.T
    x, y = (x1 + x2) / 2, (y1 + y2) / 2
    past = [x1 - _EDGE, y, x2 + _EDGE, y, x, y1 - _EDGE, x, y2 + _EDGE]
    pixels = torch.stack(past, dim=1).view(-1, 4, 2)
    rays, in_view = view.unproject_level(pixels)
    return (camera.project_level(rays)[1] & ~in_view).any(dim=1)


def _group(sightings: _Sightings, shares: np.ndarray, order: np.ndarray) -> list[np.ndarray]:
    """The sightings of each object, at most one from a view. The first in `order` leads them."""
    free, groups = np.ones(len(order), bool), []
    for leader in order:
        if not free[leader]:
            continue
        free[leader] = False
        members = [leader]
        for member in members:  # it grows, since a piece may lead on to a further one
            others = np.flatnonzero(free & (sightings.classes == sightings.classes[leader]))
            ious = _common_iou(sightings, shares, member, others)
            for rank in np.argsort(-ious * sightings.scores[others], kind="stable"):
                other, iou = others[rank], ious[rank]
                if iou < _SAME_OBJECT:
                    continue
                if sightings.view[other] not in sightings.view[members]:
                    members.append(other)
                    free[other] = False
                elif iou >= _SAME_SIGHTING:
                    free[other] = False
            if not sightings.is_cut[leader]:
                break
        groups.append(np.array(members))
    return groups


def _common_iou(
    sightings: _Sightings, shares: np.ndarray, one: int, others: np.ndarray
) -> np.ndarray:
    """The IoU of `one` with each of the `others`, in the part that both their views show."""
    view = sightings.view[one]
    box, boxes = sightings.shown[one, view], sightings.shown[others, view]
    shared = _area(
        np.hstack([np.maximum(box[:2], boxes[:, :2]), np.minimum(box[2:], boxes[:, 2:])])
    )
    own = np.maximum(_area(box) * shares[one, sightings.view[others]], shared)
    return shared / (own + _area(boxes) - shared).clip(min=1e-9)


def _box_of(members: np.ndarray, sightings: _Sightings, weights: np.ndarray) -> np.ndarray:
    """In the pixels of the first member's view."""
    boxes = sightings.boxes[members, sightings.view[members[0]]]
    whole = ~sightings.is_cut[members]
    if not whole.any():
        return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])
    return np.average(boxes, axis=0, weights=whole * (weights * sightings.scores)[members])


def _carried(found: Detections, camera: Camera) -> Detections:
    assert found.camera.grid is not None
    outlines = _outlines(found)
    if camera.grid and camera.wraps:
        boxes = enclose_outlines(outlines, camera.grid)
    else:
        boxes = enclose_seen(*camera.project_level(outlines), camera)
    spherical = wrapped_to_spherical(found.boxes, found.camera.grid)
    return replace(found, camera=camera, boxes=boxes, spherical=spherical)


def _area(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2:] - boxes[..., :2]).clip(min=0).prod(axis=-1)
