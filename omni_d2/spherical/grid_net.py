"""The grid-based spherical network of G-SCNN, section 3.2."""

from collections.abc import Sequence

from torch import Tensor

from . import tables
from .net import SphericalNet
from .tables import PATCH_SIZE, KernelShape
from .transforms import to_compute_dtype


class GridSphericalNet(SphericalNet):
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
        if bandwidths and 2 * bandwidths[0] < PATCH_SIZE:
            raise ValueError(f"A 7x7 patch needs an input bandwidth of 4 or more, got {bandwidths}")
        super().__init__(channels, bandwidths, s2_kernel, so3_kernel)

    def first_rows(self, latitudes: Tensor) -> Tensor:
        """The int64 [N] grid rows where patches start, from their centres' [N] degrees of latitude.

        Row 0 is at the north pole. Near a pole, all seven rows stay on the grid.
        """
        rows = 2 * self.bandwidths[0]
        centre = (90 - latitudes.double()) / 180 * rows
        return (centre - PATCH_SIZE / 2 + 0.5).floor().long().clamp(0, rows - PATCH_SIZE)

    def forward(self, features: Tensor, centres: Tensor) -> Tensor:
        """Describe each patch by one vector.

        Args:
            features: [N, channels[0], 7, 7] patches.
            centres: [N, 2], their (lon, lat) in degrees.

        Returns:
            [N, channels[-1]].
        """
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
        return self.integrate(self.convolve(coefficients))
