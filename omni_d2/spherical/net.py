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
    """`channels` and `bandwidths` are those of the input, and after each convolution."""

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
        first, *others = zip(pairwise(channels), map(min, pairwise(bandwidths)), strict=True)
        self.s2 = S2Convolution(*first[0], first[1], s2_kernel)
        self.so3 = nn.ModuleList(SO3Convolution(*pair, kept, so3_kernel) for pair, kept in others)

    def convolve(self, coefficients: Tensor) -> Spectrum:
        """From the input's [N, degrees^2, C] spectrum, to that before the last ReLU."""
        spectrum = self.s2(split_s2(coefficients, self.s2.degrees))
        for convolution, pair in zip(self.so3, pairwise(self.bandwidths[1:]), strict=True):
            spectrum = convolution(so3_relu(spectrum, pair[0], min(pair)))
        return spectrum

    def integrate(self, spectrum: Spectrum) -> Tensor:
        """The last ReLU, and the mean over SO(3)."""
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
