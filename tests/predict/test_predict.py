import csv
import json
import shutil

import cv2
import numpy as np
import pytest
import torch

from omni_d2 import Predictor
from omni_d2.cli import main
from omni_d2.data import read_image
from omni_d2.detectors import ModelDetector
from omni_d2.engine import load_config, train_or_evaluate
from omni_d2.predict.inputs import find_inputs


@pytest.fixture
def folder(scenes, tmp_path):
    shutil.copytree(scenes / "train", folder := tmp_path / "photos")
    return folder


@pytest.fixture
def predict(trained, tmp_path):
    def predict(*arguments, checkpoint=trained / "model_final.pth"):
        return main(
            list(map(str, ["predict", checkpoint, *arguments, "--output", tmp_path / "out"]))
        )

    return predict


@pytest.fixture
def calls(monkeypatch):
    calls, detect = [], ModelDetector.detect
    monkeypatch.setattr(ModelDetector, "detect", lambda *given: calls.append(1) or detect(*given))
    return calls


def results(tmp_path):
    with (tmp_path / "out/detections.csv").open(encoding="utf-8-sig", newline="") as file:
        return json.loads((tmp_path / "out/detections.json").read_text()), list(
            csv.DictReader(file)
        )


def write_video(path, image, frames):
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"MJPG"), 5, image.shape[1::-1])
    for frame in range(frames):
        writer.write(np.roll(image, 9 * frame, axis=1))
    writer.release()


def test_results_are_the_predictors_in_full_size_pixels(predict, folder, trained, tmp_path):
    assert predict(folder) == 0
    coco, rows = results(tmp_path)
    found = Predictor(trained / "model_final.pth")(folder / "00000.jpg")
    boxes = [[float(row[key]) for key in ("x1", "y1", "x2", "y2")] for row in rows[: len(found)]]
    torch.testing.assert_close(torch.tensor(boxes), found.pred_boxes.tensor, atol=0.02, rtol=0)
    assert {entry["image_id"] for entry in coco} == {"00000", "00001", "00002"}
    assert len(coco) == len(rows)
    for row, (x1, y1, x2, y2) in zip(rows, boxes, strict=False):
        centre = (x1 + x2) / 2 % 256 / 256 * 360 - 180, 90 - (y1 + y2) / 2 / 128 * 180
        assert (float(row["longitude"]), float(row["latitude"])) == pytest.approx(centre, abs=0.05)
    assert read_image(tmp_path / "out/pictures/00000.jpg").shape == (128, 256, 3)


def test_an_unreadable_file_is_reported_and_the_rest_go_on(predict, folder, tmp_path, capsys):
    (folder / "00001.jpg").write_text("no image")
    (folder / "clip.mp4").write_text("no video")
    assert predict(folder) == 1
    errors = capsys.readouterr().err
    assert "00001.jpg: it is damaged" in errors
    assert "clip.mp4: it is damaged" in errors
    assert {entry["image_id"] for entry in results(tmp_path)[0]} == {"00000", "00002"}


def test_a_rerun_does_only_what_is_new_or_changed_or_cut_short(predict, folder, calls, tmp_path):
    predict(folder, "--no-pictures")
    whole, journal = results(tmp_path), tmp_path / "out/journal.jsonl"
    journal.write_bytes(journal.read_bytes()[:-9])
    predict(folder)
    assert (len(calls), results(tmp_path)) == (4, whole)
    assert len(list((tmp_path / "out/pictures").iterdir())) == 3
    shutil.copy(folder / "00000.jpg", folder / "00002.jpg")
    predict(tmp_path / "photos")
    scores = [
        [x["score"] for x in results(tmp_path)[0] if x["image_id"] == i] for i in ("00000", "00002")
    ]
    assert (len(calls), scores[0]) == (5, scores[1])


def test_the_results_of_another_model_are_kept(predict, folder, trained, tmp_path, capsys):
    predict(folder)
    before = results(tmp_path)
    assert predict(folder, checkpoint=trained / "model_0000001.pth") == 2
    assert "another checkpoint" in capsys.readouterr().err
    assert results(tmp_path) == before


def test_files_of_one_name_stay_apart_and_pictures_are_no_inputs(predict, folder, tmp_path):
    shutil.copytree(folder, tmp_path / "more")
    cv2.imwrite(folder / "00000.png", read_image(folder / "00000.jpg"))
    predict(folder, tmp_path / "more")
    predict(tmp_path)
    assert len({entry["image_id"] for entry in results(tmp_path)[0]}) == 7
    assert len(list((tmp_path / "out/pictures").rglob("*.jpg"))) == 7


def test_names_stay_text_in_a_spreadsheet(predict, folder, trained, tmp_path, monkeypatch):
    checkpoint = torch.load(trained / "model_final.pth")
    checkpoint["classes"] = [f'=é,"{number}"' for number in range(5)]
    torch.save(checkpoint, tmp_path / "named.pth")
    monkeypatch.chdir(folder)
    predict((folder / "00000.jpg").rename("@a.jpg"), checkpoint=tmp_path / "named.pth")
    coco, rows = results(tmp_path)
    assert (rows[0]["file"], rows[0]["class"]) == ("'@a.jpg", "'" + coco[0]["category_name"])


