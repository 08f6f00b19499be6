import json
import math

import numpy as np
import pytest
import torch
from detectron2.data import DatasetCatalog
from detectron2.structures import Boxes, Instances
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from omni_d2 import PanoramaEvaluator, register_dataset
from omni_d2.evaluation import rotated_records
from omni_d2.evaluation.tables import score_tables

WIDTH, HEIGHT = 720, 360


@pytest.fixture
def score(tmp_path):
    """Scores COCO-style detections against COCO-style labels, of the classes a, b and c."""

    def score(labels, detections, overlap="wrapped", roll=0, description=""):
        ids = sorted({entry["image_id"] for entry in labels + detections})
        for image in ids:
            Image.new("L", (WIDTH, HEIGHT)).save(tmp_path / f"{image}.png")
        document = {
            "info": {},
            "images": [{"id": image, "file_name": f"{image}.png"} for image in ids],
            "categories": [{"id": i, "name": name} for i, name in enumerate("abc")],
            "annotations": [entry | {"id": i} for i, entry in enumerate(labels, start=1)],
        }
        (tmp_path / "test.json").write_text(json.dumps(document))
        (tmp_path / "dataset.yaml").write_text(description or "classes: [a, b, c]")
        register_dataset("scored", tmp_path)
        evaluator = PanoramaEvaluator("scored_test", [overlap])
        for record in DatasetCatalog.get("scored_test"):
            own = [entry for entry in detections if entry["image_id"] == record["image_id"]]
            boxes = torch.tensor([entry["bbox"] for entry in own]).view(-1, 4)
            found = Instances((HEIGHT, WIDTH))
            found.pred_boxes = Boxes(torch.cat([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]], dim=1))
            found.scores = torch.tensor([entry["score"] for entry in own])
            found.pred_classes = torch.tensor([entry["category_id"] for entry in own]).long()
            evaluator.process([record | {"roll": roll}], [{"instances": found}])
        return evaluator.evaluate()["bbox"]

    return score


def entry(*bbox, category=0, score=1.0, image=1, **more):
    return {"image_id": image, "category_id": category, "bbox": list(bbox), "score": score} | more


@pytest.mark.parametrize("overlap", ["planar", "wrapped"])
def test_gives_pycocotools_numbers_on_boxes_that_do_not_wrap(overlap, score, tmp_path):
    random, labels, detections = np.random.default_rng(0), [], []
    for image in random.integers(12, size=150).tolist():
        box = random.uniform((30, 30, 12, 12), (500, 170, 150, 150))
        ids = {"image": image, "category": int(random.integers(3))}
        area, crowd = box[2] * box[3] * random.uniform(0.5, 1), int(random.random() < 0.1)
        labels.append(entry(*box, **ids, area=area, iscrowd=crowd))
        for _ in range(random.integers(3)):
            moved = (box + random.normal(0, 0.08, 4) * np.tile(box[2:], 2)).clip(2).round(2)
            detections.append(entry(*moved, **ids, score=round(random.random(), 2)))
    detections += [entry(9, 9, 40, 40, image=99, score=0.6)]
    ours = score(labels, detections, overlap)

    truth = COCO(tmp_path / "test.json")
    theirs = COCOeval(truth, truth.loadRes(detections), "bbox")
    theirs.evaluate()
    theirs.accumulate()
    theirs.summarize()
    names = ["AP", "AP50", "AP75", "APs", "APm", "APl"]
    assert [ours[name] for name in names] == pytest.approx(100 * theirs.stats[:6], abs=1e-9)
    assert 10 < ours["AP"] < 60
    for key, span in zip(("", "_s", "_m", "_l"), theirs.params.areaRng, strict=True):
        flags = [x["gtIgnore"] for x in theirs.evalImgs if x and x["aRng"] == span]
        assert ours[f"labels{key}"] == (np.concatenate(flags) == 0).sum()


def test_a_rare_class_is_marked_and_left_out_of_a_second_mean(score):
    common = [entry(30 * i + 5, 170, 20, 20) for i in range(20)]
    scores = score([*common, entry(700, 10, 40, 40, category=1)], common)
    assert (scores["AP"], scores["AP_common"]) == pytest.approx((50, 100))
    counts = [scores[f"labels{key}"] for key in ("", "_common", "-a", "-b", "-c", "@seam")]
    assert counts == [21, 20, 20, 1, 0, 1]
    lines = [" ".join(line.split()) for line in score_tables({"bbox": scores}).splitlines()]
    assert lines[2:6] == [
        "bbox 50.0 50.0 50.0 21",
        "classes with 20+ labels 100.0 100.0 100.0 20",
        "a 100.0 100.0 100.0 20",
        "b 0.0 0.0 0.0 1 *",
    ]
    assert "on the seam 0.0 0.0 0.0 1 *" in lines


HALVES = [entry(690, 150, 30, 60), entry(0, 150, 20, 60)]
WHOLE = [entry(690, 150, 50, 60)]


@pytest.mark.parametrize("overlap", ["planar", "wrapped", "spherical"])
@pytest.mark.parametrize("labels", [HALVES, WHOLE])
def test_one_wrapped_box_finds_an_object_on_the_seam(labels, overlap, score):
    scores = score(labels, WHOLE, overlap)
    assert (scores["AP"], scores["AP@seam"], scores["AP@lat0-20"]) == pytest.approx((100,) * 3)
    assert math.isnan(scores["AP@lat45-90"])


def test_halves_are_right_only_when_cut(score):
    assert score(WHOLE, HALVES, "planar")["AP75"] == pytest.approx(100)
    assert score(WHOLE, HALVES, "wrapped")["AP75"] == 0


def test_no_detections_score_zero(score):
    assert score(WHOLE, [])["AP"] == 0


def test_bands_of_latitude_are_scored_apart(score):
    polar, level = entry(100, 10, 40, 40), entry(100, 160, 40, 40)
    scores = score([polar, level], [level])
    assert (scores["AP@lat45-90"], scores["AP@lat0-20"]) == pytest.approx((0, 100))


@pytest.mark.parametrize("flag", [{"difficult": 1}, {"iscrowd": 1}, {"category": 2}])
def test_ignored_objects_are_neither_missed_nor_false(flag, score):
    labels = [entry(10, 10, 50, 50), entry(200, 10, 50, 50, **flag), entry(400, 10, 50, 50, **flag)]
    detections = [entry(200, 10, 50, 50, score=0.9), entry(10, 10, 50, 50, score=0.5)]
    scores = score(labels, detections, description="classes: [a, b]\nignore: [c]")
    assert scores["AP"] == pytest.approx(100)


def test_labels_turn_with_the_image(score):
    records = rotated_records([{"width": WIDTH}], 8, offset=17)
    assert [record["roll"] for record in records] == list(range(34, WIDTH, 90))
    scores = score([entry(660, 100, 50, 60)], [entry(694, 100, 50, 60)], roll=34)
    assert scores["AP@seam"] == pytest.approx(100)
