import copy

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from omni_d2.engine import load_config
from omni_d2.modeling import build_model, winograd
from omni_d2.modeling.inference import prepare_for_inference


@given(st.integers(1, 19), st.integers(1, 19), st.booleans(), st.sampled_from([1, 2**23]))
def test_winograd_equals_the_convolution(height, width, wraps, budget):
    maps, weight, bias = torch.randn(2, 5, height, width), torch.randn(3, 5, 3, 3), torch.randn(3)
    padded = F.pad(maps, (1, 1, 0, 0), "circular" if wraps else "constant")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(winograd, "_BYTES_AT_ONCE", budget)
        fast = winograd.convolve(maps, winograd.transform_kernels(weight), bias, wraps)
    torch.testing.assert_close(
        fast, F.conv2d(padded, weight, bias, padding=(1, 0)), atol=2e-4, rtol=0
    )


@pytest.mark.parametrize(
    "config", ["gscnn/r18_fast.yaml", "COCO-Detection/faster_rcnn_R_50_FPN_1x.yaml"]
)
def test_a_prepared_model_has_the_same_features_and_proposals(config, small):
    model = build_model(load_config(config, small)).eval()
    for name, statistics in model.named_buffers():
        if "running" in name:
            statistics.uniform_(0.8, 1.5)
    prepare_for_inference(fast := copy.deepcopy(model), "float32")
    assert all(hasattr(conv, "kernels") for conv in fast.backbone.output_convs)
    assert hasattr(fast.proposal_generator.rpn_head.conv, "kernels")
    image = torch.randn(1, 3, 64, 128)
    with torch.no_grad():
        outputs = [
            each.proposal_generator.rpn_head(list(each.backbone(image).values()))
            for each in (model, fast)
        ]
    scale = float(outputs[0][0][0].abs().max())
    torch.testing.assert_close(*outputs, atol=1e-3 * scale, rtol=0)