def test_a_video_is_resumed_at_its_frame_and_drawn_whole(predict, folder, calls, tmp_path):
    write_video(video := tmp_path / "é clip.avi", read_image(folder / "00000.jpg"), 6)
    assert predict(video, "--no-pictures") == 0
    whole, journal = results(tmp_path), tmp_path / "out/journal.jsonl"
    assert {(row["frame"], row["seconds"]) for row in whole[1]} == {
        (str(i), str(i / 5)) for i in range(6)
    }
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:5]))
    assert predict(video) == 0
    assert (len(calls), results(tmp_path)) == (8, whole)
    assert cv2.VideoCapture(tmp_path / "out/pictures/é clip.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 6


def test_a_video_that_is_cut_short_is_reported(predict, folder, tmp_path, capsys):
    write_video(video := tmp_path / "clip.avi", read_image(folder / "00000.jpg"), 12)
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    assert predict(video) == 1
    assert "of its 12 frames" in capsys.readouterr().err


def test_the_ids_of_the_labels_come_back_unchanged(predict, scenes, small, tmp_path):
    shutil.copytree(scenes, data := tmp_path / "data")
    ids = dict(enumerate([0, 7, 42, 43, 99], start=1))
    for file in data.glob("*.json"):
        document = json.loads(file.read_text())
        for entry in document["annotations"]:
            entry |= {
                "image_id": f"00{entry['image_id']}",
                "category_id": ids[entry["category_id"]],
            }
        document["images"] = [x | {"id": f"00{x['id']}"} for x in document["images"]]
        document["categories"] = [x | {"id": ids[x["id"]]} for x in document["categories"]]
        file.write_text(json.dumps(document))
    options = [*small, "OUTPUT_DIR", str(tmp_path), "SOLVER.MAX_ITER", "1"]
    train_or_evaluate(load_config("gscnn/r18_fast.yaml", options), data)
    predict(data / "test", checkpoint=tmp_path / "model_final.pth")
    scored = json.loads((tmp_path / "coco_instances_results.json").read_text())
    for entries in (scored, results(tmp_path)[0]):
        assert {entry["image_id"] for entry in entries} == {"001", "002"}
        assert {entry["category_id"] for entry in entries} <= set(ids.values())
    named = {entry["name"]: entry["id"] for entry in document["categories"]}
    assert all(named[x["category_name"]] == x["category_id"] for x in results(tmp_path)[0])


@pytest.mark.parametrize(
    ("config", "column"), [("omnidrl/fast.yaml", "distance_m"), ("gscnn/r18_fisheye.yaml", "fov_x")]
)
def test_both_methods_answer_in_a_mirrors_pixels(
    config, column, predict, mirror_scenes, small, tmp_path
):
    options = [*small, "OUTPUT_DIR", str(tmp_path), "MODEL.ROI_HEADS.SCORE_THRESH_TEST", "0"]
    options += ["MODEL.OMNIDRL.SEEDS.LEAST_SCORE", "0"]
    train_or_evaluate(load_config(config, options), mirror_scenes)
    image = shutil.copy(mirror_scenes / "test/00000.jpg", tmp_path)
    assert predict(image, "--min-score", 0, checkpoint=tmp_path / "model_final.pth") == 0
    rows = results(tmp_path)[1]
    assert rows
    assert all(
        float(row[column]) > 0 and 0 <= float(row["x1"]) < float(row["x2"]) <= 192 for row in rows
    )


def test_a_stock_checkpoint_has_cocos_classes(predict, folder, tmp_path):
    from detectron2.modeling import build_model

    config = "COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_3x.yaml"
    narrow = ["MODEL.RESNETS.WIDTH_PER_GROUP", "2", "MODEL.RESNETS.RES2_OUT_CHANNELS", "4"]
    narrow += ["MODEL.FPN.OUT_CHANNELS", "8", "MODEL.DEVICE", "cpu", "INPUT.WIDTH", "128"]
    narrow += ["MODEL.PIXEL_STD", "[9e3, 9e3, 9e3]", "MODEL.ROI_HEADS.SCORE_THRESH_TEST", "0"]
    model = build_model(load_config(config, [*narrow, "MODEL.MASK_ON", "False"]))
    model.roi_heads.box_predictor.cls_score.bias.data[11] = 9
    torch.save({"model": model.state_dict()}, tmp_path / "stock.pth")
    flags = "--config-file", config, "--set", *narrow
    assert predict(folder / "00000.jpg", *flags, checkpoint=tmp_path / "stock.pth") == 0
    best = results(tmp_path)[0][0]
    assert (best["category_name"], best["category_id"]) == ("stop sign", 13)


def test_a_moved_folder_is_not_counted_twice(predict, folder, tmp_path):
    predict(folder)
    count = len(results(tmp_path)[0])
    for _ in range(2):
        predict(
            moved := folder.rename(tmp_path / "moved") if folder.exists() else tmp_path / "moved"
        )
        assert len(results(tmp_path)[0]) == count
        assert results(tmp_path)[0][0]["file_name"].startswith(str(moved))


def test_the_camera_and_the_ids_are_found_in_different_folders(mirror_scenes, tmp_path):
    shutil.copytree(mirror_scenes / "test", tmp_path / "test")
    shutil.copy(mirror_scenes / "test.json", tmp_path / "test/_annotations.coco.json")
    shutil.copy(mirror_scenes / "camera.yaml", tmp_path)
    (first, _) = find_inputs([tmp_path / "test"])
    assert (first.image_id, first.camera.mount.pitch) == (1, -90)


def test_a_neighbouring_data_set_lends_no_ids_to_images_of_the_same_name(scenes, tmp_path):
    shutil.copytree(scenes, tmp_path / "test_set")
    shutil.copytree(scenes / "test", tmp_path / "project/photos")
    assert {each.image_id for each in find_inputs([tmp_path / "project/photos"])} == {None}
