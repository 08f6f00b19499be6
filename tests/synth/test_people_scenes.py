import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from detectron2.data import DatasetCatalog

from omni_d2 import GroundMapper, register_dataset
from omni_d2.data import write_image
from omni_d2.errors import InputError
from omni_d2.geometry import (
    Equirectangular,
    Mount,
    enclose_ground_boxes,
    fit_to_polygons,
    ground_iou,
)
from omni_d2.labels import load_dataset
from omni_d2.synth import GENERIC_MIRROR, sources, write_people_scenes
from omni_d2.synth.people import PeopleScenes


@pytest.mark.parametrize(
    "camera", [GENERIC_MIRROR, Equirectangular(1400, 700, mount=Mount(1.4, 10))]
)
def test_a_figure_fills_its_ground_box(camera):
    white, black = np.full((300, 100, 4), 255, np.uint8), np.zeros((32, 64, 3), np.uint8)
    render = PeopleScenes(camera, [white], [black.copy], distances=(1, 4))
    scenes = (render(np.random.default_rng(seed)) for seed in range(100))
    image, (label,) = next(scene for scene in scenes if len(scene[1]) == 1)
    lit = (image[..., 1] > image[..., 1].max() / 2).view(np.uint8)
    (contour,), _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    fitted = fit_to_polygons(torch.from_numpy(contour[None, :, 0] + 0.5).float(), camera)
    assert ground_iou(fitted, torch.tensor([label.ground_box]), camera) > 0.94


def test_every_fourth_photo_is_for_testing_and_cut_off_people_are_left_out(tmp_path):
    mask = np.zeros((220, 300), np.uint8)
    mask[10:210, 10:80], mask[30:, 100:170], mask[10:60, 200:220] = 1, 2, 3
    for number in range(8):
        write_image(tmp_path / f"photos/{number}.png", np.full((220, 300, 3), number, np.uint8))
        write_image(tmp_path / f"masks/{number}_mask.png", mask)
    for split, photos in {"train": [0, 1, 2, 4, 5, 6], "test": [3, 7]}.items():
        figures = sources.figures(tmp_path, split, 10, np.random.default_rng(0))
        assert [figure[0, 0, 0] for figure in figures] == photos
        assert {figure.shape for figure in figures} == {(200, 70, 4)}


def test_a_failure_leaves_no_half_data_set(tmp_path):
    write_image(tmp_path / "panoramas/a.png", np.zeros((32, 64, 3), np.uint8))
    with pytest.raises(InputError, match="at least 4"):
        write_people_scenes(
            tmp_path / "new",
            1,
            1,
            GENERIC_MIRROR.resized(64, 64),
            backgrounds=tmp_path / "panoramas",
        )
    assert [path.name for path in tmp_path.iterdir()] == ["panoramas"]


def test_flipping_keeps_image_camera_and_labels_together(mirror_scenes):
    register_dataset("mirror", mirror_scenes)
    record = max(DatasetCatalog.get("mirror_train"), key=lambda record: len(record["annotations"]))
    inputs = {given["flipped"]: given for given in map(GroundMapper(True), [record] * 10)}
    assert inputs[True]["image"].equal(inputs[False]["image"].flip(2))
    for given in inputs.values():
        enclosed = enclose_ground_boxes(given["instances"].gt_ground_boxes, given["camera"])
        torch.testing.assert_close(enclosed, given["instances"].gt_boxes.tensor, atol=0.01, rtol=0)


def test_cepdofs_rotated_boxes_become_ground_boxes(real_data, tmp_path):
    document = json.loads((real_data / "labels/cepdof.json").read_text())
    (tmp_path / "test.json").write_text(json.dumps(document))
    for image in document["images"]:
        write_image(tmp_path / image["file_name"], np.zeros((2048, 2048), np.uint8))
    with pytest.raises(InputError, match="five numbers"):
        load_dataset(tmp_path)
    camera = "model: fisheye\nsize: [2048, 2048]\nradius: 1024\nfov: 180"
    (tmp_path / "camera.yaml").write_text(camera + "\nmount: {height: 2.6, pitch: -90}")
    assert load_dataset(tmp_path).problems == []
    register_dataset("cepdof", tmp_path)
    labels = [
        label for record in DatasetCatalog.get("cepdof_test") for label in record["annotations"]
    ]
    heights = torch.tensor([label["ground_box"][3] for label in labels if "ground_box" in label])
    assert len(heights) > 0.7 * len(document["annotations"])
    assert 1 < heights.median() < 2


def test_a_soft_mask_is_one_person(tmp_path):
    mask = np.zeros((260, 160), np.uint8)
    mask[30:230, 40:110] = 255
    write_image(tmp_path / "a.png", np.zeros((260, 160, 3), np.uint8))
    write_image(tmp_path / "a_mask.png", cv2.GaussianBlur(mask, (15, 15), 3))
    (figure,) = sources.figures(tmp_path, "train", 1, np.random.default_rng(0))
    assert figure.shape == (200, 70, 4)


def test_a_camera_that_sees_nobody_is_refused(tmp_path):
    upwards = replace(GENERIC_MIRROR.resized(64, 64), mount=Mount(2, pitch=90))
    with pytest.raises(InputError, match="sees nobody"):
        write_people_scenes(tmp_path, 1, 0, upwards)


@pytest.mark.parametrize(
    "labels",
    [
        [{"bbox": [500, 120, 12, 60]}, {"bbox": [0, 120, 12, 60]}],
        [
            {
                "bbox": [500, 120, 24, 60],
                "segmentation": [
                    [500, 120, 512, 120, 512, 180, 500, 180],
                    [0, 120, 12, 120, 12, 180, 0, 180],
                ],
            }
        ],
    ],
)
def test_a_person_on_a_panoramas_seam_is_one(labels, tmp_path):
    write_image(tmp_path / "a.png", np.zeros((256, 512, 3), np.uint8))
    document = {"images": [{"id": 1, "file_name": "a.png"}], "categories": [{"id": 1, "name": "p"}]}
    document["annotations"] = [label | {"image_id": 1, "category_id": 1} for label in labels]
    (tmp_path / "test.json").write_text(json.dumps(document))
    (tmp_path / "camera.yaml").write_text("model: equirectangular\nmount: {height: 1.5}")
    register_dataset("seam", tmp_path)
    (label,) = DatasetCatalog.get("seam_test")[0]["annotations"]
    assert abs(label["ground_box"][1]) == pytest.approx(180, abs=0.1)
