"""Cohen et al.'s spherical CNN, on patches of an image that each lie on an empty sphere."""

import torch
from torch import Tensor

from . import tables
from .net import SphericalNet


class PatchSphericalNet(SphericalNet):
    """Only a patch's own cells are transformed, so a large input bandwidth costs little."""

    def spectra(self, grid: Tensor, patches: Tensor) -> Tensor:
        """[N, degrees^2, C] of a [C, 2B, 2B] grid that is zero outside each of [N, 4] patches.

        A patch is its first column and row, and the ones past its last. Columns wrap around.
        """
        bandwidth, degrees = self.bandwidths[0], self.s2.degrees
        if grid.shape != (expected := (self.channels[0], 2 * bandwidth, 2 * bandwidth)):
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
        """[N, channels[-1]], from what `spectra` gives."""
        self._require_memory(len(spectra), spectra)
        return self.integrate(self.convolve(spectra))
