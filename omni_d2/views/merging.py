"""Makes one detection of all that overlapping views show of an object.

Two sightings are of one object if they overlap well in the part that both views show. The
object's box is the mean of the sightings that no view's edge cuts, or else the union of the
pieces. Its score is a mean over the views that show it, so one that finds nothing there counts
against it. A view has more say the larger and the more upright it shows the object.

Shapes: N sightings, V views.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from ..detections import Detections
from ..geometry import Camera, enclose_outlines, wrapped_to_spherical
from ..geometry.rectangle_fitting import enclose_seen
from ..geometry.wrapped_boxes import rectangle_area
from ..limits import LEAST_SCORE
from .sightings import Sightings, area, rounded_outlines

_SAME_OBJECT = 0.45  # IoU, between views
_INSIDE = 0.7  # a piece that lies so far inside a whole object may be a part of it
_SAME_SIGHTING = 0.7  # IoU, within a view
_CLEAR_SIDE = 130.0  # pixels. A view that shows an object at this size has half its full say
_CUT_SAY, _SIDEWAYS_SAY = 0.1, 0.2
_WHOLE = 0.99  # the share of an object that a view must show, to speak against it
_CREDIBLE = 0.3  # a sighting with a smaller share of the best one's score counts as none
_ALL_ROUND = 0.75  # of a turn
_LEAST_SEEN = 0.3  # the share of an outline that must lie in the picture
_LOOMING_WIDTH, _LOOMING_SCORE = 60.0, 0.6  # degrees, and a factor
_SPECK_AREA = 100.0  # pixels of the image


def merge(found: Sequence[Detections], camera: Camera) -> Detections:
    """The objects in an image, in no order.

    Args:
        found: what a network found in each view. Their cameras are `LonLatGrid`s.
        camera: that of the image.

    Returns:
        Boxes in the pixels of `camera`, and spherical boxes in the level frame.
    """
    sightings = Sightings.of(found, camera)
    cubed_side = area(sightings.boxes) ** 1.5
    clarity = cubed_side / (cubed_side + _CLEAR_SIDE**3)
    clarity *= _SIDEWAYS_SAY + (1 - _SIDEWAYS_SAY) * sightings.upright.clip(min=0) ** 2
    weights = clarity[np.arange(len(clarity)), sightings.view]
    weights *= np.where(sightings.is_cut, _CUT_SAY, 1)

    groups = _group(sightings, np.argsort(-weights * sightings.scores**2, kind="stable"))
    boxes, scores = np.zeros((len(groups), 4)), np.zeros(len(groups), np.float32)
    homes = np.zeros(len(groups), int)
    for index, group in enumerate(groups):
        members = _credible(group, sightings)
        chosen = _deciding(members, sightings)
        homes[index] = _home_of(chosen, sightings)
        boxes[index] = _box_of(chosen, homes[index], sightings, weights)
        say = weights[chosen].sum() + _say_against(members, sightings, clarity)
        scores[index] = np.sqrt(weights[chosen] @ sightings.scores[chosen] ** 2 / say)

    leaders = np.array([members[0] for members in groups], int)
    classes = torch.from_numpy(sightings.classes[leaders])
    objects = Detections(camera, torch.from_numpy(boxes), classes, torch.from_numpy(scores))
    parts = [replace(objects, spherical=objects.boxes.new_empty(0, 5))[:0]]
    for view in np.unique(homes):
        own = objects[torch.from_numpy(homes == view)]
        parts.append(_carried(replace(own, camera=found[view].camera), camera))
    return _with_doubts(Detections.cat(parts))


def _group(sightings: Sightings, order: np.ndarray) -> list[np.ndarray]:
    """The sightings of each object, at most one from a view. The first in `order` leads them."""
    free, groups = np.ones(len(order), bool), []
    for leader in order:
        if not free[leader]:
            continue
        free[leader] = False
        members = [leader]
        for member in members:  # it grows, since a piece may lead on to a further one
            if sightings.scores[member] < _CREDIBLE * sightings.scores[leader]:
                continue
            others = np.flatnonzero(free & (sightings.classes == sightings.classes[leader]))
            ious, inside = sightings.overlaps(member, others)
            is_part = (inside > _INSIDE) & sightings.is_cut[others] & ~sightings.is_cut[member]
            ious = np.maximum(ious, _SAME_OBJECT * is_part)
            others, ious = others[ious >= _SAME_OBJECT], ious[ious >= _SAME_OBJECT]
            for rank in np.argsort(-ious * sightings.scores[others], kind="stable"):
                other = others[rank]
                is_new_view = sightings.view[other] not in sightings.view[members]
                if is_new_view:
                    members.append(other)
                free[other] = not is_new_view and ious[rank] < _SAME_SIGHTING
            if not sightings.is_cut[leader]:
                break
        groups.append(np.array(members))
    return groups


def _credible(members: np.ndarray, sightings: Sightings) -> np.ndarray:
    """Those `members` that are not far less sure than the surest."""
    scores = sightings.scores[members]
    return members[scores >= _CREDIBLE * scores.max()]


def _deciding(members: np.ndarray, sightings: Sightings) -> np.ndarray:
    """Those `members` that are whole, or all if they are all pieces."""
    is_cut = sightings.is_cut[members]
    return members if is_cut.all() else members[~is_cut]


def _home_of(members: np.ndarray, sightings: Sightings) -> int:
    """The view in which an object's box is drawn: the most upright one, and then the first."""
    views = sightings.view[members]
    return int(views[sightings.upright[members, views].round(3).argmax()])


