import torch
from detectron2.modeling.matcher import Matcher
from detectron2.structures import Boxes, Instances

from omni_d2.modeling.box_spaces import BoxSpaces
from omni_d2.modeling.matching import IGNORED, match_boxes


def test_matches_across_the_seam_and_spares_ignored_regions():
    targets = Instances((50, 100), gt_classes=torch.tensor([2, IGNORED]))
    targets.gt_boxes = Boxes(torch.tensor([[98.0, 0, 120, 10], [40, 0, 70, 50]]))
    targets.gt_scores = torch.tensor([0.5, 0])
    boxes = torch.tensor([[0.0, 0, 20, 10], [45, 5, 50, 10], [75, 0, 85, 10]])
    space = BoxSpaces("wrapped")((50, 100))
    labels, classes, scores, goals = match_boxes(boxes, targets, Matcher([0.5], [0, 1]), space)
    assert labels.tolist() == [1, IGNORED, 0]
    assert (classes[0], scores[0], goals[0].tolist()) == (2, 0.5, [-2, 0, 20, 10])
