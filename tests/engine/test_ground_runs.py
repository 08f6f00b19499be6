import json
import shutil

import cv2
import numpy as np
import pytest
import torch
from detectron2.structures import Boxes, Instances

from omni_d2 import Predictor
from omni_d2.cli import main
from omni_d2.data import read_image
from omni_d2.engine import load_config, train_or_evaluate
from omni_d2.errors import InputError
from omni_d2.geometry import Equirectangular, Mount
from omni_d2.synth import GENERIC_MIRROR
from omni_d2.vis import draw_detections, draw_episode, draw_map

FAST = "configs/omnidrl/fast.yaml"
EAGER = ["MODEL.OMNIDRL.SEEDS.LEAST_SCORE", "0", "MODEL.ROI_HEADS.SCORE_THRESH_TEST", "0"]


@pytest.fixture(scope="module")
def run(mirror_scenes, small):
    def run(folder, *options, config=FAST, data=mirror_scenes, **flags):
        cfg = load_config(config, [*small, "OUTPUT_DIR", str(folder), *options])
        return train_or_evaluate(cfg, data, **flags)

    return run


@pytest.fixture(scope="module")
def agent(run, tmp_path_factory):
    run(folder := tmp_path_factory.mktemp("agent"), "MODEL.OMNIDRL.TARGET_PERIOD", "3")
    return folder


@pytest.fixture
def data(mirror_scenes, tmp_path):
    return shutil.copytree(mirror_scenes, tmp_path / "data")


def test_a_run_leaves_scores_and_curves(agent):
    results = json.loads((agent / "results.json").read_text())
    assert list(results) == ["bbox", "bbox_rectangles", "positions", "episodes"]
    assert results["positions"]["people"] > 0
    lines = (agent / "metrics.json").read_text().splitlines()
    logged = {key for line in lines for key in json.loads(line)}
    assert {"loss_q", "loss_cls", "exploration", "transitions", "episode/reward"} <= logged


def test_a_resumed_run_ends_exactly_like_an_unbroken_one(agent, run, tmp_path):
    shutil.copy(agent / "model_0000001.pth", tmp_path)
    (tmp_path / "last_checkpoint").write_text("model_0000001.pth")
    run(tmp_path, "MODEL.OMNIDRL.TARGET_PERIOD", "3", resume=True)
    whole, resumed = (torch.load(folder / "model_final.pth") for folder in (agent, tmp_path))
    torch.testing.assert_close(resumed["model"], whole["model"], atol=0, rtol=0)
    assert resumed["learner"]["transitions"] == whole["learner"]["transitions"] > 0
    assert resumed["learner"]["replay"]["boxes"].equal(whole["learner"]["replay"]["boxes"])


def test_the_checkpoint_alone_predicts_and_its_people_can_be_drawn(agent, mirror_scenes):
    predictor = Predictor(agent / "model_final.pth", options=EAGER)
    image = read_image(mirror_scenes / "test/00000.jpg")
    found = predictor(image)
    assert len(found) > 0
    torch.testing.assert_close(found.pred_positions.norm(dim=1), found.pred_ground_boxes[:, 0])
    outline = found.pred_outlines[0][found.pred_outlines[0, :, 0].isfinite()]
    assert found.pred_boxes.tensor[0].equal(torch.cat([outline.amin(0), outline.amax(0)]))
    assert (draw_detections(image, found, predictor.classes, min_score=0) != image).any()
    assert (draw_map(found, min_score=0) != draw_map(found[:0])).any()
    strip = draw_episode(image, found, 0, predictor.camera, size=64)
    assert strip.shape == (64, 64 * (found.steps[0] + 1), 3)


def test_the_checkpoints_camera_is_not_borrowed_for_images_of_another_size(agent, mirror_scenes):
    larger = np.zeros((384, 384, 3), np.uint8)
    with pytest.raises(InputError, match=r"384x384, .* whose images are 192x192\. Give its own"):
        Predictor(agent / "model_final.pth")(larger)
    stated = Predictor(
        agent / "model_final.pth", options=EAGER, camera=mirror_scenes / "camera.yaml"
    )
    assert stated(larger).camera == GENERIC_MIRROR.resized(192, 192).resized(384, 384)