def _box_of(
    members: np.ndarray, view: int, sightings: Sightings, weights: np.ndarray
) -> np.ndarray:
    """In the pixels of that `view`."""
    boxes = sightings.boxes[members, view]
    if not sightings.is_cut[members].all():
        return np.average(boxes, axis=0, weights=(weights * sightings.scores)[members])
    # A piece around a pole has every longitude, so it only makes the box taller.
    turn, widths = sightings.turns[view], boxes[:, 2] - boxes[:, 0]
    beside = widths < _ALL_ROUND * turn
    starts, widths = (boxes[beside, 0], widths[beside]) if beside.any() else (boxes[:, 0], widths)
    reach = ((starts - starts[:, None]) % turn + widths).max(axis=1)  # from each start, eastwards
    west = starts[reach.argmin()]
    return np.array([west, boxes[:, 1].min(), west + min(reach.min(), turn), boxes[:, 3].max()])


def _say_against(members: np.ndarray, sightings: Sightings, clarity: np.ndarray) -> float:
    """The say of the views that show all of an object, and have none of its `members`."""
    shows_all = (sightings.shares[members] > _WHOLE).all(axis=0)
    shows_all[sightings.view[members]] = False
    return clarity[members[0]] @ shows_all


def _carried(found: Detections, camera: Camera) -> Detections:
    """From a view into the image of `camera`. What lies in the black around a lens is dropped."""
    assert found.camera.grid is not None
    outlines = rounded_outlines(found)
    pixels, seen = camera.project_level(outlines)
    if camera.grid and camera.wraps:
        boxes = enclose_outlines(outlines, camera.grid)
    else:
        boxes = enclose_seen(pixels, seen, camera)
    spherical = wrapped_to_spherical(found.boxes, found.camera.grid)
    is_real = (seen.float().mean(dim=1) >= _LEAST_SEEN) & (rectangle_area(boxes) > 0)
    return replace(found, camera=camera, boxes=boxes, spherical=spherical)[is_real]


def _with_doubts(found: Detections) -> Detections:
    """Lower the scores of two kinds of detection, and drop what then has hardly any.

    What looms over the image from top to bottom is mostly whoever holds the camera. And a speck
    that a close view enlarges can pass for anything.
    """
    fills_height = found.boxes[:, 3] - found.boxes[:, 1] > 0.95 * found.camera.height
    looms = fills_height & (found.spherical_boxes()[:, 2] > _LOOMING_WIDTH)
    legible = (rectangle_area(found.boxes) / _SPECK_AREA).clamp(max=1).float()
    scores = found.scores * legible * torch.where(looms, _LOOMING_SCORE, 1)
    return replace(found, scores=scores)[scores >= LEAST_SCORE]
