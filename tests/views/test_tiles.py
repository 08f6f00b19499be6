import cv2
import numpy as np
import pytest
import torch
from detectron2.structures import BoxMode
from hypothesis import given
from hypothesis import strategies as st

from omni_d2 import PanoramaMapper
from omni_d2.detections import Detections
from omni_d2.geometry import Equirectangular, KannalaBrandt, Mount, Unified, wrapped_iou
from omni_d2.views.tiles import Tile, TiledViewer, Tiling

PANORAMA = Equirectangular(1200, 600)


def with_white(x, y, width, height):
    image = np.zeros((600, 1200, 3), np.uint8)
    image[y : y + height, np.arange(x, x + width) % 1200] = 255
    return image


def white_boxes(image):
    stats = cv2.connectedComponentsWithStats((image[0] > 127).byte().numpy())[2]
    x, y, width, height, _ = torch.from_numpy(stats[1:]).float().T
    return torch.stack([x, y, x + width, y + height], dim=1)


def find_white(views):
    found = [white_boxes(torch.from_numpy(view.image).permute(2, 0, 1)).double() for view in views]
    return [
        Detections(view.camera, boxes, torch.zeros(len(boxes)).long(), torch.ones(len(boxes)))
        for view, boxes in zip(views, found, strict=True)
    ]


@given(st.integers(0, 1199), st.integers(0, 590), st.floats(1, 8.9), st.floats(0.5, 1))
def test_an_object_of_any_size_is_found_whole_and_never_in_part(x, y, octaves, aspect):
    width = round(2**octaves)
    height = min(600 - y, max(round(width * aspect), 2))
    y, height = (y, height) if height > width / 4 else (600 - width // 2, width // 2)
    viewer = TiledViewer(PANORAMA, Tiling(256), batch_size=3)
    found = viewer.shoot(with_white(x, y, width, height), PANORAMA).search(find_white)
    ious = wrapped_iou(found.boxes, torch.tensor([[x, y, x + width, y + height]]), 1200)
    assert len(ious) == 1
    assert ious.min() > 0.8


@pytest.mark.parametrize(
    ("box", "scales"), [((1195, 300, 12, 9), {1}), ((1100, 50, 160, 120), {2, 4})]
)
def test_training_tiles_show_an_object_at_the_sizes_that_prediction_trusts(box, scales, tmp_path):
    cv2.imwrite(tmp_path / "a.png", with_white(*box))
    label = {"bbox": list(box), "bbox_mode": BoxMode.XYWH_ABS, "category_id": 0}
    record = {"file_name": str(tmp_path / "a.png"), "annotations": [label]}
    viewer = TiledViewer(Equirectangular(4096, 2048), Tiling(256))
    mapper, seen = PanoramaMapper(True, viewer=viewer, tiling=viewer.tiling), []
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


def test_a_tiles_camera_sees_what_the_panorama_sees_there():
    tile = Tile(PANORAMA, left=1100, top=40, width=256, height=128)
    in_tile = torch.tensor([[0.0, 0], [200, 100]])
    in_panorama = torch.tensor([[1100.0, 40], [100, 140]])
    torch.testing.assert_close(tile.camera.unproject(in_tile), PANORAMA.unproject(in_panorama))


@pytest.mark.parametrize("fov", [30, 60])
def test_a_narrow_lens_is_tiled_at_its_own_detail_and_not_where_it_is_black(fov):
    focal = 160 / np.tan(np.radians(fov / 2))
    camera = Unified(320, 240, focal=(focal, focal), centre=(160, 120), xi=0, mount=Mount(yaw=178))
    assert (
        1 < camera.panorama_width / (2 * np.pi * focal) < 1.15
    )  # a pinhole magnifies off its axis
    image, shown = np.full((240, 320, 3), 9, np.uint8), []
    image[100:112, 150:158] = 255
    shot = TiledViewer(Equirectangular(16384, 8192), Tiling(128)).shoot(image, camera)
    found = shot.search(lambda views: shown.extend(views) or find_white(views))
    assert found.boxes.tolist() == [pytest.approx([150, 100, 158, 112], abs=1.5)]
    assert len(shown) < 60


def test_a_fisheyes_detail_follows_its_field_of_view():
    wide, narrow = (KannalaBrandt(800, 800, focal=(f, f), centre=(400, 400)) for f in (230, 920))
    assert narrow.panorama_width == pytest.approx(2 * np.pi * 920, rel=0.02)
    assert 2 * np.pi * 230 < wide.panorama_width < 1.3 * 2 * np.pi * 230
