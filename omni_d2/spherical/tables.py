"""Constant tables from e3nn: built once in float64, then cached per dtype and device.

They belong to no module, so they stay out of checkpoints and `.double()` loses no precision.
Grids are Driscoll-Healy's, equation (6) of the paper: 2B samples per angle for bandwidth B.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

PATCH_SIZE = 7
KernelShape = tuple[int, ...]
_EXACT = torch.float64  # always named: other threads rely on the default type


def table(build: Callable[..., Any]) -> Callable[..., Any]:
    """Cache a function that builds a table.

    Args:
        build: takes hashable sizes, and returns a float64 or integer tensor, or a list of them.

    Returns:
        `lookup(*sizes, like=tensor)`, which gives the table on that tensor's device, with its
        floats in that tensor's dtype. Callers share the result, and must not change it.
    """

    @functools.cache
    def exact(*sizes: Any) -> Any:
        with torch.device("cpu"):
            return build(*sizes)

    @functools.cache
    @torch.inference_mode(False)  # a table first used at inference must still serve training
    def converted(sizes: tuple, dtype: torch.dtype, device: torch.device) -> Any:
        def convert(part: Tensor) -> Tensor:
            return part.to(device, dtype if part.is_floating_point() else part.dtype).contiguous()

        parts = exact(*sizes)
        return convert(parts) if isinstance(parts, Tensor) else tuple(map(convert, parts))

    @functools.wraps(build)
    def lookup(*sizes: Any, like: Tensor) -> Any:
        return converted(sizes, like.dtype, like.device)

    return lookup


def _o3() -> Any:
    from e3nn import o3  # takes seconds, so not at import

    return o3


def grid_angles(bandwidth: int) -> tuple[Tensor, Tensor]:
    """The grid's [2B] polar angles (beta) and [2B] azimuths (alpha and gamma), in radians."""
    return _o3().s2_grid(2 * bandwidth, 2 * bandwidth, dtype=_EXACT)


@table
def cell_weights(bandwidth: int) -> Tensor:
    """[2B] quadrature weights of the polar angles, adding up to 1."""
    beta, odd = grid_angles(bandwidth)[0], torch.arange(1, 2 * bandwidth, 2)
    weights = beta.sin() * ((beta[:, None] * odd).sin() / odd).sum(dim=1)
    return weights / weights.sum()


def _wigner(degree: int, alpha: Tensor, beta: Tensor, gamma: Tensor) -> Tensor:
    """e3nn's `wigner_D`, which itself is only as accurate as torch's default type."""
    from e3nn.o3._wigner import change_basis_real_to_complex

    basis = change_basis_real_to_complex(degree, dtype=_EXACT)
    orders = torch.arange(-degree, degree + 1, dtype=_EXACT)
    ladder = (degree * (degree + 1) - orders[:-1] * orders[1:]).sqrt() / 2
    generators = torch.stack([ladder.diag(1) - ladder.diag(-1) + 0j, 1j * orders.diag()])
    x, y = (basis.mH @ generators @ basis).real
    pairs = (alpha, y), (beta, x), (gamma, y)
    first, second, third = (
        torch.matrix_exp(angle[..., None, None] * axis) for angle, axis in pairs
    )
    return first @ second @ third


def _harmonics(degrees: int, alpha: Tensor, beta: Tensor) -> Tensor:
    values = _o3().spherical_harmonics_alpha_beta(list(range(degrees)), alpha, beta)
    return values * math.sqrt(4 * math.pi)


@table
def s2_analysis(bandwidth: int, degrees: int, columns: int) -> Tensor:
    """The S2 transform as a matrix.

    Args:
        bandwidth: B, of the grid.
        degrees: of the spectrum.
        columns: how many of the grid's 2B columns to cover, from the first.

    Returns:
        [degrees^2, 2B, columns]: what each cell adds to each coefficient.
    """
    beta, alpha = grid_angles(bandwidth)
    harmonics = _harmonics(degrees, *torch.broadcast_tensors(alpha[:columns], beta[:, None]))
    weights = cell_weights(bandwidth, like=beta) / (2 * bandwidth)
    return harmonics.permute(2, 0, 1) * weights[:, None]


@table
def patch_analysis(bandwidth: int, degrees: int) -> Tensor:
    """The S2 transform of a 7x7 patch in the first columns of an otherwise empty grid.

    Args:
        bandwidth: B, of the grid.
        degrees: of the spectrum.

    Returns:
        [2B - 6, degrees^2, 49]: one matrix for each row in which the patch can start.
    """
    cells = s2_analysis(bandwidth, degrees, PATCH_SIZE, like=torch.empty(0, dtype=_EXACT))
    return cells.unfold(1, PATCH_SIZE, 1).permute(1, 0, 3, 2).flatten(2)


@table
def s2_factors(bandwidth: int, degrees: int) -> list[Tensor]:
    """The polar part of the S2 transform. `fourier_basis` is the part along the azimuth.

    Args:
        bandwidth: B, of the grid.
        degrees: of the spectrum.

    Returns:
        The [degrees^2, 2B] weights of the grid's rows, and for each coefficient the int64 column
        of `fourier_basis` that goes with it.
    """
    orders = torch.cat([torch.arange(-degree, degree + 1) for degree in range(degrees)])
    at_zero = s2_analysis(bandwidth, degrees, 1, like=torch.empty(0, dtype=_EXACT))[..., 0]
    cosine_rows = torch.arange(degrees**2) + orders.abs() - orders
    return [at_zero[cosine_rows], orders + degrees - 1]


