"""Polynomials, and the tables by which a lens's curve is inverted and its fold is found."""

import torch
from torch import Tensor

_TABLE_SIZE = 2**15
_FLATTEST = 0.01  # a curve has folded where its slope falls to this share of that at the centre


def polynomial_at(coefficients: tuple[float, ...], x: Tensor) -> Tensor:
    """The polynomial's value at each `x`. The coefficient of the lowest power comes first."""
    value = torch.full_like(x, coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        value = value * x + coefficient
    return value


def samples(end: float) -> Tensor:
    """The places of a table's entries: float64, on the CPU, and evenly spaced from 0 to `end`."""
    return torch.linspace(0, end, _TABLE_SIZE, dtype=torch.float64, device="cpu")


def count_before_fold(slopes: Tensor) -> int:
    """How many of a curve's [T] slopes, from the centre outwards, come before it flattens."""
    return int((slopes > _FLATTEST * slopes[0]).cumprod(0).sum())


def interpolate(x: Tensor, known_x: Tensor, known_y: Tensor) -> Tensor:
    """Look values up in a table, linearly. Past the table's end, its last value holds.

    Args:
        x: of any shape. The result has its shape, dtype and device.
        known_x: [T] float64, rising.
        known_y: [T] float64, the values there.
    """
    known_x, known_y = known_x.to(x.device), known_y.to(x.device)
    after = torch.searchsorted(known_x, x.double().contiguous()).clamp(1, len(known_x) - 1)
    share = (x - known_x[after - 1]) / (known_x[after] - known_x[after - 1])
    return known_y[after - 1].lerp(known_y[after], share.clamp(max=1)).to(x.dtype)
