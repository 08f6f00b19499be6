import pytest
import torch
from detectron2.layers import ShapeSpec
from detectron2.structures import Boxes, ImageList, Instances

from omni_d2.engine import load_config
from omni_d2.geometry import wrapped_iou
from omni_d2.modeling import AlignedRPN
from omni_d2.modeling.matching import IGNORED

SIZE = (64, 128)
IMAGES = ImageList(torch.zeros(1, 3, *SIZE), [SIZE])


def targets(boxes, classes, scores):
    fields = {"gt_classes": torch.tensor(classes).long(), "gt_scores": torch.tensor(scores)}
    return [Instances(SIZE, gt_boxes=Boxes(torch.tensor(boxes)), **fields)]


@pytest.fixture
def rpn():
    anchors = ["MODEL.ANCHOR_GENERATOR.SIZES", "[[16], [32]]"]
    anchors += ["MODEL.ANCHOR_GENERATOR.ASPECT_RATIOS", "[[1.0]]"]
    shapes = {f"p{n}": ShapeSpec(channels=32, stride=2**n) for n in (3, 4)}
    return AlignedRPN(load_config("configs/gscnn/r18_fast.yaml", anchors), shapes)


@pytest.fixture
def features():
    return {f"p{n}": torch.randn(1, 32, SIZE[0] >> n, SIZE[1] >> n) for n in (3, 4)}


def test_scores_learn_the_sureness_of_objects_that_fit_no_anchor(rpn, features):
    boxes = [[120.0, 10, 134, 56], [50, 26, 90, 36]]  # the first crosses the seam
    optimizer = torch.optim.Adam(rpn.parameters(), 0.003)
    for _ in range(150):
        optimizer.zero_grad()
        sum(rpn(IMAGES, features, targets(boxes, [0, 0], [1.0, 0.5]))[1].values()).backward()
        optimizer.step()
    (found,), _ = rpn.eval()(IMAGES, features)
    ious = wrapped_iou(torch.tensor(boxes), found.proposal_boxes.tensor, SIZE[1])
    scores = ((ious > 0.8) * found.objectness_logits.sigmoid()).amax(dim=1)
    assert scores.tolist() == pytest.approx([0.95, 0.5], abs=0.15)


def test_an_ignored_region_is_no_background(rpn, features):
    torch.nn.init.zeros_(rpn.rpn_head.objectness_logits.bias)
    empty = rpn(IMAGES, features, targets([], [], []))[1]
    ignored = rpn(IMAGES, features, targets([[0.0, 0, 128, 64]], [IGNORED], [0.0]))[1]
    assert empty["loss_rpn_cls"] > 1
    assert ignored["loss_rpn_cls"] == ignored["loss_rpn_loc"] == empty["loss_rpn_loc"] == 0
