import math

import pytest
import torch
from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.structures import Boxes, Instances

from omni_d2 import GroundEvaluator
from omni_d2.geometry import enclose_ground_boxes, ground_iou
from omni_d2.synth import GENERIC_MIRROR as CAMERA

PEOPLE = torch.tensor([[1.5, 179, 0.6, 1.7], [2.5, 45, 0.6, 1.7], [3.5, -90, 0.6, 1.7]])


def score(found, scores, triggered, under_camera=False):
    pairs = zip(enclose_ground_boxes(PEOPLE, CAMERA).tolist(), PEOPLE.tolist(), strict=True)
    labels = [{"bbox": box, "ground_box": ground} for box, ground in pairs]
    labels += [{"bbox": [280, 280, 360, 360]}] * under_camera
    record = {"file_name": "a", "width": 640, "height": 640, "camera": CAMERA}
    record["annotations"] = [label | {"bbox_mode": 0, "category_id": 0} for label in labels]
    DatasetCatalog.pop("placed", None)
    DatasetCatalog.register("placed", lambda: [record])
    MetadataCatalog.get("placed").set(thing_classes=["person"])
    instances = Instances(
        (640, 640),
        pred_boxes=Boxes(enclose_ground_boxes(found, CAMERA)),
        pred_ground_boxes=found,
        pred_classes=torch.zeros(len(found), dtype=torch.long),
        scores=torch.tensor(scores),
        steps=2 * torch.arange(1, len(found) + 1),
        triggered=torch.tensor(triggered, dtype=torch.bool),
    )
    evaluator = GroundEvaluator("placed", ["ground", "rectangles"])
    evaluator.process([record], [{"instances": instances}])
    return evaluator.evaluate()


def test_tables_ii_and_iii():
    found = PEOPLE + torch.tensor([[0.1, -358, 0, 0], [-0.1, 0, 0, 0], [0, 0, 0, 0]])
    scores = score(found, [0.9, 0.8, 0.3], [True, False, True])["positions"]
    ious = ground_iou(found, PEOPLE, CAMERA, aligned=True)
    expected = {
        "IoU": float(ious[:2].sum()) / 3,
        "steps": 3,
        "triggered": 100 / 3,
        "correct": 100 / 3,
        "rmse_rho_m": 0.1,
        "std_rho_m": 0.1,
        "rmse_beta_deg": 2**0.5,
        "std_beta_rad": math.radians(1),
        "recall@1-2m": 100,
        "recall@3-4m": 0,
    }
    assert {key: scores[key] for key in expected} == pytest.approx(expected, rel=1e-4)


def test_a_person_under_the_camera_is_a_miss():
    assert score(PEOPLE, [0.9] * 3, [True] * 3)["bbox"]["AP"] == 100
    results = score(PEOPLE, [0.9] * 3, [True] * 3, under_camera=True)
    assert results["bbox"]["AP50"] == pytest.approx(100 * 76 / 101)
    assert (results["positions"]["recall"], results["positions"]["without_ground_box"]) == (75, 1)


def test_ap_uses_the_curved_overlap_and_not_the_rectangles():
    beside = PEOPLE[1:2] + torch.tensor([0, 5.5, 0, 0])
    results = score(beside, [0.9], [True])
    assert (results["bbox"]["AP50"], results["bbox_rectangles"]["AP50"] > 30) == (0, True)


def test_no_detections_score_zero():
    results = score(PEOPLE[:0], [], [])
    assert (results["bbox"]["AP50"], results["positions"]["IoU"]) == (0, 0)


def test_an_agent_that_never_triggers_is_still_measured_by_its_best_scored_episode():
    found = PEOPLE[[1, 1]] + torch.tensor([[0, 0, 0, 0], [0.2, 0, 0, 0]])
    results = score(found, [0.01, 0.02], [False, False])
    assert results["positions"]["paired"] == results["episodes"]["triggered"] == 0
    assert (results["episodes"]["steps"], results["episodes"]["rmse_rho_m"]) == pytest.approx(
        (4, 0.2)
    )
