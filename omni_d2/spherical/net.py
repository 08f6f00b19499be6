"""An S2 convolution and any number of SO(3) convolutions, with ReLU between them."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from . import tables
from .activation import so3_relu, so3_relu_integrate
from .convolution import S2Convolution, SO3Convolution
from .memory import require_memory
from .tables import PATCH_SIZE, KernelShape
from .transforms import Spectrum, split_s2


class SphericalNet(nn.Module):
    """The layers that the grid and patch networks share. Each adds its own `forward`.

    Args:
        channels: of the input, and after each convolution. The first convolution is on S2.
        bandwidths: likewise. A convolution keeps as many degrees as the lower of its two.
        s2_kernel, so3_kernel: see `S2Convolution` and `SO3Convolution`.
    """

    def __init__(
        self,
        channels: Sequence[int],
        bandwidths: Sequence[int],
        s2_kernel: KernelShape = (3, 8),
        so3_kernel: KernelShape = (3, 8, 3),
    ) -> None:
        super().__init__()
        if len(channels) != len(bandwidths) or len(channels) < 2:
            raise ValueError(
                f"Expected as many channels as bandwidths, two or more, got {channels} and "
                f"{bandwidths}"
            )
        self.channels, self.bandwidths = tuple(channels), tuple(bandwidths)
        self._require_memory(0, torch.empty(0))
        degrees = [min(pair) for pair in pairwise(bandwidths)]
        self.s2 = S2Convolution(channels[0], channels[1], degrees[0], s2_kernel)
        self.so3 = nn.ModuleList(
            SO3Convolution(inputs, outputs, kept, so3_kernel)
            for (inputs, outputs), kept in zip(pairwise(channels[1:]), degrees[1:], strict=True)
        )

    def convolve(self, coefficients: Tensor) -> Spectrum:
        """Apply every convolution, with ReLU between them.

        Args:
            coefficients: [N, degrees^2, channels[0]], the blocks of an S2 spectrum end to end,
                where `degrees` is that of the S2 convolution.

        Returns:
            The SO(3) spectrum before the last ReLU.
        """
        spectrum = self.s2(split_s2(coefficients, self.s2.degrees))
        for convolution, pair in zip(self.so3, pairwise(self.bandwidths[1:]), strict=True):
            spectrum = convolution(so3_relu(spectrum, pair[0], min(pair)))
        return spectrum

    def integrate(self, spectrum: Spectrum) -> Tensor:
        """Apply the last ReLU to what `convolve` gives, and average: [N, channels[-1]]."""
        return so3_relu_integrate(spectrum, self.bandwidths[-1])

    def _require_memory(self, patches: int, like: Tensor) -> None:
        """Estimate the tables, the grids of one patch, and the spectra of all of them."""
        numbers = 0
        for channels, pair in zip(self.channels[1:], pairwise(self.bandwidths), strict=True):
            coefficients, samples = tables.so3_size(min(pair)), 2 * pair[1]
            numbers += 40 * coefficients * samples + 3 * samples**3 * channels
            numbers += 2 * patches * coefficients * channels
        numbers += 6 * self.bandwidths[0] * (PATCH_SIZE * min(self.bandwidths[:2])) ** 2
        what = f"A spherical net of {self.channels} channels and bandwidths {self.bandwidths}"
        what += f" on {patches:,} ROIs" if patches else ""
        require_memory(numbers * like.element_size(), like.device, what)
