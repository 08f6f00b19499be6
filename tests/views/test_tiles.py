import cv2
import numpy as np
import pytest
import torch
from detectron2.structures import Boxes, BoxMode, Instances
from hypothesis import given
from hypothesis import strategies as st

from omni_d2 import PanoramaMapper
from omni_d2.data.tiles import Tiling
from omni_d2.geometry import Equirectangular, wrapped_iou
from omni_d2.modeling.box_spaces import WrappedSpace
from omni_d2.modeling.tiled import detect_in_tiles

PANORAMA = Equirectangular(1200, 600)


def with_white(x, y, width, height):
    image = np.zeros((600, 1200, 3), np.uint8)
    image[y : y + height, np.arange(x, x + width) % 1200] = 255
    return image


def white_boxes(image):
    stats = cv2.connectedComponentsWithStats((image[0] > 127).byte().numpy())[2]
    x, y, width, height, _ = torch.from_numpy(stats[1:]).float().T
    return torch.stack([x, y, x + width, y + height], dim=1)


def find_white(inputs):
    return [Instances((0, 0), pred_boxes=Boxes(white_boxes(each["image"]))) for each in inputs]


@given(st.integers(0, 1199), st.integers(0, 590), st.floats(1, 8.9), st.floats(0.5, 1))
def test_an_object_of_any_size_is_found_whole_and_never_in_part(x, y, octaves, aspect):
    width = round(2**octaves)
    height = min(600 - y, max(round(width * aspect), 2))
    y, height = (y, height) if height > width / 4 else (600 - width // 2, width // 2)
    image = torch.from_numpy(with_white(x, y, width, height)).permute(2, 0, 1)
    found = detect_in_tiles(find_white, image, WrappedSpace(PANORAMA), Tiling(256), batch_size=3)
    ious = wrapped_iou(found.pred_boxes.tensor, torch.tensor([[x, y, x + width, y + height]]), 1200)
    assert len(ious) > 0
    assert ious.min() > 0.8


@pytest.mark.parametrize(
    ("box", "scales"), [((1195, 300, 12, 9), {1}), ((1100, 50, 160, 120), {2, 4})]
)
def test_training_tiles_show_an_object_at_the_sizes_that_prediction_trusts(box, scales, tmp_path):
    cv2.imwrite(tmp_path / "a.png", with_white(*box))
    label = {"bbox": list(box), "bbox_mode": BoxMode.XYWH_ABS, "category_id": 0}
    record = {"file_name": str(tmp_path / "a.png"), "annotations": [label]}
    mapper, seen = PanoramaMapper(True, camera=Equirectangular(4096, 2048), tile_size=256), []
    for sample in (mapper(record) for _ in range(40)):
        assert max(sample["image"].shape) <= 256
        if (
            len(boxes := sample["instances"].gt_boxes.tensor)
            == 1
            == len(white := white_boxes(sample["image"]))
        ):
            torch.testing.assert_close(boxes, white, atol=1, rtol=0)
            seen.append(round(box[2] / float(boxes[0, 2] - boxes[0, 0])))
    assert sum(scale in scales for scale in seen) >= 24
    assert scales <= set(seen)
