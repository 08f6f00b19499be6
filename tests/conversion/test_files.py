"""`reproject` and `convert` on files as people have them: tagged, damaged, and in subfolders."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from detectron2.data import DatasetCatalog

from omni_d2 import register_dataset
from omni_d2.cli import main
from omni_d2.data import read_image, write_image
from omni_d2.data.records import record_labels
from omni_d2.geometry import Equirectangular
from omni_d2.labels import load_dataset
from omni_d2.views.unwrapping import PanoramaViewer
from tests.media import (
    crop_tags,
    dot,
    dot_lonlat,
    noise,
    save_jpeg,
    save_video,
    set_display_matrix,
    shown_frames,
    tag_version_2,
)

FISHEYE = (
    "{model: fisheye, size: [128, 96], centre: [54, 44], radius: 44, fov: 180, mount: {pitch: 0}}"
)
LENS = "model: fisheye, size: [256, 128], radius: 64, fov: 190"
RIG = f"""cameras:
  front: {{{LENS}, centre: [192, 64], mount: {{pitch: 0}}}}
  back: {{{LENS}, centre: [64, 64], mount: {{pitch: 0, yaw: 180}}}}"""
CYLINDER = crop_tags((400, 200), (200, 120), (100, -60)) | {"ProjectionType": "cylindrical"}
FULL_CYLINDER = CYLINDER | crop_tags((200, 100), (200, 120), (0, -60))


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reproject(arguments):
    return main(f"reproject {arguments} --to 360x180".split())


def written(folder="out"):
    files = (path.relative_to(folder).as_posix() for path in Path(folder).rglob("*.*"))
    return sorted(name for name in files if name[0] != "." and not name.endswith("yaml"))


def truncate(path):
    path.write_bytes(path.read_bytes()[:-200])


def label(names, box):
    images = [{"id": index, "file_name": name} for index, name in enumerate(names)]
    labels = [{"image_id": image["id"], "category_id": 1, "bbox": box} for image in images]
    document = {"images": images, "annotations": labels, "categories": [{"id": 1, "name": "a"}]}
    Path("in/test.json").write_text(json.dumps(document))


@pytest.mark.parametrize(
    ("tags", "lonlat"),
    [
        ({"PosePitchDegrees": 30}, (0, 75)),
        (CYLINDER, (0, 25.2)),  # atan(30 rows / (400 / 2 pi))
        (FULL_CYLINDER, (0, 43.3)),
        (CYLINDER | {"PosePitchDegrees": -20}, (0, 5.2)),
    ],
)
def test_tags_hold_in_reprojection_and_in_training(tags, lonlat):
    save_jpeg(Path("in/a.jpg"), dot(200, 120, 100, 30, radius=2), **tags)
    label(["a.jpg"], [98, 28, 4, 4])
    assert reproject("in out") == 0
    assert dot_lonlat(read_image("out/test/a.jpg")) == pytest.approx(lonlat, abs=0.7)
    x1, y1, x2, y2 = load_dataset("out").images[0].labels[0].box
    assert ((x1 + x2) / 2 - 180, 90 - (y1 + y2) / 2) == pytest.approx(lonlat, abs=0.5)

    register_dataset("tagged", "in")
    (record,), viewer = DatasetCatalog.get("tagged_test"), PanoramaViewer(Equirectangular(360, 180))
    labels = viewer.carry_in(record_labels(record, record["camera"]))
    assert labels.lonlat()[0].tolist() == pytest.approx(lonlat, abs=0.2)
    view = viewer.shoot(record["file_name"], record["camera"]).view.image
    x1, y1, x2, y2 = labels.boxes[0].tolist()
    assert dot_lonlat(view) == pytest.approx(((x1 + x2) / 2 - 180, 90 - (y1 + y2) / 2), abs=0.7)
    back = viewer.carry_back(labels, record["camera"])
    assert back.boxes[0].tolist() == pytest.approx([98, 28, 102, 32])


def test_check_names_unused_tags_and_unknown_projections(capsys):
    save_jpeg(Path("in/a.jpg"), noise(1)[0], PoseHeadingDegrees=12)
    save_jpeg(Path("in/b.jpg"), noise(1)[0], ProjectionType="stereographic")
    label(["a.jpg", "b.jpg"], [1, 1, 9, 9])
    assert main(["check", "in"]) == 0
    printed = capsys.readouterr().out
    assert all(x in printed for x in ("1 usable", "PoseHeadingDegrees", "'stereographic'"))


def test_a_calibration_is_of_the_stored_pixels():
    stored = dot(128, 96, 76, 44)  # half way to the rim
    for orientation in range(1, 9):
        save_jpeg(Path(f"in/{orientation}.jpg"), stored, orientation)
    set_display_matrix(save_video(Path("in/a.mp4"), [stored]), 0, 1, -1, 0)
    Path("in/camera.yaml").write_text(FISHEYE)
    assert reproject("in out") == 0
    pictures = [*map(read_image, Path("out").glob("*.jpg")), shown_frames("out/a.mp4")[0][1]]
    np.testing.assert_allclose([*map(dot_lonlat, pictures)], [(45, 0)] * 9, atol=0.7)


def test_subfolders_and_videos_are_reprojected_and_nothing_is_lost_unseen(capsys):
    image = dot(128, 64, 96, 32)
    save_video(Path("in/a.mkv"), [image] * 3, [0, 1, 50])
    tag_version_2(save_video(Path("in/a.mp4"), [np.vstack([image, image])]), 1, (0, 0, 20))
    save_jpeg(Path("in/x/y/z/b.jpg"), image).rename("in/x/y/z/b.jfif")
    save_jpeg(Path("in/lens/c.jpg"), dot(128, 96, 54, 22))
    Path("in/lens/camera.yaml").write_text(FISHEYE)
    save_jpeg(Path("in/d.jpg"), image).rename("in/IMG_1")
    Path("in/e.HEIC").write_bytes(b"")
    Path("in/code.ts").write_text("export {};")
    assert reproject("in out") == 1
    assert written() == ["a.mp4", "a_mkv.mp4", "lens/c.jpg", "x/y/z/b.jpg"]
    errors = capsys.readouterr().err
    assert ("IMG_1" in errors, "e.HEIC" in errors, "code.ts" in errors) == (True, True, False)
    assert [time for time, _ in shown_frames("out/a_mkv.mp4")] == [0, 0.1, 5]
    assert dot_lonlat(shown_frames("out/a.mp4")[0][1]) == pytest.approx((90, -20), abs=1)
    assert dot_lonlat(read_image("out/lens/c.jpg")) == pytest.approx((0, 45), abs=1)


@pytest.mark.parametrize("source", ["in/a.mp4 out --from in/camera.yaml", "in out"])
def test_a_dual_fisheye_video_is_stitched(source):
    save_video(Path("in/a.mp4"), [dot(256, 128, 192, 44), dot(256, 128, 84, 64)], tick=Fraction(2))
    Path("in/camera.yaml").write_text(RIG)
    assert reproject(source) == 0
    times, pictures = zip(*shown_frames("out/a.mp4"), strict=True)
    assert times == (0, 2)
    np.testing.assert_allclose([*map(dot_lonlat, pictures)], [(0, 29.7), (-150.3, 0)], atol=1)


def test_a_rigs_videos_are_stitched_as_far_as_all_go(capsys):
    save_video(Path("in/front/a.mp4"), [dot(256, 128, 192, 44)] * 3)
    save_video(Path("in/back/a.avi"), [np.zeros((128, 256, 3), np.uint8)] * 2)
    Path("rig.yaml").write_text(RIG)
    assert reproject("in out --from rig.yaml") == 1
    assert "Only 2 frames" in capsys.readouterr().err
    assert dot_lonlat(shown_frames("out/a.mp4")[1][1]) == pytest.approx((0, 29.7), abs=1)


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize(
    "command",
    [
        "reproject in/images out --to 36x18",
        "reproject in/images out --to 36x18 --from rig.yaml",
        "reproject in out --to 36x18",
        "convert in out --to coco",
    ],
)
def test_a_truncated_image_stops_no_other(command, suffix, capsys):
    for name in "abc":
        write_image(f"in/images/{name}.{suffix}", noise(1)[0])
    truncate(Path(f"in/images/a.{suffix}"))
    label([f"{name}.{suffix}" for name in "abc"], [1, 1, 20, 20])
    Path("rig.yaml").write_text(RIG)
    assert main(command.split()) == 1
    assert f"a.{suffix}: it is" in capsys.readouterr().err
    assert [Path(name).stem for name in written() if name.endswith(suffix)] == ["b", "c"]
    if " in " in command:
        copy = load_dataset("out")
        assert ([image.id for image in copy.images], copy.problems) == ([1, 2], [])


def test_a_damaged_video_keeps_its_frames_and_nothing_readable_leaves_no_folder():
    truncate(save_video(Path("in/a.mp4"), noise(8), movflags="faststart"))
    assert (reproject("in out"), len(shown_frames("out/a.mp4"))) == (1, 7)
    Path("in/a.mp4").write_text("no video")
    assert (reproject("in other"), Path("other").exists()) == (2, False)


def test_a_broken_camera_file_fails_only_its_own_folder(capsys):
    for name in ("up/in/a.jpg", "up/in/lens/b.jpg"):
        save_jpeg(Path(name), noise(1)[0])
    for name in ("camera.yaml", "up/in/lens/camera.yaml"):
        Path(name).write_text("model: [fisheye")
    assert (reproject("up/in out"), written()) == (1, ["a.jpg"])
    errors = capsys.readouterr().err
    assert "Cannot place up/in/lens/b.jpg" in errors
    assert "no camera is taken from it" in errors
