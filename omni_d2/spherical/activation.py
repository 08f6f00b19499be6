"""ReLU and integration on SO(3).

ReLU acts on the grid, which is several times larger than the spectrum. So signals pass through
it in chunks that fit in the cache, and no grid is kept for the backward pass.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import Function, once_differentiable

from . import tables
from .transforms import (
    Spectrum,
    analyze,
    split_columns,
    stack_columns,
    synthesize,
    to_compute_dtype,
)

# Bytes of grid per chunk: a CPU wants its cache, an accelerator wants few launches.
_CPU_CHUNK_BYTES = 2**21
_ACCELERATOR_CHUNK_BYTES = 2**28


def so3_integrate(spectrum: Spectrum) -> Tensor:
    """The [N, C] mean of each signal of an SO(3) `spectrum`, which no rotation changes."""
    return spectrum[0][:, 0, 0]


def so3_relu(spectrum: Spectrum, bandwidth: int, degrees: int) -> Spectrum:
    """Apply ReLU to signals on SO(3).

    Args:
        spectrum: an SO(3) spectrum, whose block l is [N, 2l+1, 2l+1, C].
        bandwidth: of the grid on which ReLU acts. It has `2 * bandwidth` samples per angle.
        degrees: how many blocks to return, at most `bandwidth`.

    Returns:
        The SO(3) spectrum of the result.
    """
    if degrees > bandwidth:
        raise ValueError(f"A grid of bandwidth {bandwidth} cannot give {degrees} degrees")
    return list(_ReLU.apply(bandwidth, degrees, *map(to_compute_dtype, spectrum)))


def so3_relu_integrate(spectrum: Spectrum, bandwidth: int) -> Tensor:
    """`so3_integrate` of `so3_relu`, in one pass.

    Args:
        spectrum: an SO(3) spectrum, whose block l is [N, 2l+1, 2l+1, C].
        bandwidth: of the grid on which ReLU acts.

    Returns:
        [N, C] means over SO(3).
    """
    differentiable = torch.is_grad_enabled() and any(block.requires_grad for block in spectrum)
    return _ReLUIntegral.apply(bandwidth, differentiable, *map(to_compute_dtype, spectrum))


def _chunks(spectrum: Spectrum, bandwidth: int) -> Iterator[slice]:
    first = spectrum[0]
    budget = _CPU_CHUNK_BYTES if first.is_cpu else _ACCELERATOR_CHUNK_BYTES
    step = max(1, budget // ((2 * bandwidth) ** 3 * first.shape[-1] * first.element_size()))
    return (slice(start, start + step) for start in range(0, len(first), step))


def _empty_spectrum(like: Tensor, degrees: int) -> Spectrum:
    sizes = range(1, 2 * degrees, 2)
    return [like.new_empty(len(like), size, size, like.shape[-1]) for size in sizes]


def _chunk_to_grid(spectrum: Spectrum, chunk: slice, bandwidth: int, weighted: bool) -> Tensor:
    columns = stack_columns([block[chunk] for block in spectrum])
    return synthesize(columns, len(spectrum), bandwidth, weighted)


def _grid_to_chunk(grid: Tensor, spectrum: Spectrum, chunk: slice, weighted: bool) -> None:
    degrees, channels = len(spectrum), spectrum[0].shape[-1]
    parts = split_columns(analyze(grid, degrees, weighted), degrees, channels)
    for block, part in zip(spectrum, parts, strict=True):
        block[chunk] = part


class _ReLU(Function):
    @staticmethod
    def forward(ctx: Any, bandwidth: int, degrees: int, *blocks: Tensor) -> tuple[Tensor, ...]:
        ctx.bandwidth = bandwidth
        ctx.save_for_backward(*blocks)
        spectrum, output = list(blocks), _empty_spectrum(blocks[0], degrees)
        for chunk in _chunks(spectrum, bandwidth):
            grid = _chunk_to_grid(spectrum, chunk, bandwidth, weighted=False)
            _grid_to_chunk(grid.relu_(), output, chunk, weighted=True)
        return tuple(output)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *output_gradient: Tensor) -> tuple[Tensor | None, ...]:
        spectrum = list(ctx.saved_tensors)
        gradient = _empty_spectrum(spectrum[0], len(spectrum))
        for chunk in _chunks(spectrum, ctx.bandwidth):
            grid = _chunk_to_grid(spectrum, chunk, ctx.bandwidth, weighted=False)
            upstream = _chunk_to_grid(list(output_gradient), chunk, ctx.bandwidth, weighted=True)
            _grid_to_chunk(upstream.mul_(grid.gt_(0)), gradient, chunk, weighted=False)
        return None, None, *gradient


class _ReLUIntegral(Function):
    """Each output is one number, so its whole derivative is found while the grid is at hand."""

    @staticmethod
    def forward(ctx: Any, bandwidth: int, differentiable: bool, *blocks: Tensor) -> Tensor:
        spectrum, first = list(blocks), blocks[0]
        weights = tables.cell_weights(bandwidth, like=first) / (2 * bandwidth) ** 2
        output = first.new_empty(len(first), first.shape[-1])
        derivative = _empty_spectrum(first, len(spectrum) if differentiable else 0)
        for chunk in _chunks(spectrum, bandwidth):
            grid = _chunk_to_grid(spectrum, chunk, bandwidth, weighted=False).relu_()
            output[chunk] = (weights @ grid.flatten(0, 1).sum(0)).view_as(output[chunk])
            if differentiable:
                _grid_to_chunk(grid.sign_(), derivative, chunk, weighted=True)
        ctx.save_for_backward(*derivative)
        return output

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, output_gradient: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *(block * output_gradient[:, None, None] for block in ctx.saved_tensors)
