import cv2
import numpy as np
import pytest
import torch
from detectron2.structures import BoxMode

from omni_d2 import PanoramaMapper
from omni_d2.data.instances import planar_targets, spherical_targets
from omni_d2.geometry import Equirectangular, fit_spherical_boxes, spherical_iou
from omni_d2.geometry.spherical_boxes import box_frames
from omni_d2.views.unwrapping import PanoramaViewer
from omni_d2.views.viewer import FlatViewer

CAMERA = Equirectangular(256, 128)
KINDS = {
    "wrapped": {"viewer": PanoramaViewer(CAMERA)},
    "planar": {"viewer": FlatViewer(CAMERA), "targets": planar_targets},
    "spherical": {"viewer": PanoramaViewer(CAMERA), "targets": spherical_targets},
}


def annotation(*box, **more):
    return {"bbox": list(box), "bbox_mode": BoxMode.XYXY_ABS, "category_id": 0} | more


@pytest.fixture
def record(tmp_path):
    """A white object on the seam of a square panorama, labelled as two halves."""
    image = np.zeros((512, 512, 3), np.uint8)
    image[200:300, 480:] = image[200:300, :20] = 255
    cv2.imwrite(tmp_path / "image.png", image)
    halves = [annotation(480, 200, 512, 300), annotation(0, 200, 20, 300)]
    return {"file_name": str(tmp_path / "image.png"), "annotations": halves}


def painted(boxes, shape):
    mask = torch.zeros(shape, dtype=torch.bool)
    for x1, y1, x2, y2 in boxes.tensor.round().long().tolist():
        mask[y1:y2, torch.arange(x1, x2) % shape[1]] = True
    return mask


@pytest.mark.parametrize("rotation", ["none", "eight", "any"])
@pytest.mark.parametrize("box_type", ["wrapped", "planar"])
def test_boxes_stay_on_their_pixels(box_type, rotation, record):
    mapper = PanoramaMapper(True, **KINDS[box_type], rotation=rotation, band_share=0.5)
    samples = [mapper(record) for _ in range(40)]
    for sample in samples:
        boxes, white = sample["instances"].gt_boxes, sample["image"][0] > 127
        assert (painted(boxes, white.shape) != white).sum() <= (50 if box_type == "planar" else 0)
        assert len(boxes) == 1 if box_type == "wrapped" else boxes.tensor[:, 2].max() <= 256
        camera = sample["camera"]
        assert camera.to_lonlat(boxes.tensor[0, :2])[1] == pytest.approx(90 - 200 / 512 * 180)
    assert {len(sample["image"][0]) for sample in samples} == {64, 128}


def test_the_papers_rotation_has_eight_angles(record):
    mapper = PanoramaMapper(True, **KINDS["wrapped"], rotation="eight", flip="none")
    starts = {mapper(record)["instances"].gt_boxes.tensor[0, 0].item() for _ in range(60)}
    assert starts == set(range(16, 256, 32))


def test_spherical_boxes_follow_any_rotation(record):
    mapper = PanoramaMapper(True, **KINDS["spherical"], rotation="full")
    latitudes = []
    for _ in range(30):
        sample = mapper(record)
        box = sample["instances"].gt_boxes.tensor
        white = CAMERA.pixel_rays()[0][sample["image"][0] > 127]
        fitted = fit_spherical_boxes(white[None], up=-box_frames(box)[..., 1])
        assert spherical_iou(box, fitted).item() > 0.85
        latitudes.append(box[0, 1].abs())
    assert max(latitudes) > 60


def test_difficult_and_crowd_objects_are_no_targets(record):
    record["annotations"] = [
        annotation(9, 9, 50, 50, **{key: 1}) for key in ("difficult", "iscrowd")
    ]
    sample = PanoramaMapper(True, **KINDS["wrapped"])(record)
    assert (len(sample["instances"]), len(sample["ignored"])) == (0, 2)


@pytest.mark.parametrize("difficult", [0, 1])
def test_halves_drawn_past_the_edge_or_as_difficult_slivers_make_one_target(difficult, record):
    record["annotations"] = [annotation(480, 200, 512.6, 300), annotation(-0.4, 200, 20, 300)]
    record["annotations"][difficult]["difficult"] = 1
    sample = PanoramaMapper(True, **KINDS["wrapped"], rotation="none", flip="none")(record)
    assert sample["instances"].gt_boxes.tensor.tolist() == [[240, 50, 266, 75]]
