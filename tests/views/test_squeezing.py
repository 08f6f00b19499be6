import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from omni_d2 import Detections
from omni_d2.geometry import Equirectangular
from omni_d2.views.augmentation import zoom_randomly
from omni_d2.views.sizing import fit_view_size
from omni_d2.views.squeezing import SqueezedViewer
from omni_d2.views.unwrapping import PanoramaViewer

CAMERA = Equirectangular(600, 300)


def drawn(box):
    image = np.zeros((300, 600, 3), np.uint8)
    image[box[1] : box[3], box[0] : box[2]] = 255
    boxes = torch.tensor([box], dtype=torch.float64)
    return image, Detections(CAMERA, boxes, torch.zeros(1).long(), torch.ones(1))


def white(image):
    x, y, width, height = cv2.boundingRect((image[..., 0] > 127).view(np.uint8))
    return [x, y, x + width, y + height]


@given(
    st.integers(0, 250), st.integers(30, 50), st.lists(st.integers(12, 30), min_size=5, max_size=7)
)
def test_labels_stay_on_their_pixels_and_return_to_their_place(top, height, heights):
    image, labels = drawn([90, top, 210, top + height])
    viewer = SqueezedViewer(PanoramaViewer(Equirectangular(400, 203)), tuple(heights))
    view, carried = viewer.shoot(image, CAMERA).view, viewer.carry_in(labels)
    assert view.image.shape == (sum(heights), 400, 3)
    assert carried.boxes[0].tolist() == pytest.approx(white(view.image), abs=1)
    torch.testing.assert_close(viewer.carry_back(carried, CAMERA).boxes, labels.boxes)


def test_zoom_keeps_labels_on_their_pixels():
    random, sizes = np.random.default_rng(0), set()
    for _ in range(10):
        image, labels = zoom_randomly(*drawn([90, 40, 210, 150]), 0.3, random)
        assert labels.boxes[0].tolist() == pytest.approx(white(image), abs=1)
        sizes.add(image.shape[:2])
    assert len(sizes) > 5
    assert not np.any(np.array(list(sizes)) % 32)


def boxes_at(row, side, count=50):
    return np.tile([100.0, row, 100 + side, row + side], (count, 1))


def test_rows_of_small_objects_keep_their_detail_and_the_rest_shrink():
    view = fit_view_size((1600, 800), np.vstack([boxes_at(405, 15), boxes_at(0, 700, 5)]))
    assert (view.width, view.height) == (1600, 800)
    assert view.heights[10] == pytest.approx(40, abs=2)
    assert view.heights[0] == pytest.approx(10, abs=1)
    assert sum(view.heights) % 16 == 0


def test_large_objects_need_few_pixels_and_no_view_is_huge():
    assert fit_view_size((4000, 2000), boxes_at(900, 400)).width < 600
    assert fit_view_size((4000, 2000), boxes_at(900, 400), width=1024)[:2] == (1024, 512)
    everywhere = np.vstack([boxes_at(row, 10) for row in range(0, 4000, 200)])
    view = fit_view_size((8000, 4000), everywhere)
    assert view.width * sum(view.heights) == pytest.approx(3e6, rel=0.05)


def test_a_rare_class_of_small_objects_keeps_its_detail():
    rare = boxes_at(900, 36, 5)
    boxes = np.vstack([boxes_at(900, 400, 200), rare])
    assert fit_view_size((4000, 2000), boxes, classes=[rare]).width == pytest.approx(2000, abs=32)
