"""Positions in `predict`'s tables, in `Instances` and in captions."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from omni_d2.data.instances import from_instances, to_instances
from omni_d2.geometry import Equirectangular, Mount, ground_positions, save_camera
from omni_d2.io.images import write_image
from omni_d2.predict.inputs import find_inputs
from omni_d2.predict.job import predict_files
from omni_d2.predict.tables import Tables
from omni_d2.vis import draw_map
from omni_d2.vis.drawing import detection_marks
from tests.figures import red_detector, red_scenes

CAMERA = Equirectangular(1024, 512, mount=Mount(2.6))
COLUMNS = "file,frame,seconds,class,score,x1,y1,x2,y2,longitude,latitude,fov_x,fov_y,roll"
CAMERAS = {
    "a_plain": replace(CAMERA, mount=Mount()),
    "b_high": CAMERA,
    "c_guessed": replace(CAMERA, guessed=True),
}


@pytest.fixture(scope="module")
def scene():
    image, (label,) = red_scenes(CAMERA, (3, 3), (1, 1))(np.random.default_rng(0))
    return image, ground_positions(torch.tensor(label.ground_box)).tolist()


@pytest.fixture(autouse=True)
def _folders(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, camera in CAMERAS.items():
        write_image(f"in/{name}/{name}.png", scene[0])
        save_camera(camera, f"in/{name}/camera.yaml")


def predict(given):
    inputs = find_inputs([Path(given)])
    summary = predict_files(red_detector(), inputs, Path("out"), pictures=False)
    with summary.table.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_table_gains_metres_with_the_first_camera_that_has_a_height(scene):
    (before,) = predict("in/a_plain")
    assert ",".join(before) == COLUMNS
    plain, high, guessed = predict("in")
    assert ",".join(plain) == COLUMNS + ",x_m,y_m,position_from"
    assert plain == before | {"x_m": "", "y_m": "", "position_from": ""}
    assert [float(high["x_m"]), float(high["y_m"])] == pytest.approx(scene[1], abs=0.1)
    assert high["position_from"] == "feet"
    assert float(high["latitude"]) == pytest.approx(float(plain["latitude"]), abs=1)
    assert not any(list(guessed.values())[9:])
    entries = json.loads(Path("out/detections.json").read_text())
    assert [each.get("position") for each in entries] == [
        None,
        pytest.approx(scene[1], abs=0.1),
        None,
    ]
    assert predict("in") == [plain, high, guessed]


@pytest.mark.parametrize("first", ["in/a_plain", "in"])
@pytest.mark.parametrize("is_killed", [False, True])
def test_tables_of_either_width_are_known_without_the_ledgers_word(first, is_killed, monkeypatch):
    predict(first)
    if is_killed:
        with monkeypatch.context() as patch:
            patch.setattr(Tables, "close", lambda self: [x.close() for x in self._files.values()])
            predict(first)
    else:
        shutil.rmtree("out/.omni_d2")
    assert len(predict("in")) == 3
    assert {file.name for file in Path("out").glob("det*")} == {"detections.csv", "detections.json"}


def test_instances_captions_and_maps_have_the_position(scene):
    detector = red_detector()
    instances = to_instances(detector.detect(detector.prepare(scene[0], CAMERA)))
    assert instances.pred_positions.tolist() == [pytest.approx(scene[1], abs=0.1)]
    assert instances.pred_from_head.tolist() == [False]
    ((_, caption),) = detection_marks(from_instances(instances, CAMERA), ["person"], 0.5)
    assert caption[0].endswith("%, 3.0 m")
    assert (draw_map(instances) != draw_map(instances[:0])).any()