def test_a_trained_agent_takes_any_camera_that_fits_the_image(agent):
    wide = np.zeros((100, 200, 3), np.uint8)
    with pytest.raises(InputError, match="200x100, and does not fit"):
        Predictor(agent / "model_final.pth")(wide)
    with pytest.raises(InputError, match="no height"):
        Predictor(agent / "model_final.pth", camera=Equirectangular(2, 1))(wide)
    camera = Equirectangular(2, 1, mount=Mount(1.5))
    found = Predictor(agent / "model_final.pth", options=EAGER, camera=camera)(wide)
    assert (found.image_size, len(found) > 0) == ((100, 200), True)
    assert (found.pred_boxes.tensor[:, 0] >= 0).all()


UNMOVED = ["MODEL.OMNIDRL.MAX_STEPS_TEST", "0", "MODEL.OMNIDRL.REGRESSION_STEPS", "0", *EAGER]


def test_another_detectors_boxes_take_the_seeds_place(agent, run, mirror_scenes, tmp_path):
    labels = json.loads((mirror_scenes / "test.json").read_text())["annotations"]
    (file := tmp_path / "found.json").write_text(json.dumps([a | {"score": 0.9} for a in labels]))
    weights = ["MODEL.WEIGHTS", str(agent / "model_final.pth")]
    options = [*weights, *UNMOVED, "DATASETS.PROPOSAL_FILES_TEST", str([str(file)])]
    assert run(tmp_path, *options, eval_only=True)["bbox"]["AP50"] == 100

    predictor = Predictor(agent / "model_final.pth", options=UNMOVED)
    image, box = np.zeros((192, 192, 3), np.uint8), torch.tensor([[60.0, 44, 76, 52]])
    halved = Instances((96, 96), proposal_boxes=Boxes(box), objectness_logits=torch.ones(1))
    torch.testing.assert_close(predictor(image, halved).pred_boxes.tensor, 2 * box, atol=1, rtol=0)
    assert len(predictor(image, halved[:0])) == 0


def test_the_stock_detector_trains_on_mirror_images(run, tmp_path):
    results = run(tmp_path, config="configs/baselines/faster_rcnn_r18_mirror.yaml")
    assert list(results) == ["bbox"]
    found = Predictor(tmp_path / "model_final.pth", options=EAGER)(
        np.zeros((192, 192, 3), np.uint8)
    )
    assert len(found) > 0
    assert 0 <= found.pred_boxes.tensor.min() < found.pred_boxes.tensor.max() <= 192


def test_data_that_does_not_suit_the_config_is_refused(run, data, scenes, tmp_path):
    with pytest.raises(InputError, match="The config is for flat panoramas"):
        run(tmp_path, config="configs/baselines/faster_rcnn_r18.yaml")
    with pytest.raises(InputError, match="needs the camera's height"):
        run(tmp_path, data=scenes)
    cv2.imwrite(str(data / "train/00000.jpg"), np.zeros((100, 192, 3), np.uint8))
    (data / "train.json").write_text(
        (data / "train.json").read_text().replace('"height": 192', '"height": 100', 1)
    )
    with pytest.raises(InputError, match=r"00000\.jpg is 192x100"):
        run(tmp_path, data=data)


def test_people_under_the_camera_are_counted_and_scored_as_misses(agent, run, data, capsys):
    labels = json.loads((data / "test.json").read_text())
    labels["annotations"].append({"image_id": 1, "category_id": 1, "bbox": [75, 75, 42, 42]})
    (data / "test.json").write_text(json.dumps(labels))
    assert main(["check", str(data), "--json"]) == 0
    assert [each["kind"] for each in json.loads(capsys.readouterr().out)["problems"]] == [
        "no ground box"
    ]
    weights = ["MODEL.WEIGHTS", str(agent / "model_final.pth")]
    scores = run(data / "out", *weights, data=data, eval_only=True)["positions"]
    assert (scores["people"], scores["without_ground_box"]) == (len(labels["annotations"]), 1)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("MODEL.OMNIDRL.CROP_SIZE [60,30]", "multiples of 16"),
        ("MODEL.OMNIDRL.STEP_SIZES [1,2]", "4 numbers"),
        ("MODEL.OMNIDRL.EXPLORATION random", "boltzmann or epsilon_greedy"),
        ("MODEL.BOX_TYPE wrapped", "MODEL.BOX_TYPE is ground"),
        ("TEST.ROTATIONS 8", "no TEST.ROTATIONS"),
    ],
)
def test_settings_that_cannot_work_are_refused(option, message):
    with pytest.raises(InputError, match=message):
        load_config(FAST, option.split())
