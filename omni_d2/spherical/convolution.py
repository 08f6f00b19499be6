"""S2 and SO(3) convolutions, equations (3) and (5) of the G-SCNN paper.

A kernel is a weighted set of points near the identity. In the spectrum, a convolution is one
matrix product per degree.

N: signals, I and O: input and output channels, P: kernel points, m, n, k: orders of a degree.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd.function import Function, once_differentiable

from . import tables
from .memory import require_memory
from .transforms import Spectrum, to_compute_dtype

_CPU_CHUNK_NUMBERS = 2**20


def row_product(rows: Tensor, matrix: Tensor) -> Tensor:
    """`rows @ matrix.T`, by the fastest routine for the device.

    Args:
        rows: [N, m, a].
        matrix: [b, a].

    Returns:
        [N, m, b].
    """
    wide = rows.is_cpu and torch.backends.cpu.get_cpu_capability() == "AVX512"
    if wide and rows.dtype == torch.float32 and len(rows):
        # A 1x1 convolution reaches oneDNN, which uses AMD's AVX-512 where MKL does not.
        image = rows.contiguous()[:, :, None].permute(0, 3, 1, 2)
        return F.conv2d(image, matrix[:, :, None, None]).permute(0, 2, 3, 1).squeeze(2)
    return F.linear(rows, matrix)


class _KernelSpectra(Function):
    """[P, O, I] weights and each degree's [n, k, P] basis -> each degree's [n O, k I] matrix.

    All degrees share one product, a few output channels at a time, so that the weights are read
    once and the result is reordered while it is in the cache.
    """

    @staticmethod
    def forward(ctx: Any, weight: Tensor, bases: Sequence[Tensor]) -> tuple[Tensor, ...]:
        _, outputs, inputs = ctx.shape = weight.shape
        ctx.orders = [basis.shape[:2] for basis in bases]
        ctx.basis = torch.cat([basis.flatten(0, 1) for basis in bases])
        matrices = [weight.new_empty(n, outputs, k, inputs) for n, k in ctx.orders]
        for chunk in _channel_chunks(ctx.basis, weight.shape):
            parts = _by_degree(ctx.basis @ weight[:, chunk].flatten(1), ctx.orders, inputs)
            for matrix, part in zip(matrices, parts, strict=True):
                matrix[:, chunk] = part
        return tuple(matrix.flatten(2).flatten(0, 1) for matrix in matrices)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        (_, outputs, inputs), result = ctx.shape, ctx.basis.new_empty(ctx.shape)
        for chunk in _channel_chunks(ctx.basis, ctx.shape):
            target = result[:, chunk]
            stacked = target.new_empty(len(ctx.basis), target[0].numel())
            parts = _by_degree(stacked, ctx.orders, inputs)
            for part, gradient in zip(parts, gradients, strict=True):
                by_channel = gradient.unflatten(0, (-1, outputs)).unflatten(2, (-1, inputs))
                part.copy_(by_channel[:, chunk])
            target.copy_((ctx.basis.T @ stacked).view_as(target))
        return result, None


def _channel_chunks(basis: Tensor, shape: torch.Size) -> list[slice]:
    _, outputs, inputs = shape
    step = max(1, _CPU_CHUNK_NUMBERS // (len(basis) * inputs)) if basis.is_cpu else outputs
    return [slice(start, start + step) for start in range(0, outputs, step)]


def _by_degree(stacked: Tensor, orders: Sequence[torch.Size], inputs: int) -> list[Tensor]:
    """[n, O, k, I] views of [all n k, O I]."""
    parts = zip(stacked.split([n * k for n, k in orders]), orders, strict=True)
    return [part.view(n, k, -1, inputs).transpose(1, 2) for part, (n, k) in parts]


class _SpectralConvolution(nn.Module):
    def __init__(
        self, in_channels: int, out_channels: int, degrees: int, kernel: tables.KernelShape
    ) -> None:
        super().__init__()
        if min(in_channels, out_channels, degrees, *kernel) < 1:
            raise ValueError(
                f"Sizes must be positive, got {in_channels} to {out_channels} channels, "
                f"{degrees} degrees and kernel {kernel}"
            )
        self.in_channels, self.out_channels = in_channels, out_channels
        self.degrees, self.kernel = degrees, tuple(kernel)
        points = math.prod(kernel)
        numbers = (in_channels * out_channels + points) * (points + self._kernel_spectrum_size())
        require_memory(4 * numbers, torch.get_default_device(), repr(self))
        std = math.sqrt(2 / (points * in_channels))
        self.weight = nn.Parameter(torch.randn(points, out_channels, in_channels) * std)
        self.bias = nn.Parameter(torch.zeros(out_channels))
        self._constant: tuple[tuple, list[Tensor]] | None = None

    def _kernel_spectrum_size(self) -> int:
        raise NotImplementedError

    def _kernel_matrices(self, weight: Tensor) -> list[Tensor]:
        """Per degree, the [n O, k I] matrix that multiplies each row m of the input block."""
        raise NotImplementedError

    def _matrices(self) -> list[Tensor]:
        weight = self.weight
        if self.training or torch.is_grad_enabled() or weight.is_inference():
            self._constant = None
            return self._kernel_matrices(to_compute_dtype(weight))
        key = (weight._version, weight.data_ptr(), to_compute_dtype(self.bias).dtype)
        if self._constant is None or self._constant[0] != key:
            self._constant = key, self._kernel_matrices(to_compute_dtype(weight))
        return self._constant[1]

    def forward(self, spectrum: Spectrum) -> Spectrum:
        """Convolve signals.

        Args:
            spectrum: at least `degrees` blocks; further ones have no effect. Block l is
                [N, 2l+1, I] on S2, and [N, 2l+1, 2l+1, I] on SO(3).

        Returns:
            An SO(3) spectrum of `degrees` blocks, of which block l is [N, 2l+1, 2l+1, O].
        """
        if len(spectrum) < self.degrees or spectrum[0].shape[-1] != self.in_channels:
            raise ValueError(
                f"Expected {self.degrees} degrees and {self.in_channels} channels, "
                f"got {len(spectrum)} and {spectrum[0].shape[-1]}"
            )
        output = []
        for block, matrix in zip(spectrum, self._matrices(), strict=False):
            rows = row_product(to_compute_dtype(block).flatten(2), matrix)
            output.append(rows.unflatten(2, (block.shape[1], self.out_channels)))
        output[0] = output[0] + self.bias.to(output[0].dtype)
        return output

    def extra_repr(self) -> str:
        """The constructor's arguments, for printing a model."""
        sizes = f"{self.in_channels}, {self.out_channels}"
        return f"{sizes}, degrees={self.degrees}, kernel={self.kernel}"


