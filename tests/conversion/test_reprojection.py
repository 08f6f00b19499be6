import json

import cv2
import numpy as np
import pytest
import torch
from detectron2.data import DatasetCatalog

from omni_d2 import register_dataset
from omni_d2.cli import main
from omni_d2.data import read_image, write_image
from omni_d2.geometry import Equirectangular, KannalaBrandt, Mount, Unified, ground_iou, load_camera
from omni_d2.labels import Label, load_dataset
from omni_d2.labels.carrying import LabelCarrier
from omni_d2.synth import GENERIC_MIRROR
from omni_d2.views.reprojection import Reprojection

PANORAMA = Equirectangular(720, 360)
FISHEYE = KannalaBrandt(500, 500, focal=(140, 140), centre=(250, 250), mount=Mount(2, -60, 20, 100))


def directions(camera):
    rays, valid = camera.unproject_level(camera.pixel_centres())
    return (127.5 * (rays + 1)).round().byte().numpy(), valid.numpy()


@pytest.mark.parametrize(
    ("source", "target"),
    [(PANORAMA, GENERIC_MIRROR), (FISHEYE, PANORAMA), (GENERIC_MIRROR, FISHEYE.resized(90, 90))],
)
def test_each_pixel_keeps_its_direction(source, target):
    carried = Reprojection(source, target).image(directions(source)[0])
    lit = cv2.erode(carried.any(axis=-1).view(np.uint8), np.ones((5, 5))) > 0
    assert lit.mean() > 0.3
    assert cv2.absdiff(carried, directions(target)[0])[lit].max() <= 2


def test_fine_stripes_turn_grey_and_do_not_alias():
    stripes = np.tile(np.uint8([0, 255]).repeat(3).reshape(1, 2, 3), (1000, 1000, 1))
    small = Reprojection(PANORAMA.resized(2000, 1000), PANORAMA.resized(333, 166)).image(stripes)
    assert np.ptp(small) <= 1


@pytest.mark.parametrize(
    "target", [GENERIC_MIRROR, FISHEYE, Equirectangular(500, 300, mount=Mount(yaw=175))]
)
@pytest.mark.parametrize("left", [340, 700])
def test_a_label_stays_on_its_pixels(target, left):
    image = np.zeros((360, 720, 3), np.uint8)
    image[220:290, np.arange(left, left + 50) % 720] = 255
    reprojection = Reprojection(PANORAMA, target)
    label = LabelCarrier(PANORAMA, target)(Label("a", (left, 220, left + 50, 290)))
    shift = round(label.box[0]) - 10 if target.wraps else 0
    mask = np.roll(reprojection.image(image)[..., 0] > 127, -shift, axis=1)
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    assert label.box == pytest.approx((x + shift, y, x + shift + width, y + height), abs=1.5)
    polygon = np.float32(label.polygon).reshape(-1, 2)
    assert cv2.contourArea(polygon) == pytest.approx(mask.sum(), rel=0.03)


def test_labels_out_of_view_go_and_half_seen_ones_are_difficult():
    carry = LabelCarrier(PANORAMA, GENERIC_MIRROR)
    assert carry(Label("a", (10, 20, 60, 100))) is None
    assert carry(Label("a", (10, 60, 60, 200))).difficult
    assert not carry(Label("a", (10, 160, 60, 260))).difficult


@pytest.mark.parametrize(
    ("box", "expected"),
    [((360, 100, 500, 260), (160, 0, 320, 240)), ((200, 70, 500, 290), (0, 0, 320, 240))],
)
def test_a_label_larger_than_the_view_is_cut_to_it(box, expected):
    pinhole = Unified(320, 240, focal=(277, 277), centre=(160, 120), xi=0)
    assert LabelCarrier(PANORAMA, pinhole)(Label("a", box)).box == pytest.approx(expected, abs=2)


def test_a_data_set_keeps_its_splits_and_positions(mirror_scenes, tmp_path):
    (camera := tmp_path / "to.yaml").write_text("model: equirectangular\nsize: [400, 200]")
    assert main(["reproject", str(mirror_scenes), str(tmp_path / "new"), "--to", str(camera)]) == 0
    assert load_camera(tmp_path / "new/camera.yaml") == Equirectangular(400, 200, mount=Mount(2))
    before, after = load_dataset(mirror_scenes), load_dataset(tmp_path / "new")
    assert (after.splits.keys(), after.problems) == (before.splits.keys(), [])
    grounds = [
        [each.ground_box for image in data.images for each in image.labels]
        for data in (before, after)
    ]
    assert sorted(grounds[0]) == sorted(grounds[1])


