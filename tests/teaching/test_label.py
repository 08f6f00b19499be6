import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

from omni_d2.cli import main
from omni_d2.geometry import load_camera
from omni_d2.io.images import read_image, write_image
from omni_d2.labels import load_dataset
from omni_d2.predict.inputs import Input
from omni_d2.predict.origin import Origin, write_origin
from omni_d2.teaching.frames import Frame
from omni_d2.teaching.grouping import group_by_camera
from omni_d2.teaching.pictures import Saved
from tests.media import save_jpeg, save_video

UNSURE = (200, 90, 220, 120)
PANORAMA = "model: equirectangular\n"


def walker(step):
    return 10 + 16 * step, 40, 26 + 16 * step, 80


def fisheye(centre=128, mount="{pitch: -90}"):
    circle = f"centre: [{centre}, 128]\nradius: 128"
    return f"model: fisheye\nsize: [256, 256]\n{circle}\nfov: 180\nmount: {mount}"


@pytest.fixture
def footage(run, draw):
    def footage(folder="in", count=8, camera=PANORAMA, size=(256, 128), first=0):
        for step in range(first, first + count):
            write_image(f"{folder}/{step}.png", draw([walker(step)], [UNSURE], size=size))
        Path(folder, "camera.yaml").write_text(camera)

    return footage


def objects(data):
    """By image, in whole pixels."""
    return {
        image.name: sorted((x.name, x.difficult, *np.round(x.box).tolist()) for x in image.labels)
        for image in load_dataset(data).images
    }


def expected(step):
    return [("person", False, *walker(step)), ("person", True, *UNSURE)]


def note_origin(**more):
    header = json.loads(Path("found/journal.jsonl").read_text().splitlines()[0])
    write_origin(Origin("blobs", **more), header["model"], Path("found"))


def split_names(data):
    return {k: [image.name for image in own] for k, own in load_dataset(data).splits.items()}


def test_images_become_a_marked_data_set(run, footage, capsys):
    footage(count=12)
    shutil.copy("in/3.png", "in/3 copy.png")
    Path("in/broken.png").write_bytes(b"\x89PNG")
    assert run("label blobs in --output set") == 1
    assert capsys.readouterr().out.splitlines()[-1].startswith("Next, train a fast model: omni-d2")
    splits, found = split_names("set"), objects("set")
    assert (len(splits["train"]), splits["val"]) == (9, ["10", "11"])
    assert found == {name: expected(int(name.split()[0])) for name in found}
    assert "9" not in found
    assert load_dataset("set").problems == []
    assert [x.name for x in Path("set").glob(".*")] == [".omni_d2"]

    assert run("check set") == run("evaluate blobs --data set") == 0
    assert capsys.readouterr().out.count("model-labelled by blobs, so scores against it") == 2
    assert json.loads(Path("output/evaluate/results.json").read_text())["bbox"]["AP"] == 100
    assert yaml.safe_load(Path("set/dataset.yaml").read_text())["labelled_by"] == "blobs"
    Path("set/dataset.yaml").unlink()
    assert load_dataset("set").labelled_by == "blobs"


