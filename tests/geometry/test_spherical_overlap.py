import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from omni_d2.geometry import rotate_spherical_boxes, rotation_matrix, spherical_area, spherical_iou


def frame(lon, lat, roll):
    def about(axis, degrees):
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        return np.roll([[1, 0, 0], [0, cos, -sin], [0, sin, cos]], (axis, axis), (0, 1))

    return about(1, lon) @ about(0, lat) @ about(2, roll)


def oracle(a, b, steps=700):
    """Sums solid angle over a grid on the smaller box, testing each point against the other."""
    a, b = sorted(([*box, 0][:5] for box in (a, b)), key=lambda box: box[2] * box[3])

    def grid(box):
        x, y = (np.radians(fov) * ((np.arange(steps) + 0.5) / steps - 0.5) for fov in box[2:4])
        u, v = np.meshgrid(np.tan(x), np.tan(y))
        cell = np.radians(box[2]) * np.radians(box[3]) / steps**2
        weights = cell * (1 + u**2) * (1 + v**2) / (1 + u**2 + v**2) ** 1.5
        return np.stack([u, v, np.ones_like(u)], -1) @ frame(box[0], box[1], box[4]).T, weights

    rays, weights = grid(a)
    x, y, z = np.moveaxis(rays @ frame(b[0], b[1], b[4]), -1, 0)
    tan_x, tan_y = np.tan(np.radians(b[2:4]) / 2)
    shared = weights[(abs(x) <= z * tan_x) & (abs(y) <= z * tan_y)].sum()
    return shared / (weights.sum() + grid(b)[1].sum() - shared)


def iou(a, b, dtype=torch.float32):
    return spherical_iou(torch.tensor([a], dtype=dtype), torch.tensor([b], dtype=dtype)).item()


def area(fov_x, fov_y):
    return 4 * math.asin(math.sin(math.radians(fov_x / 2)) * math.sin(math.radians(fov_y / 2)))


KNOWN = {
    "across the seam": ((175, 0, 20, 20), (-175, 0, 20, 20), 0.33169),
    "around the pole": ((0, 85, 30, 30), (170, 85, 30, 30), 0.48541),
    "identical": ((12, 34, 56, 78, 9), (12, 34, 56, 78, 9), 1),
    "identical, a turn apart": ((180, 10, 30, 20), (-180, 10, 30, 20), 1),
    "identical, a quarter turn": ((5, 40, 30, 10, 0), (5, 40, 10, 30, 90), 1),
    "identical on the pole": ((0, 90, 40, 20, 0), (180, 90, 40, 20, 0), 1),
    "nested": ((30, 50, 80, 60), (30, 50, 20, 10), area(20, 10) / area(80, 60)),
    "sharing two edges": ((30, 50, 80, 60), (30, 50, 80, 10), area(80, 10) / area(80, 60)),
    "sharing one edge": ((0, 0, 40, 40), (10, 0, 20, 20), area(20, 20) / area(40, 40)),
    "touching at the side": ((0, 0, 20, 20), (20, 0, 20, 20), 0),
    "touching at the top": ((70, 30, 20, 20), (70, 50, 20, 20), 0),
    "faces of a cube": ((0, 0, 90, 90), (0, 90, 90, 90), 0),
    "antipodal": ((10, 20, 170, 170), (-170, -20, 170, 170), 0),
    "one of zero size": ((0, 0, 0, 0), (0, 0, 20, 20), 0),
    "both of zero size": ((5, 5, 0, 0), (5, 5, 0, 0), 0),
    "a line": ((5, 5, 0, 30), (5, 5, 20, 20), 0),
    "tiny and identical": ((123, 67, 0.02, 0.02), (123, 67, 0.02, 0.02), 1),
    "tiny and shifted": (
        (128, 64, 0.02, 0.02),
        (128, 64 + 2**-7, 0.02, 0.02),
        0.0121875 / 0.0278125,
    ),
    "huge and identical": ((40, -30, 179, 179), (40, -30, 179, 179), 1),
    "huge and nested": ((40, -30, 179, 179), (50, 0, 30, 30), area(30, 30) / area(179, 179)),
}


