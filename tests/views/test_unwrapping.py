"""Cameras other than the network's panorama: labels go there with their pixels, and come back."""

import json

import cv2
import numpy as np
import pytest
import torch
from detectron2.data import DatasetCatalog, MetadataCatalog
from PIL import Image

from omni_d2 import PanoramaMapper, register_dataset
from omni_d2.data.instances import spherical_targets, wrapped_targets
from omni_d2.detections import Detections
from omni_d2.geometry import Equirectangular, spherical_to_wrapped, wrapped_iou
from omni_d2.labels.shapes import rotated_corners
from omni_d2.views.unwrapping import PanoramaViewer

PANORAMA = Equirectangular(512, 256)
FISHEYE = "model: fisheye\nsize: [400, 400]\nradius: 200\nfov: 180\nmount: {pitch: -90}"


@pytest.fixture
def record_of(tmp_path):
    """One image with a white object."""

    def record_of(size, bbox, camera="", **saving):
        image = np.zeros((*size[::-1], 3), np.uint8)
        x, y, w, h = bbox[:4]
        corners = rotated_corners(bbox if len(bbox) == 5 else (x + w / 2, y + h / 2, w, h, 0))
        cv2.fillPoly(
            image, [np.int32(16 * (np.reshape(corners, (4, 2)) - 0.5))], [255] * 3, shift=4
        )
        Image.fromarray(image).save(tmp_path / "a.jpg", **saving)
        document = {
            "images": [{"id": 1, "file_name": "a.jpg"}],
            "categories": [{"id": 1, "name": "a"}],
            "annotations": [{"image_id": 1, "category_id": 1, "bbox": bbox}],
        }
        (tmp_path / "test.json").write_text(json.dumps(document))
        if camera:
            (tmp_path / "camera.yaml").write_text(camera)
        register_dataset("one", tmp_path)
        return DatasetCatalog.get("one_test")[0]

    return record_of


def there_and_back(record, box_type):
    """The IoU of the target with the white pixels, and as a detection with the label."""
    viewer, is_spherical = PanoramaViewer(PANORAMA), box_type == "spherical"
    targets = spherical_targets if is_spherical else wrapped_targets
    sample = PanoramaMapper(True, viewer=viewer, targets=targets, rotation="none", flip="none")(
        record
    )
    boxes, spherical = sample["instances"].gt_boxes.tensor.double(), None
    if is_spherical:
        boxes, spherical = spherical_to_wrapped(boxes, PANORAMA), boxes
    found = Detections(PANORAMA, boxes, torch.zeros(1).long(), torch.ones(1), spherical)
    rows, columns = (sample["image"][0] > 127).nonzero().T
    start = boxes[0, ::2].mean().round() - 256
    columns = (columns - start) % 512 + start
    white = torch.tensor([[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]])
    back = viewer.carry_back(found, record["camera"]).boxes
    label = torch.tensor([record["annotations"][0]["bbox"]])
    return float(wrapped_iou(boxes, white, 512)), float(wrapped_iou(back, label, 10**4))


def test_a_strip_keeps_its_pixels_square(record_of):
    record = record_of((1200, 200), [300, 20, 150, 120])
    assert MetadataCatalog.get("one_test").latitude == record["camera"].latitude == (-30, 30)
    assert there_and_back(record, "wrapped") == pytest.approx((0.98, 1), abs=0.03)


@pytest.mark.parametrize("box_type", ["wrapped", "spherical"])
def test_a_gpano_crop_over_the_seam_has_its_own_angles(box_type, record_of):
    tags = {"FullPanoWidth": 1440, "FullPanoHeight": 720, "CroppedAreaLeft": 1200}
    tags |= {"CroppedAreaTop": 240, "CroppedAreaImageWidth": 400, "CroppedAreaImageHeight": 200}
    xmp = "".join(f'GPano:{key}Pixels="{value}" ' for key, value in tags.items()).encode()
    record = record_of((400, 200), [200, 40, 100, 100], xmp=xmp)
    assert record["camera"].to_lonlat(torch.tensor([240.0, 120])).tolist() == [180, 0]
    assert min(there_and_back(record, box_type)) > 0.92


@pytest.mark.parametrize(
    "bbox",
    [[300, 270, 40, 90, -55], [205, 198, 50, 70, 20]],
    ids=["rotated", "under the camera"],
)
def test_a_fisheyes_label_becomes_a_spherical_box_and_comes_back(bbox, record_of):
    assert min(there_and_back(record_of((400, 400), bbox, FISHEYE), "spherical")) > 0.8


@pytest.mark.parametrize("bbox", [[180, 30, 40, 100], [260, 90, 70, 80], [240, 270, 80, 35]])
def test_any_rectangle_of_a_fisheye_comes_back(bbox, record_of):
    assert there_and_back(record_of((400, 400), bbox, FISHEYE), "spherical")[1] > 0.85
