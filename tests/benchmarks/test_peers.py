import torch

from omni_d2.benchmarks.sph2pob import sph2pob_iou
from omni_d2.geometry import spherical_iou


def test_sph2pob_tends_to_the_exact_iou_for_small_boxes():
    a = torch.rand(200, 5) * torch.tensor([360, 150, 3, 3, 180]) + torch.tensor([0, -75, 2, 2, 0])
    b = a + torch.randn(200, 5) * torch.tensor([1, 1, 0.3, 0.3, 40])
    exact = spherical_iou(a, b, aligned=True)
    assert exact.mean() > 0.2
    torch.testing.assert_close(sph2pob_iou(a, b), exact, atol=2e-3, rtol=0)
