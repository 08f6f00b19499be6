"""Muon, which takes far fewer steps than AdamW to fit a detector to a small data set.

The method is from Jordan et al., "Muon: an optimizer for hidden layers in neural networks".
`torch.optim.Muon` takes no convolutions, and on a CPU would cost as much as the rest of a step.
Here, each block of about 64 filters is orthogonalised by itself, through its small Gram matrix.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_LEAST_SIDE = 48  # of a block, and of a matrix that is not left to AdamW
_POLYNOMIAL = 3.4445, -4.775, 2.0315  # Jordan's, which drives singular values to about 1
_ITERATIONS = 4
_RIDGE = 2e-4  # keeps the Gram matrix positive, despite rounding


class Muon(torch.optim.AdamW):
    """Muon for the weights of wide convolutions and linear layers, and AdamW for all else.

    Either way, a weight moves by up to about the learning rate in a step.

    Args:
        groups: of parameters, as for any optimizer.
        rate: the learning rate of the groups that have none.
        dtype: of its large matrix products.
    """

    def __init__(self, groups: Iterable[dict[str, Any]], rate: float, dtype: torch.dtype) -> None:
        super().__init__([group | {"muon": True} for group in groups], rate, fused=True)
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """Move every parameter that has a gradient. Those of the matrices are used up."""
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None and _is_wide_matrix(weights):
                    self._move(weights, group)
                    weights.grad = None
        super().step()

    def _move(self, weights: Any, group: dict[str, Any]) -> None:
        state, decay = self.state[weights], group["betas"][0]
        if not state:
            state.update(step=torch.zeros(()), exp_avg=torch.zeros_like(weights))
        state["step"] += 1
        momentum = state["exp_avg"].lerp_(weights.grad, 1 - decay)
        ahead = weights.grad.lerp_(momentum, decay)  # as in Nesterov's method
        filters = ahead.movedim(1, -1)  # channels are last in memory
        update = orthogonalized(filters.flatten(1).to(self._dtype))
        update = update.view(filters.shape).movedim(-1, 1)
        weights.mul_(1 - group["lr"] * group["weight_decay"])
        weights.add_(update, alpha=-group["lr"] * weights[0].numel() ** 0.5)


def orthogonalized(matrix: Tensor) -> Tensor:
    """The [rows, columns] `matrix`, with the singular values of each block of rows brought near 1.

    Those under about a sixtieth of their block's norm stay smaller. It needs 48 rows or more.
    """
    rows = len(matrix)
    side = next(side for side in range(_LEAST_SIDE, rows + 1) if rows % side == 0)
    blocks = matrix.reshape(-1, side, matrix.shape[1])
    gram = (blocks @ blocks.mT).float()
    norm = gram.norm(dim=(1, 2), keepdim=True).clamp(min=1e-20)
    identity = torch.eye(side, device=matrix.device)
    gram, whitening = gram / norm + _RIDGE * identity, identity / norm.sqrt()
    constant, linear, square = _POLYNOMIAL
    for _ in range(_ITERATIONS):
        factor = torch.baddbmm(gram, gram, gram, beta=linear, alpha=square) + constant * identity
        whitening, gram = whitening @ factor, factor @ gram @ factor
    return (whitening.to(blocks.dtype) @ blocks).view_as(matrix)


def _is_wide_matrix(weights: Tensor) -> bool:
    return weights.dim() in (2, 4) and min(len(weights), weights[0].numel()) >= _LEAST_SIDE
