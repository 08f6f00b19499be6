import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from omni_d2.geometry import cut_at_seam, join_at_seam, wrap_boxes, wrapped_iou

W = 100
boxes = st.builds(
    lambda x, y, width, height: (x, y, x + width, y + height),
    *(st.integers(*limits) for limits in ((0, W - 1), (0, 9), (1, W), (1, 10))),
)


def mask(box):
    pixels = np.zeros((20, W), bool)
    pixels[box[1] : box[3], np.arange(box[0], box[2]) % W] = True
    return pixels


def tensor(*rows):
    return torch.tensor(rows, dtype=torch.float32)


@given(boxes, boxes)
def test_iou_equals_that_of_masks(a, b):
    expected = (mask(a) & mask(b)).sum() / (mask(a) | mask(b)).sum()
    assert wrapped_iou(tensor(a), tensor(b), W).item() == pytest.approx(expected, abs=1e-6)


@given(boxes, st.integers(-3, 3))
def test_wrapping_undoes_whole_turns(box, turns):
    assert wrap_boxes(tensor(box) + turns * tensor((W, 0, W, 0)), W).equal(tensor(box))


def test_wrapping_never_starts_at_the_width():
    assert wrap_boxes(tensor((-1e-9, 0, 5, 5)), W)[0, 0] < W


def test_cutting_and_joining_are_inverses():
    whole = tensor((90, 2, 120, 8), (30, 0, 50, 5))
    pieces, source = cut_at_seam(whole, W)
    assert pieces.tolist() == [[90, 2, 100, 8], [0, 2, 20, 8], [30, 0, 50, 5]]
    assert source.tolist() == [0, 0, 1]
    assert join_at_seam(pieces, torch.zeros(3), W)[0].equal(whole)


def test_halves_join_only_in_their_class_and_rows():
    halves = tensor(
        (90, 0, 100, 10), (0, 30, 9, 40), (0, 1, 7, 10), (0, 0, 5, 10), (80, 50, 100, 60)
    )
    joined, _ = join_at_seam(halves, torch.tensor([0, 0, 0, 1, 0]), W)
    assert joined.tolist() == [[90, 0, 107, 10], [0, 30, 9, 40], [0, 0, 5, 10], [80, 50, 100, 60]]
