"""Exact spherical IoU against Sph2Pob's approximation, and the memory of a large matrix."""

from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor

from ..geometry import spherical_iou
from .measure import Row, Setup, Work, compared, measure
from .sph2pob import sph2pob_iou, sph2pob_work

PAIRS = 1_000_000
MATRIX = (10_000, 1_000)
_PAIRS_FOR_ERROR = 10_000


def _random_boxes(count: int, device: str) -> Tensor:
    """Uniform on the sphere, 5 to 90 degrees a side, with any roll."""
    boxes = (2 * torch.rand(count, 5) - 1) * torch.tensor([180, 1, 42.5, 42.5, 90])
    boxes[:, 1] = boxes[:, 1].asin().rad2deg()
    boxes[:, 2:4] += 47.5
    return boxes.to(device)


def _pairs(layout: str, count: int, device: str) -> tuple[Tensor, Tensor]:
    a, b = _random_boxes(count, device), _random_boxes(count, device)
    if layout == "overlapping":  # each centre of b lies within its a
        reach = a[:, 2:4].amin(dim=1, keepdim=True) / 3
        b[:, :2] = a[:, :2] + reach * (2 * torch.rand_like(a[:, :2]) - 1)
        b[:, 1].clamp_(-90, 90)
    return a, b


def _aligned(peer: bool, layout: str, device: str) -> Work:
    function = sph2pob_work if peer else partial(spherical_iou, aligned=True)
    return partial(function, *_pairs(layout, PAIRS, device))


def _matrix(device: str) -> Work:
    a, b = (_random_boxes(count, device) for count in MATRIX)
    return partial(spherical_iou, a, b)


def _peer_errors(layout: str, device: str) -> Tensor:
    torch.manual_seed(0)
    a, b = _pairs(layout, _PAIRS_FOR_ERROR, device)
    return (sph2pob_iou(a, b) - spherical_iou(a.double(), b.double(), aligned=True)).abs()


def run(setup: Setup) -> Iterator[Row]:
    """A row for scattered pairs, one for overlapping pairs, and one for the matrix."""
    device = setup.device
    for layout in ("scattered", "overlapping"):
        ours = measure(_aligned, False, layout, device, device=device)
        peer = measure(_aligned, True, layout, device, device=device)
        yield {
            "boxes": f"{PAIRS:,} pairs, {layout}",
            **compared(ours, peer, "Sph2Pob"),
            "Sph2Pob's largest error": float(_peer_errors(layout, "cpu").max()),
        }
    matrix = measure(_matrix, device, device=device)
    size = " x ".join(f"{count:,}" for count in MATRIX)
    yield {"boxes": f"{size} matrix", "seconds": matrix.seconds, "peak MB": matrix.peak_mb}
