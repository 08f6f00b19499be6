import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from omni_d2.geometry import (
    rotate_spherical_boxes,
    rotation_matrix,
    spherical_giou_loss,
    spherical_iou,
)
from tests.geometry.test_spherical_overlap import (
    KNOWN,
    angles,
    boxes,
    latitudes,
    oracle,
    random_boxes,
)

sizes = st.floats(0, 180) | st.sampled_from([0, 0.01, 179.9, 200])
any_boxes = st.tuples(angles, latitudes, sizes, sizes, angles)


def rows(*boxes, dtype=torch.float64):
    return [torch.tensor([box], dtype=dtype, requires_grad=True) for box in boxes]


def penalty(box, target):
    """By the law of cosines, in degrees."""
    lon, lat, target_lat = map(math.radians, (box[0] - target[0], box[1], target[1]))
    cosine = math.sin(lat) * math.sin(target_lat)
    cosine += math.cos(lat) * math.cos(target_lat) * math.cos(lon)
    distance = math.degrees(math.acos(max(-1, min(1, cosine))))
    radius = math.hypot(*target[2:4]) / 2
    return math.log(1 + distance / radius, 1 + 180 / radius)


@given(boxes, boxes)
def test_agrees_with_quadrature(box, target):
    expected = 1 - oracle(box, target, steps=200) + penalty(box, target)
    found = spherical_giou_loss(*rows(box, target, dtype=torch.float32))
    assert found.item() == pytest.approx(expected, abs=5e-3)


@given(boxes)
def test_is_0_for_the_same_box_and_2_for_the_opposite_one(box):
    lon, lat, fov_x, fov_y, roll = box
    same = (lon + 360, lat, fov_y, fov_x, roll + 90)
    opposite = (lon + 180, -lat, fov_x, fov_y, roll)
    assert spherical_giou_loss(*rows(same, box)).item() == pytest.approx(0, abs=1e-6)
    assert spherical_giou_loss(*rows(opposite, box)).item() == pytest.approx(2)


@given(boxes, boxes, st.tuples(angles, latitudes, angles))
def test_is_invariant_to_rotation(box, target, turn):
    pair = rows(box, target)
    rotation = rotation_matrix(*torch.tensor(turn, dtype=torch.float64))
    turned = [rotate_spherical_boxes(box, rotation) for box in pair]
    expected = spherical_giou_loss(*pair).item()
    assert spherical_giou_loss(*turned).item() == pytest.approx(expected, abs=1e-6)


def assert_in_range_with_finite_gradients(box, target):
    pair = rows(box, target, dtype=torch.float32)
    with torch.autocast("cpu", torch.bfloat16):
        loss = spherical_giou_loss(*pair)
    assert loss.dtype == torch.float32
    assert 0 <= loss.item() <= 2 + 1e-6
    assert all(gradient.isfinite().all() for gradient in torch.autograd.grad(loss, pair))


@pytest.mark.parametrize("case", KNOWN)
def test_known_corner_cases_have_finite_gradients(case):
    assert_in_range_with_finite_gradients(*KNOWN[case][:2])


@given(any_boxes, any_boxes)
def test_any_sizes_have_finite_gradients(box, target):
    concentric = (*target[:2], *box[2:])
    for prediction in (box, concentric, target):
        assert_in_range_with_finite_gradients(prediction, target)


@pytest.mark.parametrize("size", [0.1, 2, 40])
@pytest.mark.parametrize("distance", [45, 90, 135, 179.9])
def test_a_disjoint_box_is_drawn_straight_to_its_target(size, distance):
    box, target = rows((distance, 0, size, size), (0, 0, size, size), dtype=torch.float32)
    spherical_giou_loss(box, target).backward()
    along, *others = box.grad[0].tolist()
    assert along > 0.1 / distance
    assert others == pytest.approx([0, 0, 0], abs=1e-6)


@pytest.mark.parametrize(("width", "sign"), [(200, 1), (-1, -1)])
def test_a_size_past_its_limit_is_drawn_back(width, sign):
    box, target = rows((1, 2, width, 10), (0, 0, 20, 20), dtype=torch.float32)
    spherical_giou_loss(box, target).backward()
    assert sign * box.grad[0, 2] > 0


def test_gradcheck():
    pair = random_boxes(12).requires_grad_(), random_boxes(12).requires_grad_()
    assert torch.autograd.gradcheck(spherical_giou_loss, pair)


def test_descent_finds_the_target_from_disjoint_starts():
    pairs = {
        "across the seam": ((150, 0, 20, 20, 0), (-160, 10, 10, 30, 0)),
        "over the pole": ((10, 60, 10, 10, 0), (-175, 70, 20, 10, 20)),
        "onto the pole": ((10, 0, 30, 10, 0), (0, 90, 20, 30, 0)),
        "nearly antipodal": ((0, 0, 10, 10, 0), (179, 1, 20, 10, 0)),
        "small": ((0, 0, 1, 1, 0), (60, -30, 2, 1, 10)),
        "small to huge": ((0, 0, 3, 3, 0), (170, 20, 160, 120, 30)),
        "huge to small": ((0, 0, 150, 150, 0), (140, 20, 8, 5, 30)),
        "thin, side by side": ((0, 0, 2, 40, 30), (8, 0, 2, 40, 30)),
        "thin, crossed": ((0, 0, 2, 40, -30), (70, 20, 2, 40, 30)),
        "thin, at right angles": ((0, 0, 1, 30, 0), (50, 0, 1, 30, 90)),
    }
    starts, targets = torch.tensor(list(pairs.values()), dtype=torch.float32).unbind(dim=1)
    assert spherical_iou(starts, targets, aligned=True).max() == 0
    shifts = torch.zeros_like(starts, requires_grad=True)

    def moved():
        """Sizes change by factors, as in a detector's head."""
        fov = starts[:, 2:4] * (shifts[:, 2:4] / 30).exp()
        return torch.cat([starts[:, :2] + shifts[:, :2], fov, starts[:, 4:] + shifts[:, 4:]], 1)

    steps = 400
    optimizer = torch.optim.Adam([shifts], lr=3, betas=(0.5, 0.9))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for _ in range(steps):
        optimizer.zero_grad()
        spherical_giou_loss(moved(), targets).sum().backward()
        optimizer.step()
        schedule.step()
    ious = dict(zip(pairs, spherical_iou(moved(), targets, aligned=True).tolist(), strict=True))
    assert ious == pytest.approx(dict.fromkeys(pairs, 1), abs=0.05)


def test_shapes():
    some = random_boxes(3)
    assert spherical_giou_loss(some[:, :4].float(), some).shape == (3,)
    assert spherical_giou_loss(some[:0], some[:0]).shape == (0,)
    with pytest.raises(ValueError, match="one length"):
        spherical_giou_loss(some, some[:1])