class S2Convolution(_SpectralConvolution):
    """A convolution from S2 to SO(3): out(R) = sum_p weight[p] f(R x_p) + bias.

    Args:
        in_channels, out_channels: I and O.
        degrees: how many blocks of the spectrum it reads and returns.
        kernel: (rings, points per ring). The default is the paper's 24 points.
    """

    def __init__(
        self, in_channels: int, out_channels: int, degrees: int, kernel: tables.KernelShape = (3, 8)
    ) -> None:
        super().__init__(in_channels, out_channels, degrees, kernel)

    def _kernel_spectrum_size(self) -> int:
        return self.degrees**2

    def _kernel_matrices(self, weight: Tensor) -> list[Tensor]:
        bases = tables.s2_kernel_basis(self.kernel, self.degrees, like=weight)
        return list(_KernelSpectra.apply(weight, [basis[:, None] for basis in bases]))


class SO3Convolution(_SpectralConvolution):
    """A convolution from SO(3) to SO(3): out(R) = sum_p weight[p] f(R Q_p) + bias.

    Args:
        in_channels, out_channels: I and O.
        degrees: how many blocks of the spectrum it reads and returns.
        kernel: (rings, points per ring, twists). The default is the paper's 72 points.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        degrees: int,
        kernel: tables.KernelShape = (3, 8, 3),
    ) -> None:
        super().__init__(in_channels, out_channels, degrees, kernel)

    def _kernel_spectrum_size(self) -> int:
        return tables.so3_size(self.degrees)

    def _kernel_matrices(self, weight: Tensor) -> list[Tensor]:
        bases = tables.so3_kernel_basis(self.kernel, self.degrees, like=weight)
        return list(_KernelSpectra.apply(weight, bases))