@pytest.mark.parametrize("kept", ["bbox", "segmentation"])
def test_ground_boxes_are_fitted_to_the_labels_that_a_file_has(kept, mirror_scenes, tmp_path):
    new = tmp_path / "new"
    (camera := tmp_path / "to.yaml").write_text(
        "model: fisheye\nsize: [400, 400]\nradius: 200\nfov: 190\nmount: {pitch: -90}"
    )
    assert main(["reproject", str(mirror_scenes), str(new), "--to", str(camera)]) == 0
    document = json.loads((new / "train.json").read_text())
    truth = torch.tensor([label["ground_box"] for label in document["annotations"]])
    document["annotations"] = [
        {key: label[key] for key in ("image_id", "category_id", kept)}
        for label in document["annotations"]
    ]
    (new / "train.json").write_text(json.dumps(document))
    register_dataset("fitted", new)
    records = DatasetCatalog.get("fitted_train")
    fitted = torch.tensor(
        [label["ground_box"] for record in records for label in record["annotations"]]
    )
    assert ground_iou(fitted, truth, records[0]["camera"], aligned=True).mean() > 0.93


def test_halves_at_the_seam_become_one_label(tmp_path):
    write_image(tmp_path / "in/a.png", np.zeros((360, 720, 3), np.uint8))
    halves = [{"image_id": 1, "category_id": 1, "bbox": [x, 200, 20, 60]} for x in (0, 700)]
    images, categories = [{"id": 1, "file_name": "a.png"}], [{"id": 1, "name": "person"}]
    (tmp_path / "in/test.json").write_text(
        json.dumps({"images": images, "categories": categories, "annotations": halves})
    )
    (camera := tmp_path / "to.yaml").write_text(
        "model: pinhole\nsize: [90, 90]\nfov: 90\nmount: {pitch: -20, yaw: 180}"
    )
    assert (
        main(["reproject", str(tmp_path / "in"), str(tmp_path / "out"), "--to", str(camera)]) == 0
    )
    ((label,),) = (image.labels for image in load_dataset(tmp_path / "out").images)
    assert label.box[0] + label.box[2] == pytest.approx(90, abs=0.1)

    assert (
        main(["reproject", str(tmp_path / "in/a.png"), str(tmp_path / "one"), "--to", str(camera)])
        == 0
    )
    assert read_image(tmp_path / "one/a.png").shape == (90, 90, 3)


def test_a_folder_of_a_data_set_keeps_its_band(tmp_path):
    write_image(tmp_path / "in/images/a.png", np.full((40, 360, 3), 255, np.uint8))
    (tmp_path / "in/dataset.yaml").write_text("camera: {latitude: [-20, 20]}")
    assert (
        main(["reproject", str(tmp_path / "in/images"), str(tmp_path / "out"), "--to", "36x18"])
        == 0
    )
    assert np.flatnonzero(read_image(tmp_path / "out/a.png")[:, 0, 0]).tolist() == [7, 8, 9, 10]


def test_a_rig_of_views_gets_a_folder_each_from_a_jpeg_decoded_small(tmp_path):
    panorama = np.zeros((512, 1024, 3), np.uint8)
    panorama[:, 640:896] = 255  # longitudes 45 to 135
    cv2.imwrite(tmp_path / "a.jpg", panorama)
    view = "{{model: pinhole, size: [32, 32], fov: 90, mount: {{pitch: 0, yaw: {}}}}}"
    (rig := tmp_path / "rig.yaml").write_text(
        f"cameras: {{edge: {view.format(45)}, left: {view.format(-90)}}}"
    )
    assert (
        main(["reproject", str(tmp_path / "a.jpg"), str(tmp_path / "out"), "--to", str(rig)]) == 0
    )
    edge, left = (cv2.imread(tmp_path / "out" / name / "a.jpg") for name in ("edge", "left"))
    assert (edge[:, :15].max(), edge[:, 17:].min(), left.max()) == pytest.approx(
        (0, 255, 0), abs=12
    )