def test_a_videos_frames_are_saved_with_their_own_labels(run, draw, blobs):
    save_video(Path("in/walk.mp4"), [draw([walker(step // 3)]) for step in range(36)])
    Path("in/camera.yaml").write_text(PANORAMA)
    assert run("label blobs in --output set --count 6 --classes person") == 0
    images = load_dataset("set").images
    assert len(images) == blobs.calls == 5
    for image in images:
        box = walker(int(image.name.removeprefix("walk_")) // 3)
        assert image.labels[0].box == pytest.approx(box, abs=1.5)
        assert read_image(image.path)[60, box[0] + 8, 2] > 200


def test_an_interruption_leaves_no_set_and_loses_no_answer(run, footage, blobs, capsys):
    footage()
    blobs.most_calls = 5
    assert run("label blobs in --output set") == 130
    assert not list(Path("set").glob("[!.]*"))
    blobs.calls, blobs.most_calls = 0, None
    assert run("label blobs in --output set --classes sports_ball") == 2
    assert "Give a lower --sure" in capsys.readouterr().err
    blobs.calls = 0
    assert run("label blobs in --output set --sure 0.5") == 0
    assert blobs.calls <= 7 - 4
    assert [row[1] for row in objects("set")["0"]] == [False, False]
    assert not Path("set/.unfinished").exists()
    assert run("label blobs in --output set") == 2


def test_alike_lenses_make_one_set_and_another_camera_its_own(run, footage):
    for robot, centre in enumerate((124, 128, 131)):
        footage(f"in/robot{robot}", 3, fisheye(centre), (256, 256), first=3 * robot)
    footage("in/tripod", 3)
    assert run("label blobs in --output set") == 0
    assert split_names("set")["val"] == ["robot2_6", "robot2_7", "robot2_8"]
    camera = load_camera("set/camera.yaml")
    assert (camera.centre[0], camera.guessed, len(objects("set"))) == (128, True, 9)
    assert load_camera("set/camera_2/camera.yaml").wraps
    assert objects("set/camera_2")["tripod_0"] == expected(0)


def test_tags_and_orientation_still_hold_in_the_set(run, draw):
    tags = {"ProjectionType": "equirectangular"}
    for step in range(2):
        save_jpeg(Path(f"in/{step}.jpg"), draw([walker(step)]), PosePitchDegrees=5 + step, **tags)
    save_jpeg(Path("in/more/turned.jpg"), draw([walker(5)])[::-1, ::-1], orientation=3, **tags)
    assert run("label blobs in --output set") == 0
    images = {image.name: image for image in load_dataset("set").images}
    assert [images[name].coverage.pose[0] for name in "01"] == [5, 6]
    assert load_camera("set/camera.yaml").mount.is_level
    assert images["more_turned"].coverage.orientation == 1
    assert images["more_turned"].labels[0].box == pytest.approx(walker(5), abs=1.5)


def test_a_dual_fisheye_is_saved_stitched(run, draw):
    lens = {"model": "fisheye", "size": [256, 128], "radius": 64, "fov": 190}
    rig = {
        name: lens | {"centre": [x, 64], "mount": {"pitch": 0, "yaw": yaw}}
        for name, x, yaw in (("front", 64, 0), ("back", 192, 180))
    }
    Path("rig.yaml").write_text(yaml.safe_dump({"cameras": rig}))
    write_image("in/dual.png", draw([(56, 50, 72, 78)]))
    assert run("label blobs in --output set --camera rig.yaml") == 0
    (image,) = load_dataset("set").images
    x1, _, x2, _ = image.labels[0].box
    assert (x1 + x2) / 2 == pytest.approx(image.size[0] / 2, abs=2)
    assert load_camera("set/camera.yaml").wraps


@pytest.mark.parametrize("kind", ["coco", "voc", "yolo"])
def test_unsure_objects_survive_a_tool_that_keeps_only_classes_and_boxes(kind, run, footage):
    footage()
    assert run("label blobs in --output set") == run(f"convert set tool --to {kind}") == 0
    assert load_dataset("tool").labelled_by == "blobs"
    Path("tool/dataset.yaml").unlink()
    for file in (*Path("tool").glob("*.json"), *Path("tool").glob("*/*.xml")):
        file.write_text(file.read_text().replace("difficult", "forgotten"))
    assert run("convert tool back") == 0
    assert objects("back") == objects("set")
    assert load_dataset("back").classes == ["person"]


def test_both_methods_train_on_it_and_a_new_camera_outdates_its_angles(run, footage, small, caplog):
    footage(count=4, camera=fisheye(mount="{pitch: -90, height: 2.5}"), size=(256, 256), first=3)
    assert run("label blobs in --output set --detail 1 --sure 0.5") == 0
    for config in ("gscnn/r18_fast", "omnidrl/fast"):
        options = [*small, "SOLVER.MAX_ITER", "1", "OUTPUT_DIR", config]
        assert main(["train", "--config-file", f"{config}.yaml", "--data", "set", *options]) == 0
        assert "agreement with that model" in Path(config, "log.txt").read_text()

    assert all(x.spherical_box for image in load_dataset("set").images for x in image.labels)
    Path("set/camera.yaml").write_text(fisheye(mount="{pitch: -70}"))
    assert not any(x.spherical_box for image in load_dataset("set").images for x in image.labels)


def test_predictions_convert_with_every_image_and_frame(run, footage, draw, blobs):
    footage(count=3)
    write_image("in/nobody.png", draw())
    save_video(Path("in/walk.mp4"), [draw([walker(step)]) for step in range(6)])
    assert run("predict blobs in --output found --no-pictures") == 0
    note_origin()
    calls = blobs.calls
    assert run("convert found set --to yolo") == 0
    found = objects("set")
    assert (len(found), found["nobody"], found["1"]) == (10, [], expected(1))
    assert found["walk_000004"][0][2:] == pytest.approx(walker(4), abs=1.5)
    assert (load_dataset("set").labelled_by, blobs.calls) == ("blobs", calls)

    write_image("in/1.png", draw([walker(9)]))
    assert run("convert found few --count 5") == 1
    assert len(objects("few")) == 5
    assert "1" not in objects("few")
    assert run("convert set again --count 5") == 2


def test_predictions_convert_only_through_the_camera_that_they_had(run, draw, capsys):
    write_image("in/0.png", draw([walker(0), walker(2), walker(4)]))
    Path("in/camera.yaml").write_text(PANORAMA)
    Path("turned.yaml").write_text(PANORAMA + "mount: {yaw: 90}")
    assert run("predict blobs in --output found --no-pictures --camera turned.yaml") == 0
    note_origin()
    assert run("convert found set") == 2
    assert "through another camera" in capsys.readouterr().err
    note_origin(camera_file="turned.yaml")
    assert run("convert found set") == 0
    assert load_camera("set/camera.yaml").mount.yaw == 90


@pytest.mark.parametrize(
    "option", ["--count 0", "--sure 2", "--sure 0.3 --unsure 0.6", "--sure nan"]
)
def test_bad_options_are_refused(option, run, footage):
    footage(count=1)
    assert run(f"label blobs in --output set {option}") == 2
    assert not Path("set").exists()


@pytest.mark.parametrize(("strays", "sizes"), [(1, [30]), (5, [25, 5])])
def test_a_rare_guess_gives_way_and_a_common_one_does_not(strays, sizes, tmp_path, draw):
    (tmp_path / "camera.yaml").write_text(f"{fisheye()}\nguessed: true")
    usual = load_camera(tmp_path / "camera.yaml")
    other = replace(usual, focal=(300.0, 300.0))
    write_image(path := tmp_path / "a.png", draw(size=(256, 256)))
    cameras = [other] * strays + [usual] * (30 - strays)
    groups = group_by_camera([Saved(Frame(Input(path, path)), path, each) for each in cameras])
    assert ([len(group.pictures) for group in groups], groups[0].camera) == (sizes, usual)


def test_a_recognised_camera_is_written_as_guessed_by_either_way(run, overhead, small):
    write_image("in/0.png", overhead)
    assert run("label blobs in --output set") == run("predict blobs in --output found") == 0
    note_origin()
    assert run("convert found converted") == 0
    camera = load_camera("set/camera.yaml")
    assert (camera.guessed, camera.wraps) == (True, False)
    assert load_camera("converted/camera.yaml") == camera
    assert objects("converted") == objects("set") != {"0": []}
    line = "train --config-file gscnn/r18_fisheye.yaml --data set"
    assert run(line, *small, "SOLVER.MAX_ITER", "1") == 0
