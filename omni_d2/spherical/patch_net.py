"""Cohen et al.'s spherical CNN, on patches of an image that each lie on an empty sphere."""

import torch
from torch import Tensor

from . import tables
from .net import SphericalNet


class PatchSphericalNet(SphericalNet):
    """A `SphericalNet`, with the same arguments, for patches of any size.

    Only a patch's own cells are transformed, so a large input bandwidth costs little.
    """

    def spectra(self, grid: Tensor, patches: Tensor) -> Tensor:
        """The S2 spectrum of each patch, on a sphere that is zero outside it.

        Args:
            grid: [C, 2B, 2B] samples of the whole sphere, for the input bandwidth B.
            patches: [N, 4] integers: the first column and row, and those past the last. Columns
                wrap around, so they may run up to 4B.

        Returns:
            [N, degrees^2, C], where `degrees` is that of the S2 convolution.
        """
        bandwidth, degrees = self.bandwidths[0], self.s2.degrees
        expected = (self.channels[0], 2 * bandwidth, 2 * bandwidth)
        if grid.shape != expected:
            raise ValueError(f"Expected a grid of {expected}, got {tuple(grid.shape)}")
        polar, frequencies = tables.s2_factors(bandwidth, degrees, like=grid)
        fourier = tables.fourier_basis(bandwidth, degrees, like=grid).repeat(2, 1)
        twice = grid.repeat(1, 1, 2)
        spectra = grid.new_empty(len(patches), degrees**2, len(grid))
        with torch.autocast(grid.device.type, enabled=False):
            for index, (left, top, right, bottom) in enumerate(patches.tolist()):
                by_row = twice[:, top:bottom, left:right] @ fourier[left:right]
                spectra[index] = (by_row[..., frequencies] * polar[:, top:bottom].T).sum(dim=1).T
        return spectra

    def forward(self, spectra: Tensor) -> Tensor:
        """Turn the [N, degrees^2, C] result of `spectra` into [N, channels[-1]] features."""
        self._require_memory(len(spectra), spectra)
        return self.integrate(self.convolve(spectra))
