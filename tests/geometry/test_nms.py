import pytest
import torch

from omni_d2.geometry import nms, spherical_iou, spherical_nms, wrapped_nms


def greedy(ious, scores, groups, threshold):
    kept = []
    for index in scores.argsort(descending=True).tolist():
        if not ((ious[index, kept] > threshold) & (groups[kept] == groups[index])).any():
            kept.append(index)
    return kept


@pytest.mark.parametrize("count", [0, 1, 40, 700])
def test_equals_the_greedy_loop(count):
    boxes = torch.rand(count, 5) * torch.tensor([90, 90, 30, 30, 90]) + torch.tensor(
        [0, 0, 9, 9, 0]
    )
    scores, groups = torch.rand(count), torch.randint(2, (count,))
    expected = greedy(spherical_iou(boxes, boxes), scores, groups, 0.3)
    assert spherical_nms(boxes, scores, 0.3, groups).tolist() == expected
    assert nms(boxes, scores, 0.3, spherical_iou, groups, limit=9).tolist() == expected[:9]


def test_suppresses_across_the_seam():
    boxes = torch.tensor([[99.0, 0, 120, 10], [0, 0, 20, 10], [40, 0, 60, 10]])
    assert wrapped_nms(boxes, torch.tensor([0.8, 0.9, 0.1]), 0.5, width=100).tolist() == [1, 2]
