"""Matches anchors or proposals to the labelled objects of one image."""

from typing import NamedTuple

import torch
from detectron2.modeling.matcher import Matcher
from detectron2.structures import Instances
from torch import Tensor

from .box_spaces import BoxSpace

IGNORED = -1  # as a class of a target, and as detectron2's label of a match


class Matches(NamedTuple):
    """What each of N boxes should learn. All but `labels` mean something only where that is 1.

    Attributes:
        labels: [N], 1 for an object, 0 for background and -1 for neither.
        classes, scores: [N], those of the matched targets.
        boxes: [N, 4 or 5], to regress to.
    """

    labels: Tensor
    classes: Tensor
    scores: Tensor
    boxes: Tensor


def match_boxes(boxes: Tensor, targets: Instances, matcher: Matcher, space: BoxSpace) -> Matches:
    """Decide what each anchor or proposal of an image should learn.

    Args:
        boxes: [N, 4] XYXY in pixels, or [N, 5] spherical boxes in degrees, as `space` has them.
        targets: with `gt_boxes`, `gt_classes` and `gt_scores`. A box that lies mostly inside a
            target of class `IGNORED` is not background.
        matcher: turns IoUs into labels.
        space: measures the overlaps.
    """
    ignored = targets.gt_classes == IGNORED
    objects = targets[~ignored]
    quality = space.iou(objects.gt_boxes.tensor, boxes)
    # The matcher would give every box to an object that no box touches.
    reached = quality.any(dim=1)
    objects = objects[reached]
    matches, labels = matcher(quality[reached])
    if ignored.any():
        inside = space.mostly_inside(boxes, targets.gt_boxes.tensor[ignored])
        labels[(labels == 0) & inside] = IGNORED
    if len(objects) == 0:
        return Matches(labels, torch.zeros_like(matches), boxes.new_zeros(len(boxes)), boxes)
    matched = objects[matches]
    wanted = space.regression_targets(matched.gt_boxes.tensor, boxes)
    return Matches(labels, matched.gt_classes, matched.gt_scores, wanted)
