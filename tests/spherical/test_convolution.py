"""The convolutions against the paper's integrals, on signals given as plain functions."""

import pytest
import torch
from e3nn import o3

from omni_d2.benchmarks.e3nn_head import float64_on_cpu
from omni_d2.spherical import (
    S2Convolution,
    SO3Convolution,
    from_s2_grid,
    from_so3_grid,
    so3_integrate,
    so3_relu,
    so3_relu_integrate,
    to_so3_grid,
)
from omni_d2.spherical.tables import grid_angles, kernel_angles

B = 4  # polynomials of degree 3 have this bandwidth


@pytest.fixture(autouse=True)
def _float64():
    with float64_on_cpu():
        yield


def s2_points():
    beta, alpha = grid_angles(B)
    return o3.angles_to_xyz(*torch.broadcast_tensors(alpha, beta[:, None]))


def so3_points(bandwidth=B):
    beta, alpha = grid_angles(bandwidth)
    return o3.angles_to_matrix(*torch.meshgrid(alpha, beta, alpha, indexing="ij"))


def cubic(inputs):
    """A random two-channel polynomial of degree 3 in the last `inputs` numbers."""
    factors, shifts = torch.randn(inputs, 3, 2), torch.randn(3, 2)
    return lambda x: (torch.einsum("...i,ifc->...fc", x, factors) + shifts).prod(dim=-2)


def as_grid(values):
    return values.movedim(-1, 0)[None]


def with_bias(layer):
    torch.nn.init.normal_(layer.bias)
    return layer


def test_s2_convolution_is_integral_3():
    # The kernel is a sum of point masses at x_p, so the integral is a sum over f(R x_p).
    f, layer = cubic(3), with_bias(S2Convolution(2, 3, B))
    points = o3.angles_to_xyz(*kernel_angles(layer.kernel)[:2])
    moved = torch.einsum("...ij,pj->...pi", so3_points(), points)
    expected = torch.einsum("...pi,poi->...o", f(moved), layer.weight) + layer.bias
    output = layer(from_s2_grid(as_grid(f(s2_points())), B))
    torch.testing.assert_close(to_so3_grid(output, B), as_grid(expected))


def test_so3_convolution_is_integral_5():
    f, layer = cubic(9), with_bias(SO3Convolution(2, 3, B))
    moved = so3_points()[..., None, :, :] @ o3.angles_to_matrix(*kernel_angles(layer.kernel))
    expected = torch.einsum("...pi,poi->...o", f(moved.flatten(-2)), layer.weight) + layer.bias
    output = layer(from_so3_grid(as_grid(f(so3_points().flatten(-2))), B))
    torch.testing.assert_close(to_so3_grid(output, B), as_grid(expected))


@pytest.mark.parametrize("seed", range(3))
def test_convolutions_are_equivariant(seed):
    torch.manual_seed(seed)
    f, rotation = cubic(3), o3.rand_matrix()
    layers = torch.nn.Sequential(S2Convolution(2, 3, B), with_bias(SO3Convolution(3, 2, B)))
    plain = layers(from_s2_grid(as_grid(f(s2_points())), B))
    turned = layers(from_s2_grid(as_grid(f(s2_points() @ rotation)), B))
    for degree, (before, after) in enumerate(zip(plain, turned, strict=True)):
        wigner = o3.wigner_D(degree, *o3.matrix_to_angles(rotation))
        torch.testing.assert_close(after, torch.einsum("am,bmnc->banc", wigner, before))
    torch.testing.assert_close(so3_integrate(turned), so3_integrate(plain))


def test_the_papers_kernel_points_are_distinct():
    rotations = o3.angles_to_matrix(*kernel_angles((3, 8, 3))).flatten(1)
    points = o3.angles_to_xyz(*kernel_angles((3, 8))[:2])
    assert (len(points), len(rotations)) == (24, 72)
    assert min(torch.pdist(points).min(), torch.pdist(rotations).min()) > 0.05


def test_relu_is_pointwise_on_the_grid():
    spectrum = [torch.randn(2, size, size, 3) for size in (1, 3, 5)]
    expected = from_so3_grid(to_so3_grid(spectrum, 5).relu(), 4)
    torch.testing.assert_close(so3_relu(spectrum, 5, 4), expected)
    torch.testing.assert_close(so3_relu_integrate(spectrum, 5), so3_integrate(expected))


def test_inference_follows_a_change_of_weights():
    layer, spectrum = S2Convolution(2, 2, 2).eval(), [torch.randn(1, 1, 2), torch.randn(1, 3, 2)]
    with torch.no_grad():
        before = layer(spectrum)[1]
        layer.load_state_dict({"weight": 2 * layer.weight, "bias": layer.bias})
        torch.testing.assert_close(layer(spectrum)[1], 2 * before)
