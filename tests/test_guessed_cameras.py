"""A camera whose field of view is a guess gives pixels alone."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from omni_d2.data.instances import to_instances
from omni_d2.detections import Detections
from omni_d2.evaluation.coco_results import result_entries
from omni_d2.geometry.calibration.camera_file import parse_camera
from omni_d2.vis import draw_detections

MOUNT = {"pitch": -40, "roll": 20, "height": 3}
PHOTO = parse_camera({"model": "pinhole", "size": [320, 240], "fov": 90, "mount": MOUNT})
FISHEYE = parse_camera(
    {"model": "fisheye", "size": [320, 240], "radius": 160, "fov": 180, "mount": MOUNT}
)


def found_by(camera, **columns):
    boxes = torch.tensor([[200.0, 100, 260, 200]], dtype=torch.float64)
    found = Detections(camera, boxes, torch.tensor([0]), torch.tensor([0.9]), **columns)
    return replace(found, spherical=found.spherical_boxes())


@pytest.mark.parametrize("columns", [{}, {"ground": torch.tensor([[3.0, 20, 0.5, 1.7]])}])
def test_results_have_no_angles_or_metres(columns):
    found = found_by(replace(FISHEYE, guessed=True), **columns)
    assert result_entries(found, 1, [1])[0].keys() == {"image_id", "category_id", "bbox", "score"}
    fields = to_instances(found).get_fields().keys()
    assert fields == {"pred_boxes", "scores", "pred_classes", "pred_outlines"}
    assert "spherical_box" in result_entries(found_by(FISHEYE, **columns), 1, [1])[0]


@pytest.mark.parametrize("convert", [to_instances, lambda found: found])
@pytest.mark.parametrize("guessed", [False, True])
@pytest.mark.parametrize("camera", [PHOTO, FISHEYE])
def test_only_an_ordinary_photo_gets_plain_rectangles(camera, guessed, convert):
    found = convert(found_by(replace(camera, guessed=guessed)))
    ink = draw_detections(np.zeros((240, 320, 3), np.uint8), found, ["person"]).any(axis=2)
    is_rectangle = ink[105:195, 199:201].any(axis=1).all() and not ink[105:195, 205:255].any()
    assert is_rectangle == (camera is PHOTO)
