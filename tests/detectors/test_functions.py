"""A user's own function as the model, and a choice of a checkpoint's classes."""

import cv2
import numpy as np
import pytest
import torch

from omni_d2 import FlatDetector, Predictor
from omni_d2.errors import InputError
from omni_d2.geometry import Equirectangular, Mount

CAMERA = Equirectangular(360, 180, mount=Mount(height=2.0))
IMAGE = np.zeros((180, 360, 3), np.uint8)
IMAGE[95:135, 350:, 2] = IMAGE[95:135, :10, 2] = 255


def find_red(images):
    rectangles = (cv2.boundingRect((image[..., 0] > 127).view(np.uint8)) for image in images)
    return [([[x, y, x + w, y + h]], [0.8], [1]) for x, y, w, h in rectangles]


def test_a_function_loses_its_seam_and_gains_metres():
    found = Predictor(find_red, classes=["cat", "box"], camera=CAMERA)(IMAGE)
    assert found.pred_boxes.tensor.tolist() == [pytest.approx([350, 95, 370, 135], abs=1)]
    assert found.pred_classes.tolist() == [1]
    assert found.pred_positions.tolist() == [pytest.approx([0, -2], abs=0.1)]


def test_finding_nothing_is_no_fault():
    assert not len(
        Predictor(lambda x: [([], [], [])] * len(x), classes=["a"], camera=CAMERA)(IMAGE)
    )


@pytest.mark.parametrize(
    "answer",
    [
        None,
        [],
        [([[0, 0, 5, 5]], [0.5])],
        [([[0, 0, 5]], [0.5], [0])],
        [([[0, 0, 5, 5]], [50], [0])],
        [([[0, 0, 5, 5]], [0.5], [1])],
        [([[0, 0, 5, 5]], [0.5], ["cat"])],
        [([[0, 0, 5, 5]], [0.5], [np.nan])],
        [([[0, 0, 5, 5]] * 2, [np.nan, 50], [0, 0])],
    ],
)
def test_a_wrong_answer_is_explained(answer):
    with pytest.raises(InputError, match=r"should return \(boxes, scores, classes\)"):
        Predictor(lambda _: answer, classes=["cat"], camera=CAMERA)(IMAGE)


def test_each_class_needs_its_id():
    with pytest.raises(InputError, match="2 classes have only 1 category ids"):
        FlatDetector(find_red, ["cat", "box"], category_ids=[7])


def test_a_checkpoint_keeps_the_chosen_classes_and_takes_no_detail(trained, scenes):
    checkpoint, image = trained / "model_final.pth", next(scenes.rglob("*.jpg"))
    whole = Predictor(checkpoint)
    every = whole(image)
    index = int(every.pred_classes.max())
    chosen = Predictor(checkpoint, classes=[whole.classes[index]])
    assert chosen.category_ids == [whole.category_ids[index]]
    torch.testing.assert_close(chosen(image).scores, every.scores[every.pred_classes == index])
    assert not chosen(image).pred_classes.any()
    with pytest.raises(InputError, match="takes no detail"):
        Predictor(checkpoint, detail=1)
