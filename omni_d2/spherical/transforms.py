"""Fourier transforms between spectra and grids.

N: signals, C: channels, K: columns (N * C), B: bandwidth of the grid, L: number of degrees.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from . import tables

Spectrum = list[Tensor]


def to_compute_dtype(tensor: Tensor) -> Tensor:
    """Cast as autocast would for a matrix product."""
    device = tensor.device.type
    autocast = torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
    if autocast and tensor.dtype != torch.float64:
        return tensor.to(torch.get_autocast_dtype(device))
    return tensor


def stack_columns(spectrum: Spectrum) -> Tensor:
    """An SO(3) spectrum as one [coefficients, K] matrix."""
    return torch.cat([block.flatten(1, 2).transpose(0, 1) for block in spectrum]).flatten(1)


def split_columns(columns: Tensor, degrees: int, channels: int) -> Spectrum:
    """The inverse of `stack_columns`, as views."""
    sizes = range(1, 2 * degrees, 2)
    signals = columns.shape[1] // channels
    return [
        block.view(size, size, signals, channels).permute(2, 0, 1, 3)
        for size, block in zip(sizes, columns.split([size**2 for size in sizes]), strict=True)
    ]


def _sparse_product(matrix: tuple[Tensor, Tensor, Tensor], dense: Tensor) -> Tensor:
    # embedding_bag is the one sparse-by-dense product that every dtype and device has.
    columns, row_starts, values = matrix
    return F.embedding_bag(columns, dense, row_starts, mode="sum", per_sample_weights=values)


def _batched(matrix: Tensor, batch: Tensor) -> Tensor:
    # One flat product would do, but BLAS shares out so thin a matrix badly among threads.
    return torch.bmm(matrix.expand(len(batch), -1, -1), batch)


def synthesize(columns: Tensor, degrees: int, bandwidth: int, weighted: bool = False) -> Tensor:
    """[coefficients, K] -> [gamma, alpha, beta, K], one Euler angle at a time.

    `weighted` multiplies by the quadrature weights, which makes this the adjoint of `analyze`.
    """
    fourier = tables.fourier_basis(bandwidth, degrees, like=columns)
    samples, frequencies = fourier.shape
    polar = tables.polar_factor(bandwidth, degrees, False, weighted, like=columns)
    over_beta = _sparse_product(polar, columns).view(frequencies, frequencies, -1)
    over_gamma = _batched(fourier, over_beta)
    return _batched(fourier, over_gamma.transpose(0, 1)).view(samples, samples, samples, -1)


def analyze(grid: Tensor, degrees: int, weighted: bool = True) -> Tensor:
    """[gamma, alpha, beta, K] -> [coefficients, K]. Unweighted, the adjoint of `synthesize`."""
    bandwidth = len(grid) // 2
    fourier = tables.fourier_basis(bandwidth, degrees, like=grid).T
    over_alpha = _batched(fourier, grid.flatten(2))
    over_gamma = _batched(fourier, over_alpha.transpose(0, 1))
    polar = tables.polar_factor(bandwidth, degrees, True, weighted, like=grid)
    return _sparse_product(polar, over_gamma.view(-1, grid.shape[-1]))


def to_so3_grid(spectrum: Spectrum, bandwidth: int) -> Tensor:
    """Sample an SO(3) spectrum on the grid: [N, C, alpha, beta, gamma], each angle 2B long."""
    signals, channels = len(spectrum[0]), spectrum[0].shape[-1]
    if signals == 0:
        return spectrum[0].new_zeros(0, channels, *[2 * bandwidth] * 3)
    grid = synthesize(to_compute_dtype(stack_columns(spectrum)), len(spectrum), bandwidth)
    return grid.unflatten(3, (signals, channels)).permute(3, 4, 1, 2, 0)


def from_so3_grid(grid: Tensor, degrees: int) -> Spectrum:
    """The first `degrees` blocks of the spectrum of [N, C, alpha, beta, gamma] samples."""
    _check_degrees(degrees, grid)
    columns = to_compute_dtype(grid).permute(4, 2, 3, 0, 1).flatten(3)
    columns = (
        analyze(columns, degrees) if len(grid) else grid.new_zeros(tables.so3_size(degrees), 0)
    )
    return split_columns(columns, degrees, grid.shape[1])


def from_s2_grid(grid: Tensor, degrees: int) -> Spectrum:
    """The first `degrees` blocks of the spectrum of [N, C, beta, alpha] samples."""
    _check_degrees(degrees, grid)
    samples = grid.shape[-1]
    analysis = tables.s2_analysis(samples // 2, degrees, samples, like=grid)
    return split_s2(torch.einsum("iba,ncba->nic", analysis, grid), degrees)


def split_s2(coefficients: Tensor, degrees: int) -> Spectrum:
    """[N, L^2, C] as one block per degree."""
    return list(coefficients.split(list(range(1, 2 * degrees, 2)), dim=1))


def _check_degrees(degrees: int, grid: Tensor) -> None:
    sides = tuple(grid.shape[2:])
    if len(set(sides)) != 1 or sides[0] % 2 or sides[0] < 2 * degrees:
        raise ValueError(
            f"{degrees} degrees need equal, even grid sides of {2 * degrees} or more, got {sides}"
        )
