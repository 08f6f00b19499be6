"""`GridSphericalNet` computed by e3nn's own dense layers: the baseline, and the tests' oracle."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from e3nn import o3
from e3nn.nn import SO3Activation
from torch import Tensor, nn

from ..spherical import GridSphericalNet, S2Convolution, SO3Convolution
from ..spherical.tables import PATCH_SIZE, kernel_angles, so3_size


@contextmanager
def float64_on_cpu() -> Iterator[None]:
    """Set torch's default type and device, from which e3nn's Wigner matrices take theirs."""
    previous = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        with torch.device("cpu"):
            yield
    finally:
        torch.set_default_dtype(previous)


def _irreps(multiplicities: Sequence[int]) -> o3.Irreps:
    return o3.Irreps([(count, (degree, 1)) for degree, count in enumerate(multiplicities)])


class _DenseLayer(nn.Module):
    """`o3.Linear` weighted by the kernel's spectrum, then `SO3Activation`."""

    basis: Tensor
    kernel: Tensor | None = None  # its spectrum, which inference computes once

    def __init__(self, layer: S2Convolution | SO3Convolution, bandwidth: int, kept: int) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias
        degrees, angles = range(layer.degrees), kernel_angles(layer.kernel)
        sizes = [2 * degree + 1 for degree in degrees]
        if isinstance(layer, S2Convolution):
            points = o3.angles_to_xyz(*angles[:2])
            blocks = [o3.spherical_harmonics(d, points, True, "norm")[:, None] for d in degrees]
        else:
            blocks = [o3.wigner_D(degree, *angles).mT for degree in degrees]
        multiplicities = [block.shape[1] for block in blocks]
        self.linear = o3.Linear(
            _irreps(multiplicities),
            _irreps(sizes),
            f_in=layer.in_channels,
            f_out=layer.out_channels,
            internal_weights=False,
        )
        self.activation = SO3Activation(
            degrees[-1], kept - 1, torch.relu, bandwidth, aspect_ratio=1
        )
        # e3nn's normalisations are undone on the weights, where that costs nothing.
        self.gain = math.sqrt(so3_size(layer.degrees) / so3_size(kept)) / self.activation.act.cst
        paths = zip(blocks, self.linear.instructions, strict=True)
        basis = torch.cat([block.flatten(1) / path.path_weight for block, path in paths], dim=1)
        self.register_buffer("basis", basis * self.gain)

    def forward(self, spectrum: Tensor) -> Tensor:
        if self.training or self.kernel is None:
            self.kernel = torch.einsum("pw,poi->iow", self.basis, self.weight)
        spectrum = self.linear(spectrum, self.kernel)
        spectrum[..., 0] += self.bias * self.gain
        return self.activation(spectrum)


class E3nnGridSphericalNet(nn.Module):
    """The same function as `net`, on the same grids and sharing its parameters."""

    def __init__(self, net: GridSphericalNet) -> None:
        super().__init__()
        self.first_rows, self.side = net.first_rows, 2 * net.bandwidths[0]
        layers: list = [net.s2, *net.so3]
        kept = [layer.degrees for layer in layers[1:]] + [1]
        with float64_on_cpu():
            scale = torch.full((net.s2.degrees,), math.sqrt(4 * math.pi))
            self.from_grid = o3.FromS2Grid((self.side, self.side), net.s2.degrees - 1, scale)
            self.layers = nn.Sequential(*map(_DenseLayer, layers, net.bandwidths[1:], kept))
        self.to(net.s2.weight)

    def forward(self, features: Tensor, centres: Tensor) -> Tensor:
        """Run the dense layers, as `GridSphericalNet` runs its own.

        Args:
            features: [R, C, 7, 7] pooled patches.
            centres: [R, 2], their longitudes and latitudes in degrees.

        Returns:
            [R, channels]: each last channel's mean over SO(3).
        """
        grid = features.new_zeros(*features.shape[:2], self.side, self.side)
        rows = self.first_rows(centres[:, 1])[:, None] + torch.arange(PATCH_SIZE).to(grid.device)
        patches = torch.arange(len(grid), device=grid.device)[:, None]
        grid[patches, :, rows, :PATCH_SIZE] = features.transpose(1, 2)
        return self.layers(self.from_grid(grid))[..., 0]
