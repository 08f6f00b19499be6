import copy

import pytest
import torch
from torch import nn

from omni_d2.engine.muon import Muon, orthogonalized


@pytest.mark.parametrize(("rows", "side"), [(48, 48), (128, 64), (96, 48), (53, 53)])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_each_block_keeps_its_singular_vectors_and_gets_values_near_one(rows, side, dtype):
    matrix = torch.randn(rows, 300) * torch.logspace(0, -0.5, rows)[:, None]
    result = orthogonalized(1e-4 * matrix.to(dtype)).float()
    for block, found in zip(matrix.split(side), result.split(side), strict=True):
        left, _, right = torch.linalg.svd(block, full_matrices=False)
        values = left.T @ found @ right.T
        assert 0.6 < values.diagonal().min() <= values.diagonal().max() < 1.25
        assert (values - values.diagonal().diag()).abs().max() < 0.05


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_gradient_of_low_rank_or_of_zeros_stays_bounded(dtype):
    assert not orthogonalized(torch.zeros(64, 100, dtype=dtype)).any()
    for rank in (1, 2, 8):
        result = orthogonalized((torch.randn(64, rank) @ torch.randn(rank, 900)).to(dtype))
        assert torch.linalg.matrix_norm(result.float(), 2) < 1.5


def descend(model, optimizer, images, steps):
    for _ in range(steps):
        optimizer.zero_grad()
        (loss := (model(images) - images[:, :2]).square().mean()).backward()
        optimizer.step()
    return float(loss.detach())


def muon_for(model):
    return Muon([{"params": list(model.parameters())}], 0.003, torch.float32)


def test_it_learns_and_goes_on_from_its_state():
    model = nn.Sequential(nn.Conv2d(8, 48, 3, padding=1), nn.ReLU(), nn.Conv2d(48, 2, 1))
    images, optimizer = torch.randn(4, 8, 6, 6), muon_for(model)
    model[2].requires_grad_(False)  # so that the wide layer must do the work
    first = descend(model, optimizer, images, 1)
    assert descend(model, optimizer, images, 40) < first / 4

    twin = copy.deepcopy(model)
    resumed = muon_for(twin)
    resumed.load_state_dict(copy.deepcopy(optimizer.state_dict()))
    assert descend(twin, resumed, images, 3) == descend(model, optimizer, images, 3)
