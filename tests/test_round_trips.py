"""For each kind of camera, a detection goes out as a result, and comes back as a label."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from detectron2.data import DatasetCatalog
from detectron2.structures import Instances

from omni_d2 import Detections, PanoramaMapper, Predictor, register_dataset
from omni_d2.cli import main
from omni_d2.data import read_image, write_image
from omni_d2.data.inputs import ModelNetwork
from omni_d2.data.instances import spherical_targets, to_instances
from omni_d2.data.records import record_labels
from omni_d2.data.structures import SphericalBoxes
from omni_d2.evaluation.coco_results import result_entries
from omni_d2.geometry import (
    Equirectangular,
    KannalaBrandt,
    Mount,
    PanoramaPart,
    Scaramuzza,
    Unified,
    enclose_ground_boxes,
    fit_spherical_boxes,
    lonlat_to_rays,
    save_camera,
    spherical_iou,
    wrapped_iou,
)
from omni_d2.geometry.spherical_boxes import box_frames
from omni_d2.modeling.box_spaces import SphericalSpace
from omni_d2.synth import GENERIC_MIRROR
from omni_d2.views.unwrapping import PanoramaViewer
from omni_d2.vis import draw_detections

FISHEYE = KannalaBrandt(500, 500, focal=(150, 150), centre=(250, 250), view=(0, 95))
PINHOLE = Unified(480, 360, focal=(300, 300), centre=(240, 180), xi=0)
CAMERAS = {
    "sphere": Equirectangular(720, 360),
    "tilted sphere": Equirectangular(720, 360, mount=Mount(pitch=40, roll=-15, yaw=90)),
    "mirrored sphere": Equirectangular(720, 360, mount=Mount(pitch=-20, mirrored=True)),
    "strip": Equirectangular(900, 200, (-50, 30)),
    "tilted strip": Equirectangular(900, 200, (-50, 30), mount=Mount(pitch=10, yaw=-170)),
    "part": PanoramaPart(400, 300, (-50, 25), (0, 100), mount=Mount(roll=10)),
    "ceiling fisheye": replace(FISHEYE, mount=Mount(pitch=-90)),
    "tilted fisheye": replace(FISHEYE, mount=Mount(pitch=-50, roll=30, yaw=20)),
    "mirror": replace(GENERIC_MIRROR, mount=Mount(pitch=-90, yaw=70, mirrored=True)),
    "polynomial": Scaramuzza(
        500,
        500,
        focal=(1, 1),
        centre=(250, 250),
        polynomial=(-150, 0, 0.002),
        mount=Mount(pitch=-70),
    ),
    "tilted pinhole": replace(PINHOLE, mount=Mount(pitch=-25, roll=12, yaw=45)),
}
BOX = torch.tensor([[50.0, -22, 16, 26, 25]], dtype=torch.float64)  # in the level frame
VIEWER, SPHERE = PanoramaViewer(Equirectangular(720, 360)), Equirectangular(720, 360)
each_camera = pytest.mark.parametrize("camera", CAMERAS.values(), ids=CAMERAS)


def photograph(camera):
    """BOX in white, from the camera's rays alone."""
    rays, valid = camera.unproject_level(camera.pixel_centres().double())
    x, y, z = (rays @ box_frames(BOX)[0]).unbind(-1)
    reach_x, reach_y = (BOX[0, 2:4] / 2).deg2rad().tan()
    inside = valid & (x.abs() < reach_x * z) & (y.abs() < reach_y * z)
    return (255 * inside[..., None].expand(-1, -1, 3)).byte().numpy()


def white_rectangle(image):
    x, y, width, height = cv2.boundingRect((image[..., 0] > 127).view(np.uint8))
    return [x, y, x + width, y + height]


def white_box(image, camera):
    """The tight spherical box around the white pixels, in the frame of the image."""
    rays = camera.pixel_rays()[0][image[0] > 127].double()
    outline = rays - (rays @ (middle := rays.mean(dim=0)))[:, None] * middle / middle.dot(middle)
    return fit_spherical_boxes(rays[None], up=outline.svd().V[:, 0])


def find_white(inputs):
    """A model that knows no mount, as ours do not."""
    (given,) = inputs
    level = replace(given["camera"], mount=Mount())
    found = Instances(
        (level.height, level.width), scores=torch.ones(1), pred_classes=torch.zeros(1).long()
    )
    found.pred_boxes = SphericalBoxes(white_box(given["image"], level))
    return [{"instances": SphericalSpace(level).results(found, level.width, level.height)}]


def detect(camera) -> Detections:
    return VIEWER.shoot(photograph(camera), camera).search(ModelNetwork(find_white, "BGR"))


def as_data_set(folder, camera, entries):
    write_image(folder / "a.png", photograph(camera))
    save_camera(camera, folder / "camera.yaml")
    labels = {"images": [{"id": 1, "file_name": "a.png"}], "categories": [{"id": 1, "name": "box"}]}
    (folder / "test.json").write_text(json.dumps(labels | {"annotations": entries}))
    return folder


def read_labels(folder):
    register_dataset("trip", folder)
    (record,) = DatasetCatalog.get("trip_test")
    return record, record_labels(record, record["camera"])


@each_camera
def test_a_detection_is_in_the_level_frame_and_on_its_pixels(camera):
    found = detect(camera)
    assert spherical_iou(found.spherical, BOX) > 0.9
    assert found.boxes[0].tolist() == pytest.approx(white_rectangle(photograph(camera)), abs=5)


