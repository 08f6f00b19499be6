import pytest
import torch
from detectron2.layers import ShapeSpec
from detectron2.structures import Instances

from omni_d2.geometry import spherical_iou
from omni_d2.modeling.box_spaces import BoxSpaces
from omni_d2.modeling.output_layers import PanoramaOutputLayers


def layers(box_type, **options):
    spaces = BoxSpaces(box_type)
    transform = spaces.type.transform((10, 10, 5, 5))
    shape = ShapeSpec(channels=1)
    return PanoramaOutputLayers(
        shape, spaces=spaces, box2box_transform=transform, num_classes=1, **options
    )


@pytest.mark.parametrize(
    ("box_type", "boxes", "mean"),
    [
        ("wrapped", [[356, 0, 396, 9], [2, 0, 42, 9]], [358, 0, 398, 9]),
        ("spherical", [[176, 0, 40, 9, 0], [-178, 0, 40, 9, 0]], [178, 0, 40, 9, 0]),
    ],
)
def test_boxes_vote_across_the_seam(box_type, boxes, mean):
    predictor = layers(box_type, vote_iou=0.5, test_score_thresh=0.05)
    boxes = torch.tensor(boxes).float()
    proposals = [Instances((180, 360), proposal_boxes=predictor.spaces.type.structure(boxes))]
    logits = torch.tensor([[0.8, 0.2], [0.4, 0.6]]).log()
    (found,), _ = predictor.inference((logits, torch.zeros_like(boxes)), proposals)
    assert found.pred_boxes.tensor.tolist() == [pytest.approx(mean, abs=1e-3)]
    (none,), _ = predictor.inference((logits * torch.tensor([99, 0]), 0 * boxes), proposals)
    assert len(none) == 0


def test_the_iou_loss_leads_a_spherical_box_to_its_target():
    predictor = layers("spherical", box_reg_loss_type="giou")
    proposal, target = torch.tensor([[[170.0, 80, 30, 20, 0]], [[-170, 76, 40, 15, 25]]])
    deltas = torch.zeros(1, 5, requires_grad=True)
    optimizer = torch.optim.Adam([deltas], 0.05)
    for _ in range(100):
        optimizer.zero_grad()
        predictor.box_reg_loss(proposal, target, deltas, torch.tensor([0])).backward()
        optimizer.step()
    assert spherical_iou(predictor.box2box_transform.apply_deltas(deltas, proposal), target) > 0.93
