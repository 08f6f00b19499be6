"""The detector has no seam, in its layers and as a whole."""

import pytest
import torch
from detectron2.modeling.backbone.resnet import BasicStem
from detectron2.modeling.poolers import ROIPooler
from detectron2.structures import Boxes
from torch import nn

from omni_d2.engine import load_config
from omni_d2.errors import InputError
from omni_d2.geometry import wrapped_iou
from omni_d2.modeling import build_model
from omni_d2.modeling.box_spaces import BoxSpaces
from omni_d2.modeling.circular import pad_circularly
from omni_d2.modeling.poolers import SampledPooler, WrappedPooler

WIDTH = 256


def lively_model(config, options):
    """Untrained, but with scores and boxes that depend strongly on the image."""
    model = build_model(load_config(config, options)).eval()
    nn.init.zeros_(model.proposal_generator.rpn_head.objectness_logits.bias)
    for name, parameter in model.named_parameters():
        if name.endswith("bn2.weight"):  # timm starts residual branches at zero
            nn.init.constant_(parameter, 0.5)
        if "_score." in name or "objectness" in name or "bbox_pred" in name or "deltas" in name:
            parameter.data *= 20
    return model


@pytest.mark.parametrize(
    ("config", "options"),
    [
        ("configs/gscnn/r18_fast.yaml", []),
        ("configs/gscnn/r18_spherical_boxes.yaml", []),
        ("configs/baselines/faster_rcnn_r18.yaml", ["MODEL.BOX_TYPE", "wrapped"]),
    ],
)
def test_rolling_the_panorama_rolls_the_detections(config, options, small):
    model = lively_model(config, [*small, *options, "MODEL.RPN.POST_NMS_TOPK_TEST", "60"])
    image, shifts = 255 * torch.rand(3, 128, WIDTH), range(0, WIDTH, 3 * model.coarsest_stride)
    with torch.no_grad():
        results = [model([{"image": image.roll(shift, 2)}])[0]["instances"] for shift in shifts]
    plain = results[0]
    assert plain.scores.std() > 0.01
    assert any((rolled.pred_boxes.tensor[:, 2] > WIDTH).any() for rolled in results)
    for shift, rolled in zip(shifts, results, strict=True):
        assert len(rolled) == len(plain) > 10
        moved = plain.pred_boxes.tensor + torch.tensor([shift, 0, shift, 0])
        same_class = plain.pred_classes[:, None] == rolled.pred_classes
        overlap, twin = (wrapped_iou(moved, rolled.pred_boxes.tensor, WIDTH) * same_class).max(1)
        assert overlap.min() > 0.999
        assert (plain.scores - rolled.scores[twin]).abs().max() < 1e-3


def test_a_width_that_would_be_padded_is_refused(small):
    model = build_model(load_config("configs/gscnn/r18_fast.yaml", small)).eval()
    with pytest.raises(InputError, match="leaves a seam"):
        model([{"image": torch.zeros(3, 64, 100)}])


@pytest.mark.parametrize("width", [2, 16])
def test_circular_padding_equals_the_middle_of_a_repeated_image(width):
    network = nn.Sequential(nn.Conv2d(2, 3, 7, padding=3), nn.MaxPool2d(3, 2, 1)).double()
    image = torch.randn(1, 2, 6, width, dtype=torch.float64, requires_grad=True)
    expected = network(image.repeat(1, 1, 1, 7)).chunk(7, dim=3)[3]
    pad_circularly(network)
    actual = network(image)
    torch.testing.assert_close(actual, expected)
    gradients = [torch.autograd.grad(maps.square().sum(), image) for maps in (actual, expected)]
    torch.testing.assert_close(*gradients)


def test_detectron2s_stem_loses_its_seam_and_keeps_its_parameter_names():
    network, image = nn.Sequential(BasicStem(norm="FrozenBN")), torch.randn(1, 3, 8, 16)
    names, expected = list(network.state_dict()), network(image.repeat(1, 1, 1, 3)).chunk(3, 3)[1]
    pad_circularly(network)
    assert list(network.state_dict()) == names
    torch.testing.assert_close(network(image), expected)


def test_bfloat16_does_not_round_the_boxes_of_a_stock_pooler(small):
    model = build_model(load_config("configs/baselines/faster_rcnn_r18.yaml", small))
    features = [torch.randn(1, 2, 64 // stride, 1024 // stride).bfloat16() for stride in (8, 16)]
    boxes = [Boxes(torch.tensor([[901.0, 3, 931, 41]]))]
    with torch.autocast("cpu", torch.bfloat16):
        pooled = model.roi_heads.box_pooler(features, boxes)
    assert pooled.equal(model.roi_heads.box_pooler([maps.float() for maps in features], boxes))


def test_poolers_equal_roi_align_on_a_repeated_image():
    features = [torch.randn(2, 3, 512 // stride, 1024 // stride) for stride in (8, 16)]
    boxes = [
        torch.tensor([[1000.0, 40, 1090, 99], [0, 0, 30, 20], [900, 100, 1400, 500]]),
        torch.tensor([[500.0, 300, 560, 512]]),
    ]
    stock = ROIPooler(7, (1 / 8, 1 / 16), 2, "ROIAlignV2")
    repeated = [maps.repeat(1, 1, 1, 3) for maps in features]
    expected = stock(repeated, [Boxes(each + torch.tensor([1024, 0, 1024, 0])) for each in boxes])
    for pooler in (WrappedPooler(stock), SampledPooler(BoxSpaces("wrapped"), 7, (8, 16), 2)):
        pooled = pooler(features, list(map(Boxes, boxes)))
        torch.testing.assert_close(pooled, expected, atol=2e-4, rtol=0)