@each_camera
@pytest.mark.parametrize("dropped", ["nothing", "bbox", "spherical_box"])
def test_it_returns_to_its_place_through_export_reading_and_reprojection(dropped, camera, tmp_path):
    found = detect(camera)
    (entry,) = result_entries(found, 1, [1])
    entry.pop(dropped, None)
    _, labels = read_labels(as_data_set(tmp_path / "own", camera, [entry]))
    torch.testing.assert_close(labels.boxes, found.boxes, atol=0.1, rtol=0)
    if dropped != "spherical_box":
        torch.testing.assert_close(labels.spherical, found.spherical, atol=1e-3, rtol=0)

    assert (
        main(["reproject", str(tmp_path / "own"), str(tmp_path / "level"), "--to", "720x360"]) == 0
    )
    there = read_labels(tmp_path / "level")[1]
    assert (lonlat_to_rays(there.lonlat()) @ lonlat_to_rays(BOX[0, :2])).acos().rad2deg() < 3
    if dropped != "spherical_box":
        white = white_rectangle(read_image(tmp_path / "level/test/a.png"))
        assert there.boxes[0].tolist() == pytest.approx(white, abs=3)

    target = str(tmp_path / "own/camera.yaml")
    assert main(["reproject", str(tmp_path / "level"), str(tmp_path / "back"), "--to", target]) == 0
    torch.testing.assert_close(
        read_labels(tmp_path / "back")[1].boxes, found.boxes, atol=1.5, rtol=0
    )


@each_camera
def test_a_given_spherical_box_is_the_target_on_the_pixels_that_training_sees(camera, tmp_path):
    entry = {"image_id": 1, "category_id": 1, "spherical_box": BOX[0].tolist()}
    record, _ = read_labels(as_data_set(tmp_path, camera, [entry]))
    mapper = PanoramaMapper(
        True, viewer=VIEWER, targets=spherical_targets, rotation="full", max_tilt=30
    )
    for sample in map(mapper, [record] * 3):
        target = sample["instances"].gt_boxes.tensor
        assert spherical_iou(target, white_box(sample["image"], SPHERE)) > 0.88


@each_camera
def test_a_detection_is_drawn_around_its_pixels_also_after_choosing_among_them(camera):
    found = to_instances(detect(camera))
    image = np.zeros((camera.height, camera.width, 3), np.uint8)
    ink = draw_detections(image, found[found.scores > 0].to("cpu"), [""]).any(axis=2)
    shape = photograph(camera)
    if camera is CAMERAS["tilted pinhole"]:  # an ordinary photo gets plain rectangles
        x1, y1, x2, y2 = white_rectangle(shape)
        shape[y1:y2, x1:x2] = 255
    rim = cv2.morphologyEx(shape[..., 0], cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
    assert cv2.dilate(ink.view(np.uint8), np.ones((9, 9)))[rim].mean() > 0.98


def test_the_centre_of_a_tilted_panorama_is_where_its_mount_points():
    camera = Equirectangular(720, 360, mount=Mount(pitch=40, yaw=90))
    middle = torch.tensor([[350.0, 170, 370, 190]], dtype=torch.float64)
    found = Detections(camera, middle, torch.zeros(1).long(), torch.ones(1))
    assert result_entries(found, 1, [1])[0]["lonlat"] == [90, 40]


def test_predict_applies_a_panoramas_mount(trained, scenes, tmp_path):
    camera = Equirectangular(256, 128, mount=Mount(pitch=40, yaw=90))
    save_camera(camera, tmp_path / "tilted.yaml")
    model, image = trained / "model_final.pth", scenes / "test/00000.jpg"
    words = ["predict", model, image, "--camera", tmp_path / "tilted.yaml", "--output", tmp_path]
    assert main(list(map(str, words))) == 0
    results = json.loads((tmp_path / "detections.json").read_text())
    boxes = Predictor(model)(image).pred_boxes
    rays = camera.unproject(boxes.get_centers())[0].double() @ camera.mount.to_level.T
    reported = lonlat_to_rays(torch.tensor([each["lonlat"] for each in results]).double())
    assert len(results) > 0
    torch.testing.assert_close(reported, rays, atol=1e-3, rtol=0)


def test_a_person_on_the_ground_returns_to_their_place(tmp_path):
    camera = replace(FISHEYE, mount=Mount(2.5, pitch=-60, roll=20, yaw=30))
    ground = torch.tensor([[2.5, 40, 0.6, 1.7]])
    boxes = enclose_ground_boxes(ground, camera).double()
    found = Detections(camera, boxes, torch.zeros(1).long(), torch.ones(1), ground=ground)
    as_data_set(tmp_path / "own", camera, result_entries(found, 1, [1]))
    assert (
        main(["reproject", str(tmp_path / "own"), str(tmp_path / "level"), "--to", "720x360"]) == 0
    )
    record, labels = read_labels(tmp_path / "level")
    assert record["annotations"][0]["ground_box"] == pytest.approx(ground[0].tolist())
    assert wrapped_iou(labels.boxes, enclose_ground_boxes(ground, record["camera"]), 720) > 0.99


def test_a_box_that_is_rounded_to_start_on_the_seam_is_kept(tmp_path):
    entry = {"image_id": 1, "category_id": 1, "bbox": [720.0, 100, 40, 50]}
    _, labels = read_labels(as_data_set(tmp_path, SPHERE, [entry]))
    assert labels.boxes.tolist() == [[0, 100, 40, 150]]
