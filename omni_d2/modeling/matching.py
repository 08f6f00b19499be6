"""Matches anchors or proposals to the labelled objects of one image."""

import torch
from detectron2.modeling.matcher import Matcher
from detectron2.structures import Instances
from torch import Tensor

from .box_spaces import BoxSpace

IGNORED = -1  # as a class of a target, and as detectron2's label of a match


def match_boxes(
    boxes: Tensor, targets: Instances, matcher: Matcher, space: BoxSpace
) -> tuple[Tensor, Tensor, Tensor]:
    """Decide what each anchor or proposal of an image should learn.

    Args:
        boxes: [N, 4] XYXY in pixels, or [N, 5] spherical boxes in degrees, as `space` has them.
        targets: with `gt_boxes` and `gt_classes`. A box that lies mostly inside a target of class
            `IGNORED` is not background.
        matcher: turns IoUs into labels.
        space: measures the overlaps.

    Returns:
        The [N] labels (1 object, 0 background, -1 neither), the [N] classes, and the [N, 4 or 5]
            boxes to regress to. The last two mean something only where the label is 1.
    """
    ignored = targets.gt_classes == IGNORED
    objects, classes = targets.gt_boxes.tensor[~ignored], targets.gt_classes[~ignored]
    quality = space.iou(objects, boxes)
    # The matcher would give every box to an object that no box touches.
    reached = quality.any(dim=1)
    objects, classes = objects[reached], classes[reached]
    matches, labels = matcher(quality[reached])
    if ignored.any():
        inside = space.mostly_inside(boxes, targets.gt_boxes.tensor[ignored])
        labels[(labels == 0) & inside] = IGNORED
    if len(objects) == 0:
        return labels, torch.zeros_like(matches), boxes
    return labels, classes[matches], space.regression_targets(objects[matches], boxes)
