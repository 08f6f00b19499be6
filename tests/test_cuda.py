"""A GPU gives the CPU's results."""

from pathlib import Path

import pytest
import torch

from omni_d2 import Predictor, geometry
from omni_d2.engine import load_config, train_or_evaluate
from omni_d2.spherical import GridSphericalNet
from omni_d2.synth import GENERIC_MIRROR

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
CONFIGS = Path(__file__).parents[1] / "configs"


@pytest.fixture(autouse=True)
def _without_tensor_float32(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


def test_the_spherical_net_and_its_gradients():
    net, results = GridSphericalNet((16, 8, 12)), []
    features, centres = torch.randn(5, 16, 7, 7), 160 * torch.rand(5, 2) - 80
    for device in ("cpu", "cuda"):
        inputs = features.to(device).requires_grad_()
        output = net.to(device)(inputs, centres.to(device))
        gradients = torch.autograd.grad(output.square().sum(), [inputs, *net.parameters()])
        results.append([output, *gradients])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3, check_device=False)


def test_overlaps_and_cameras():
    spherical = torch.rand(200, 5) * torch.tensor([360, 170, 80, 80, 90]) + torch.tensor(
        [-180, -85, 5, 5, 0]
    )
    ground = torch.rand(200, 4) * torch.tensor([3, 360, 0.5, 0.5]) + torch.tensor(
        [1, -180, 0.4, 1.4]
    )
    pixels = 640 * torch.rand(200, 2)
    fisheye = geometry.KannalaBrandt(640, 640, focal=(200, 200), centre=(320, 320))
    for function, given in [
        (lambda boxes: geometry.spherical_iou(boxes, boxes), spherical),
        (lambda boxes: geometry.ground_iou(boxes, boxes, GENERIC_MIRROR), ground),
        (lambda boxes: geometry.enclose_ground_boxes(boxes, GENERIC_MIRROR), ground),
        (GENERIC_MIRROR.unproject, pixels),
        (lambda points: fisheye.project(fisheye.unproject(points)[0]), pixels),
    ]:
        torch.testing.assert_close(
            function(given.cuda()), function(given), atol=1e-3, rtol=0, check_device=False
        )


@pytest.mark.parametrize(
    "name",
    [
        "gscnn/r18_fast",
        "gscnn/r18_spherical_boxes",
        "gscnn/r18_tiles",
        "gscnn/r18_fisheye",
        "laptop/scnn",
        "laptop/faster_rcnn_plus",
        "laptop/ssd512",
        "omnidrl/fast",
    ],
)
def test_a_model_trained_in_bfloat16_on_a_gpu_predicts_alike_on_a_cpu(
    name, scenes, mirror_scenes, small, tmp_path
):
    data = mirror_scenes if name.startswith(("omnidrl", "gscnn/r18_fisheye")) else scenes
    options = [
        *small,
        "MODEL.DEVICE",
        "cuda",
        "MODEL.PRECISION",
        "bfloat16",
        "OUTPUT_DIR",
        str(tmp_path),
    ]
    train_or_evaluate(load_config(CONFIGS / f"{name}.yaml", options), data)
    eager = ["MODEL.OMNIDRL.SEEDS.LEAST_SCORE", "0", "MODEL.ROI_HEADS.SCORE_THRESH_TEST", "0"]
    on_cpu, on_gpu = (
        Predictor(
            tmp_path / "model_final.pth",
            options=[*eager, "MODEL.DEVICE", device, "MODEL.PRECISION", "float32"],
        )(data / "test/00000.jpg")
        for device in ("cpu", "cuda")
    )
    torch.testing.assert_close(on_gpu.scores[:3], on_cpu.scores[:3], atol=1e-3, rtol=0)
    assert (on_gpu.pred_boxes.tensor - on_cpu.pred_boxes.tensor[0]).abs().amax(dim=1).min() < 0.1
