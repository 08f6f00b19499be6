"""Fourier transforms between spectra and grids.

N: signals, C: channels, K: columns (N * C), B: bandwidth of the grid, L: number of degrees.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from . import tables

Spectrum = list[Tensor]


def to_compute_dtype(tensor: Tensor) -> Tensor:
    """Cast `tensor` as autocast would for a matrix product. Without autocast, it is unchanged."""
    device = tensor.device.type
    autocast = torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
    if autocast and tensor.dtype != torch.float64:
        return tensor.to(torch.get_autocast_dtype(device))
    return tensor


def stack_columns(spectrum: Spectrum) -> Tensor:
    """An SO(3) `spectrum` as one [coefficients, K] matrix, with a column per signal and channel."""
    return torch.cat([block.flatten(1, 2).transpose(0, 1) for block in spectrum]).flatten(1)


def split_columns(columns: Tensor, degrees: int, channels: int) -> Spectrum:
    """The inverse of `stack_columns`.

    Args:
        columns: [coefficients, K].
        degrees, channels: L and C.

    Returns:
        An SO(3) spectrum, whose blocks are views of `columns`.
    """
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
    """Sample SO(3) spectra on the grid, one Euler angle at a time.

    Args:
        columns: [coefficients, K], from `stack_columns`.
        degrees: L, of the spectra.
        bandwidth: B, of the grid.
        weighted: multiply by the quadrature weights, which makes this the adjoint of `analyze`.

    Returns:
        [gamma, alpha, beta, K], with 2B samples of each angle.
    """
    fourier = tables.fourier_basis(bandwidth, degrees, like=columns)
    samples, frequencies = fourier.shape
    polar = tables.polar_factor(bandwidth, degrees, False, weighted, like=columns)
    over_beta = _sparse_product(polar, columns).view(frequencies, frequencies, -1)
    over_gamma = _batched(fourier, over_beta)
    return _batched(fourier, over_gamma.transpose(0, 1)).view(samples, samples, samples, -1)


def analyze(grid: Tensor, degrees: int, weighted: bool = True) -> Tensor:
    """The SO(3) spectra of samples on the grid.

    Args:
        grid: [gamma, alpha, beta, K], with 2B samples of each angle.
        degrees: L, of the spectra.
        weighted: use the quadrature weights. Without them, this is the adjoint of `synthesize`.

    Returns:
        [coefficients, K], which `split_columns` takes.
    """
    bandwidth = len(grid) // 2
    fourier = tables.fourier_basis(bandwidth, degrees, like=grid).T
    over_alpha = _batched(fourier, grid.flatten(2))
    over_gamma = _batched(fourier, over_alpha.transpose(0, 1))
    polar = tables.polar_factor(bandwidth, degrees, True, weighted, like=grid)
    return _sparse_product(polar, over_gamma.view(-1, grid.shape[-1]))


def to_so3_grid(spectrum: Spectrum, bandwidth: int) -> Tensor:
    """Sample signals on SO(3).

    Args:
        spectrum: an SO(3) spectrum, whose block l is [N, 2l+1, 2l+1, C].
        bandwidth: B, of the grid.

    Returns:
        [N, C, alpha, beta, gamma], with 2B samples of each angle.
    """
    signals, channels = len(spectrum[0]), spectrum[0].shape[-1]
    if signals == 0:
        return spectrum[0].new_zeros(0, channels, *[2 * bandwidth] * 3)
    grid = synthesize(to_compute_dtype(stack_columns(spectrum)), len(spectrum), bandwidth)
    return grid.unflatten(3, (signals, channels)).permute(3, 4, 1, 2, 0)


def from_so3_grid(grid: Tensor, degrees: int) -> Spectrum:
    """The spectrum of signals on SO(3). This is the inverse of `to_so3_grid`.

    Args:
        grid: [N, C, alpha, beta, gamma], with 2B samples of each angle.
        degrees: how many blocks to return, at most B.

    Returns:
        An SO(3) spectrum, whose block l is [N, 2l+1, 2l+1, C].
    """
    _check_degrees(degrees, grid)
    columns = to_compute_dtype(grid).permute(4, 2, 3, 0, 1).flatten(3)
    if len(grid):
        coefficients = analyze(columns, degrees)
    else:
        coefficients = grid.new_zeros(tables.so3_size(degrees), 0)
    return split_columns(coefficients, degrees, grid.shape[1])


def from_s2_grid(grid: Tensor, degrees: int) -> Spectrum:
    """The spectrum of signals on the sphere.

    Args:
        grid: [N, C, beta, alpha], with 2B polar angles and 2B azimuths.
        degrees: how many blocks to return, at most B.

    Returns:
        An S2 spectrum, whose block l is [N, 2l+1, C].
    """
    _check_degrees(degrees, grid)
    samples = grid.shape[-1]
    analysis = tables.s2_analysis(samples // 2, degrees, samples, like=grid)
    return split_s2(torch.einsum("iba,ncba->nic", analysis, grid), degrees)


def split_s2(coefficients: Tensor, degrees: int) -> Spectrum:
    """Cut [N, degrees^2, C] `coefficients` into an S2 spectrum, whose block l is [N, 2l+1, C]."""
    return list(coefficients.split(list(range(1, 2 * degrees, 2)), dim=1))


def _check_degrees(degrees: int, grid: Tensor) -> None:
    sides = tuple(grid.shape[2:])
    if len(set(sides)) != 1 or sides[0] % 2 or sides[0] < 2 * degrees:
        raise ValueError(
            f"{degrees} degrees need equal, even grid sides of {2 * degrees} or more, got {sides}"
        )
