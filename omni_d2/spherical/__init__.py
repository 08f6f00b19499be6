"""Convolutions on the sphere S2 and the rotation group SO(3), after Cohen et al. (2018).

Signals travel between layers as real spectra in e3nn's basis: a list with one block per degree
l < bandwidth, channels last.

    S2     block l is [N, 2l+1, C]         f(x) = sum_lm  F[l][m] Y_lm(x)
    SO(3)  block l is [N, 2l+1, 2l+1, C]   f(R) = sum_lmn F[l][m, n] sqrt(2l+1) D_lmn(R)

Both bases are orthonormal under the measure of total mass 1, so block 0 is the signal's mean.
"""

from .activation import so3_integrate, so3_relu, so3_relu_integrate
from .convolution import S2Convolution, SO3Convolution
from .grid_net import GridSphericalNet
from .patch_net import PatchSphericalNet
from .transforms import from_s2_grid, from_so3_grid, to_so3_grid

__all__ = [
    "GridSphericalNet",
    "PatchSphericalNet",
    "S2Convolution",
    "SO3Convolution",
    "from_s2_grid",
    "from_so3_grid",
    "so3_integrate",
    "so3_relu",
    "so3_relu_integrate",
    "to_so3_grid",
]