def kernel_angles(shape: KernelShape) -> tuple[Tensor, Tensor, Tensor]:
    """Where a kernel's points lie. They are all distinct.

    Each point tilts the pole by up to 22.5 degrees. On SO(3) it also twists about the pole, by
    up to the same angle either way.

    Args:
        shape: (rings, points per ring), and on SO(3) the number of twists.

    Returns:
        The Euler angles alpha, beta and gamma, each [points] in radians.
    """
    rings, per_ring, twists = (*shape, 1)[:3]
    reach = math.pi / 8
    beta, alpha, twist = torch.cartesian_prod(
        torch.arange(1, rings + 1, dtype=_EXACT) * reach / rings,
        torch.arange(per_ring, dtype=_EXACT) * 2 * math.pi / per_ring,
        torch.linspace(-reach, reach, twists, dtype=_EXACT) * (twists > 1),
    ).unbind(1)
    return alpha, beta, twist - alpha


@table
def s2_kernel_basis(shape: KernelShape, degrees: int) -> list[Tensor]:
    """The harmonics at an S2 kernel's points, divided by sqrt(2l+1).

    Args:
        shape: (rings, points per ring).
        degrees: how many blocks to give.

    Returns:
        For each degree l, [2l+1, points].
    """
    alpha, beta, _ = kernel_angles(shape)
    blocks = _harmonics(degrees, alpha, beta).T.split(list(range(1, 2 * degrees, 2)))
    return [block / math.sqrt(len(block)) for block in blocks]


@table
def so3_kernel_basis(shape: KernelShape, degrees: int) -> list[Tensor]:
    """The Wigner matrices of an SO(3) kernel's points.

    Args:
        shape: (rings, points per ring, twists).
        degrees: how many blocks to give.

    Returns:
        For each degree l, [2l+1, 2l+1, points].
    """
    angles = kernel_angles(shape)
    return [_wigner(degree, *angles).permute(1, 2, 0) for degree in range(degrees)]


@table
def fourier_basis(bandwidth: int, degrees: int) -> Tensor:
    """Sines and cosines at the grid's azimuths.

    Args:
        bandwidth: B, of the grid.
        degrees: the frequencies j run from `1 - degrees` to `degrees - 1`.

    Returns:
        [2B, 2 * degrees - 1]: sin(|j| angle) for j < 0, and cos(j angle) for the others.
    """
    _, angles = grid_angles(bandwidth)
    frequency = torch.arange(1 - degrees, degrees)
    phase = angles[:, None] * frequency.abs()
    return torch.where(frequency < 0, phase.sin(), phase.cos())


def _polar_entries(bandwidth: int, degrees: int) -> tuple[Tensor, Tensor, Tensor]:
    """The sparse matrix from (l, m, n) to (alpha frequency, gamma frequency, beta).

    D(alpha, beta, gamma) = Z(alpha) d(beta) Z(gamma), and Z mixes only the orders m and -m:
    by cos(m angle) on its diagonal, and by a signed sin(|m| angle) on its antidiagonal.
    """
    beta, _ = grid_angles(bandwidth)
    zero, small_turn = beta.new_tensor([0, 1 / degrees])
    rows, columns, values = [], [], []
    for degree in range(degrees):
        size = 2 * degree + 1
        order = torch.arange(-degree, degree + 1)
        tilt = _wigner(degree, zero, beta, zero).permute(1, 2, 0) * math.sqrt(size)
        turn = _wigner(degree, small_turn, zero, zero)
        sine_sign = turn.flip(1).diagonal().sign() * (order != 0)
        column = so3_size(degree) + torch.arange(size * size).view(size, size, 1)
        cosine, sine = degrees - 1 + order.abs(), degrees - 1 - order.abs()
        for j, left in ((cosine, tilt), (sine, tilt.flip(0) * sine_sign[:, None, None])):
            for k, value in ((cosine, left), (sine, left.flip(1) * -sine_sign[:, None])):
                frequencies = j[:, None, None] * (2 * degrees - 1) + k[:, None]
                row = frequencies * len(beta) + torch.arange(len(beta))
                kept = value.abs() > 1e-13
                rows.append(row[kept])
                columns.append(column.expand_as(row)[kept])
                values.append(value[kept])
    return torch.cat(rows), torch.cat(columns), torch.cat(values)


@table
def polar_factor(bandwidth: int, degrees: int, transposed: bool, weighted: bool) -> list[Tensor]:
    """The beta factor of the SO(3) transform, as a sparse matrix.

    It takes coefficients (l, m, n) to (alpha frequency, gamma frequency, beta).

    Args:
        bandwidth: of the grid.
        degrees: of the spectrum.
        transposed: give the transpose, which leads towards the spectrum.
        weighted: include the quadrature weights.

    Returns:
        Its entries' columns, the index at which each row starts, and its entries' values.
    """
    rows, columns, values = _polar_entries(bandwidth, degrees)
    count = (2 * degrees - 1) ** 2 * 2 * bandwidth
    if weighted:
        weights = cell_weights(bandwidth, like=values) / (2 * bandwidth) ** 2
        values = values * weights[rows % (2 * bandwidth)]
    if transposed:
        rows, columns, count = columns, rows, so3_size(degrees)
    rows, order = rows.sort(stable=True)
    return [columns[order], torch.searchsorted(rows, torch.arange(count)), values[order]]


def so3_size(degrees: int) -> int:
    """How many numbers the first `degrees` blocks of an SO(3) spectrum hold for one channel."""
    return degrees * (4 * degrees**2 - 1) // 3