@pytest.mark.parametrize("autocast", [False, True])
@pytest.mark.parametrize("case", KNOWN)
def test_known_values(case, autocast):
    a, b, expected = KNOWN[case]
    with torch.autocast("cpu", torch.bfloat16, autocast):
        values = iou(a, b), iou(b, a)
    assert values == pytest.approx((expected, expected), abs=2e-5)
    assert all(0 <= value <= 1 for value in values)


@pytest.mark.parametrize("case", KNOWN)
def test_gradients_are_finite(case):
    a, b = (torch.tensor([box], dtype=torch.float32, requires_grad=True) for box in KNOWN[case][:2])
    spherical_iou(a, b).sum().backward()
    assert a.grad.isfinite().all()
    assert b.grad.isfinite().all()


angles, latitudes, fovs = st.floats(-180, 180), st.floats(-90, 90), st.floats(5, 150)
boxes = st.tuples(angles, latitudes, fovs, fovs, angles)


@given(boxes, st.floats(-60, 60), st.floats(-40, 40), fovs, fovs, angles)
def test_agrees_with_quadrature(a, east, north, fov_x, fov_y, roll):
    b = (a[0] + east, np.clip(a[1] + north, -90, 90), fov_x, fov_y, roll)
    assert iou(a, b) == pytest.approx(oracle(a, b), abs=1e-3)


@pytest.mark.parametrize("b", [(90, 0, 179, 179), (0, 80, 179, 100, 30), (100, 60, 20, 179, 50)])
def test_huge_boxes_agree_with_quadrature(b):
    assert iou((0, 0, 179, 179), b) == pytest.approx(oracle((0, 0, 179, 179), b, 1500), abs=2e-3)


def random_boxes(count, dtype=torch.float64):
    scale, low = torch.tensor([[360, 180, 170, 170, 360], [-180, -90, 1, 1, -180]], dtype=dtype)
    return torch.rand(count, 5, dtype=dtype) * scale + low


def test_is_symmetric_and_invariant_to_rotation():
    a, b = random_boxes(150), random_boxes(150)
    rotation = rotation_matrix(*torch.tensor([33.0, 71, -120], dtype=torch.float64))
    expected = spherical_iou(a, b)
    torch.testing.assert_close(spherical_iou(b, a).T, expected)
    turned = (rotate_spherical_boxes(boxes, rotation) for boxes in (a, b))
    torch.testing.assert_close(spherical_iou(*turned), expected)
    torch.testing.assert_close(spherical_iou(a, b, aligned=True), expected.diagonal())


def test_float32_holds_where_edges_coincide():
    steps = torch.randint(0, 7, (400, 5)) * torch.tensor([30, 30, 15, 15, 45])
    grid = (steps + torch.tensor([-90, -90, 30, 30, 0])).double()
    exact = spherical_iou(grid, grid)
    torch.testing.assert_close(exact, exact.T, atol=1e-7, rtol=0)
    assert (spherical_iou(grid.float(), grid.float()) - exact).abs().max() < 1e-4


def test_gradcheck():
    a = random_boxes(30)
    b = a * (1 + 0.1 * torch.randn_like(a))
    b[:, 1].clamp_(-89, 89)
    b[:, 2:4].clamp_(max=175)
    inputs = a.requires_grad_(), b.requires_grad_()
    assert torch.autograd.gradcheck(lambda a, b: spherical_iou(a, b, aligned=True), inputs)


def test_shapes():
    none, some = torch.zeros(0, 4), random_boxes(3)
    assert spherical_iou(none, some).shape == (0, 3)
    assert spherical_iou(some, none).shape == (3, 0)
    assert spherical_iou(none, none, aligned=True).shape == (0,)
    with pytest.raises(ValueError, match="one length"):
        spherical_iou(some, some[:1], aligned=True)
    with pytest.raises(ValueError, match="lon, lat"):
        spherical_iou(some[:, :3], some)


def test_a_cube_face_is_a_sixth_of_the_sphere():
    assert spherical_area(torch.tensor([0, 0, 90, 90])).item() == pytest.approx(4 * math.pi / 6)
