"""No default limit hides the objects of a large or crowded image."""

import logging

import numpy as np
import pytest
import torch
from detectron2.structures import Boxes, Instances

from omni_d2 import Predictor
from omni_d2.limits import limit_for


@pytest.mark.parametrize(("limit", "kept"), [(100, 150), (180, 180), (20, 20), (-1, 300)])
def test_only_a_lowered_limit_cuts_sure_detections(limit, kept):
    assert limit_for(torch.tensor([0.9, 0.1] * 150), limit) == kept


def with_objects(predictor, count):
    """Its heads find one sure object for each two proposals, up to `count`. Gives their numbers."""
    given = []

    def heads(images, features, proposals, targets):
        given.append(len(proposals[0]))
        boxes = Boxes(torch.tensor([[0.0, 0, 9, 9]] * min(count, given[-1] // 2)))
        found = Instances(images.image_sizes[0], pred_boxes=boxes, scores=torch.ones(len(boxes)))
        found.pred_classes = torch.zeros(len(boxes)).long()
        return [found], {}

    predictor.model.roi_heads.forward = heads
    return given


@pytest.fixture
def predictor(trained):
    def predictor(width, *options):
        usual = ["MODEL.RPN.POST_NMS_TOPK_TEST", "100", "TEST.DETECTIONS_PER_IMAGE", "100"]
        usual += ["MODEL.RPN.SCORE_THRESH_TEST", "0", "MODEL.ROI_HEADS.PROPOSAL_SHARE", "0.0"]
        size = ["INPUT.WIDTH", str(width), "INPUT.HEIGHT", "0"]
        return Predictor(trained / "model_final.pth", options=[*usual, *size, *options])

    return predictor


IMAGE = np.random.default_rng(0).integers(256, size=(256, 512, 3), dtype=np.uint8)


@pytest.mark.parametrize(
    ("width", "options", "proposals"),
    [(512, [], 100), (1280, [], 256), (512, ["TEST.DETECTIONS_PER_IMAGE", "300"], 300)],
)
def test_proposals_follow_the_size_and_the_limit_on_detections(
    width, options, proposals, predictor
):
    given = with_objects(model := predictor(width, *options), 5)
    model(IMAGE)
    assert given == [proposals]


def test_a_crowd_gets_more_proposals_until_all_are_found(predictor):
    given = with_objects(model := predictor(512), 192)
    assert (len(model(IMAGE)), given[0]) == (192, 100)


def test_a_limit_that_is_reached_is_reported(predictor, caplog):
    model = predictor(512, "TEST.DETECTIONS_PER_IMAGE", "7")
    model.model.roi_heads.box_predictor.cls_score.bias.data[0] = 99
    with caplog.at_level(logging.WARNING):
        assert len(model(IMAGE)) == 7
    assert "7 sure detections, which is TEST.DETECTIONS_PER_IMAGE" in caplog.text


def test_sure_detections_pass_the_usual_limit(predictor):
    model = predictor(
        768, "MODEL.RPN.POST_NMS_TOPK_TEST", "400", "MODEL.ROI_HEADS.NMS_THRESH_TEST", "0.9"
    )
    model.model.roi_heads.box_predictor.cls_score.bias.data[0] = 99
    assert len(model(IMAGE)) > 100
