"""The spherical head at the paper's size, against e3nn's layers and its own matrix products."""

from collections.abc import Iterator

import torch
from torch import nn

from ..spherical import GridSphericalNet
from ..spherical.convolution import row_product
from ..spherical.transforms import to_compute_dtype
from .measure import Row, Setup, Work, compared, measure

_CASES = ((True, 16), (True, 128), (True, 1024), (False, 100), (False, 1000))  # training, ROIs
_PEER_ROIS_ON_CPU = 128  # at once; 1,024 would take it 18 GB


def _head(dense: bool, training: bool, rois: int, setup: Setup) -> Work:
    from .e3nn_head import E3nnGridSphericalNet

    fast = GridSphericalNet().to(setup.device)
    net: nn.Module = (E3nnGridSphericalNet(fast) if dense else fast).train(training)
    features = torch.randn(rois, 512, 7, 7, device=setup.device)
    centres = ((torch.rand(rois, 2) - 0.5) * torch.tensor([360, 180])).to(setup.device)
    at_once = _PEER_ROIS_ON_CPU if dense and setup.device == "cpu" else rois

    @torch.set_grad_enabled(training)
    def step() -> None:
        net.zero_grad()
        for part, places in zip(features.split(at_once), centres.split(at_once), strict=True):
            with setup.autocast():
                loss = net(part.detach().requires_grad_(training), places).square().mean()
            if training:
                loss.backward()

    return step


def _matrix_products(training: bool, rois: int, setup: Setup) -> Work:
    """Those of the two convolutions, which any exact method in the spectrum needs."""
    net, factors = GridSphericalNet(), []
    for layer in (net.s2, *net.so3):
        for size in range(1, 2 * layer.degrees, 2):
            inputs = layer.in_channels * (1 if layer is net.s2 else size)
            shapes = (rois, size, inputs), (size * layer.out_channels, inputs)
            with setup.autocast():
                pair = [to_compute_dtype(torch.randn(s, device=setup.device)) for s in shapes]
            factors.append([factor.requires_grad_(training) for factor in pair])

    def products() -> None:
        for pair in factors:
            product = row_product(*pair)
            if training:
                torch.autograd.grad(product, pair, product.detach())

    return products


def run(setup: Setup) -> Iterator[Row]:
    """A row for each number of ROIs in training and inference: time and memory beside e3nn's."""
    for training, rois in _CASES:
        ours, peer = (
            measure(_head, dense, training, rois, setup, device=setup.device)
            for dense in (False, True)
        )
        floor = measure(_matrix_products, training, rois, setup, device=setup.device)
        row: Row = {"work": "training" if training else "inference", "ROIs": rois}
        yield row | compared(ours, peer, "e3nn") | {"over the floor": ours.seconds / floor.seconds}
