"""The grid-based spherical network of G-SCNN, section 3.2."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from . import tables
from .activation import so3_relu, so3_relu_integrate
from .convolution import S2Convolution, SO3Convolution
from .memory import require_memory
from .tables import PATCH_SIZE, KernelShape
from .transforms import split_s2, to_compute_dtype


class GridSphericalNet(nn.Module):
    """S2 convolution, ReLU, SO(3) convolution, ReLU and the integral over SO(3), for 7x7 patches.

    Each patch covers 7x7 cells of an otherwise empty grid of `2 * bandwidths[0]` cells a side, at
    its own latitude. That grid is never built: one small matrix per latitude takes a patch to
    its spectrum. The integral does not depend on longitude, so all patches share one, which
    makes the output exactly invariant to turning the panorama.

    Args:
        channels: of the input, and after each convolution. Each entry past the third adds
            one more SO(3) convolution.
        bandwidths: likewise.
        s2_kernel, so3_kernel: see `S2Convolution` and `SO3Convolution`.
    """

    def __init__(
        self,
        channels: Sequence[int] = (512, 128, 512),
        bandwidths: Sequence[int] = (14, 8, 6),
        s2_kernel: KernelShape = (3, 8),
        so3_kernel: KernelShape = (3, 8, 3),
    ) -> None:
        super().__init__()
        if len(channels) != len(bandwidths) or len(channels) < 2:
            raise ValueError(
                f"Expected as many channels as bandwidths, two or more, got {channels} and "
                f"{bandwidths}"
            )
        if 2 * bandwidths[0] < PATCH_SIZE:
            raise ValueError(f"A 7x7 patch needs an input bandwidth of 4 or more, got {bandwidths}")
        self.channels, self.bandwidths = tuple(channels), tuple(bandwidths)
        self._require_memory(0, torch.empty(0))
        first, *others = zip(pairwise(channels), map(min, pairwise(bandwidths)), strict=True)
        self.s2 = S2Convolution(*first[0], first[1], s2_kernel)
        self.so3 = nn.ModuleList(SO3Convolution(*pair, kept, so3_kernel) for pair, kept in others)

    def first_rows(self, latitudes: Tensor) -> Tensor:
        """The grid row where each patch starts. Near a pole, all seven rows stay on the grid."""
        rows = 2 * self.bandwidths[0]
        centre = (90 - latitudes.double()) / 180 * rows
        return (centre - PATCH_SIZE / 2 + 0.5).floor().long().clamp(0, rows - PATCH_SIZE)

    def forward(self, features: Tensor, centres: Tensor) -> Tensor:
        """[N, C, 7, 7] features and [N, 2] (lon, lat) centres in degrees -> [N, channels[-1]]."""
        expected = (len(features), self.channels[0], PATCH_SIZE, PATCH_SIZE)
        if features.shape != expected or centres.shape != (len(features), 2):
            raise ValueError(
                f"Expected features {expected} and centres ({len(features)}, 2), "
                f"got {tuple(features.shape)} and {tuple(centres.shape)}"
            )
        cells = to_compute_dtype(features).flatten(2).transpose(1, 2)
        self._require_memory(len(cells), cells)
        analysis = tables.patch_analysis(self.bandwidths[0], self.s2.degrees, like=cells)
        coefficients = analysis[self.first_rows(centres[:, 1])] @ cells
        spectrum = self.s2(split_s2(coefficients, self.s2.degrees))
        for convolution, pair in zip(self.so3, pairwise(self.bandwidths[1:]), strict=True):
            spectrum = convolution(so3_relu(spectrum, pair[0], min(pair)))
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
