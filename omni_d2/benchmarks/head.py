"""The spherical head at the paper's size, forward and backward, against e3nn's layers."""

from collections.abc import Iterator

import torch

from ..spherical import GridSphericalNet
from .measure import Work, measure

ROI_COUNTS = (16, 128, 256, 1024)
PEER_ROIS = 128


def _training_step(dense: bool, rois: int, device: str) -> Work:
    from .e3nn_head import E3nnGridSphericalNet

    fast = GridSphericalNet().to(device)
    net = E3nnGridSphericalNet(fast) if dense else fast
    features = torch.randn(rois, 512, 7, 7, device=device, requires_grad=True)
    centres = (torch.rand(rois, 2, device=device) - 0.5) * torch.tensor([360, 180], device=device)

    def step() -> None:
        net.zero_grad()
        features.grad = None
        net(features, centres).square().mean().backward()

    return step


def run(device: str) -> Iterator[dict[str, float | str]]:
    for rois in ROI_COUNTS:
        ours = measure(_training_step, False, rois, device=device)
        row: dict[str, float | str] = {
            "ROIs": rois,
            "seconds": ours.seconds,
            "ms per ROI": 1000 * ours.seconds / rois,
            "peak MB": ours.peak_mb,
        }
        if rois == PEER_ROIS:
            peer = measure(_training_step, True, rois, device=device)
            row |= {
                "e3nn seconds": peer.seconds,
                "e3nn peak MB": peer.peak_mb,
                "speed ratio": peer.seconds / ours.seconds,
                "memory ratio": ours.peak_mb / peer.peak_mb,
            }
        yield row
