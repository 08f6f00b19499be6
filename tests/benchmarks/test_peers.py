import torch

from omni_d2.benchmarks.ground_iou import mask_iou
from omni_d2.benchmarks.sph2pob import sph2pob_iou
from omni_d2.geometry import ground_iou, spherical_iou
from omni_d2.synth import GENERIC_MIRROR


def test_sph2pob_tends_to_the_exact_iou_for_small_boxes():
    a = torch.rand(200, 5) * torch.tensor([360, 150, 3, 3, 180]) + torch.tensor([0, -75, 2, 2, 0])
    b = a + torch.randn(200, 5) * torch.tensor([1, 1, 0.3, 0.3, 40])
    exact = spherical_iou(a, b, aligned=True)
    assert exact.mean() > 0.2
    torch.testing.assert_close(sph2pob_iou(a, b), exact, atol=2e-3, rtol=0)


def test_the_masks_measure_the_ground_iou():
    camera = GENERIC_MIRROR.resized(1280, 1280)
    a, b = torch.tensor([[[2, 30, 0.6, 1.7]], [[2.2, 33, 0.7, 1.6]]])
    assert abs(mask_iou(a, b, camera) - ground_iou(a, b, camera, aligned=True)) < 0.01
