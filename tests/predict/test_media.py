"""`predict` and `Predictor` on tagged images, videos and rigs."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from omni_d2 import Predictor
from omni_d2.cli import main
from omni_d2.data import read_image
from omni_d2.detections import Detections
from omni_d2.errors import InputError
from omni_d2.geometry import Equirectangular, Mount, load_rig
from omni_d2.labels import dataset
from omni_d2.predict.inputs import find_inputs
from omni_d2.predict.job import predict_files
from omni_d2.views.rigs import load_camera_or_rig
from omni_d2.views.unwrapping import PanoramaViewer
from tests.media import (
    crop_tags,
    dot,
    dot_lonlat,
    noise,
    save_jpeg,
    save_video,
    shown_frames,
    tag_version_1,
    tag_version_2,
)

LENS = "model: fisheye, size: [256, 128], radius: 64, fov: 190"
RIG = f"""cameras:
  front: {{{LENS}, centre: [192, 64], mount: {{pitch: 0}}}}
  back: {{{LENS}, centre: [64, 64], mount: {{pitch: 0, yaw: 180}}}}"""
DOT = dot(256, 128, 128, 80)  # at longitude 0 and latitude -22.5


class DotFinder:
    """A detector of what is bright, whose right answers are known."""

    classes, category_ids, camera = ("dot",), (1,), None
    finds_positions = runs_on_cpu = one_at_a_time = False
    prepare = PanoramaViewer(Equirectangular(720, 360)).shoot

    def __init__(self):
        self.searched = 0

    def assumed_camera(self, size, name):
        return None

    def fingerprint(self, min_score):
        return "0" * 64

    def detect(self, shot):
        self.searched += 1
        y, x = np.nonzero(shot.view.image[..., 1] > 127)
        box = torch.tensor([[x.min(), y.min(), x.max() + 1, y.max() + 1]], dtype=torch.float64)
        found = Detections(shot.view.camera, box, torch.tensor([0]), torch.ones(1))
        return shot.search(lambda _: [found])


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def predict(given="in", camera=None, detector=None):
    inputs = find_inputs([Path(given)], camera)
    summary = predict_files(detector or DotFinder(), inputs, Path("out"))
    return json.loads(Path("out/detections.json").read_text()), summary.failures


def test_tags_of_images_and_videos_give_true_angles():
    save_jpeg(Path("in/posed.jpg"), DOT, PosePitchDegrees=30)
    save_jpeg(
        Path("in/tube.jpg"), DOT, ProjectionType="cylindrical", **crop_tags((512, 128), (256, 128))
    )
    save_video(Path("in/mono.mp4"), [DOT])
    tag_version_1(
        save_video(Path("in/stereo.mp4"), [np.vstack([DOT, DOT])]), StereoMode="top-bottom"
    )
    tag_version_2(save_video(Path("in/tilted.mp4"), [np.hstack([DOT, DOT])]), 2, (0, -10, 0))
    results, failures = predict()
    latitudes = {Path(each["file_name"]).stem: each["lonlat"][1] for each in results}
    expected = {"posed": 7.5, "tube": -11.1, "mono": -22.5, "stereo": -22.5, "tilted": -32.5}
    assert (latitudes, len(results), failures) == (pytest.approx(expected, abs=0.5), 5, [])


def test_a_drawn_video_keeps_its_timing():
    save_video(Path("in/a.ts"), [DOT] * 4, [20, 21, 60, 100])
    results, failures = predict()
    assert ([each["seconds"] for each in results], failures) == ([0, 0.1, 4, 8], [])
    assert [time for time, _ in shown_frames("out/pictures/a.mp4")] == [0, 0.1, 4, 8]


def test_a_damaged_video_keeps_its_frames_and_is_reported_each_time():
    path, detector = save_video(Path("in/a.mp4"), noise(20), movflags="faststart"), DotFinder()
    path.write_bytes(path.read_bytes()[:-200])
    for _ in range(2):
        results, (failure,) = predict(detector=detector)
        assert (len(results), detector.searched, "19 of its 20" in failure) == (19, 19, True)
    assert len(shown_frames("out/pictures/a.mp4")) == 19


def test_a_rigs_results_are_in_the_stitched_panorama_and_drawn_on_it():
    frame = dot(256, 128, 84, 64)  # 20 of the back lens's 64 pixels to the right
    save_video(Path("in/clip.mp4"), [frame])
    save_jpeg(Path("in/photo.jpg"), frame).rename("in/photo.insp")
    Path("rig.yaml").write_text(RIG)
    for _ in range(2):  # the second time, it draws from the journal
        results, failures = predict(camera=load_camera_or_rig("rig.yaml"))
        pictures = read_image("out/pictures/photo.jpg"), shown_frames("out/pictures/clip.mp4")[0][1]
        for result, picture in zip(results, pictures, strict=True):
            x, y, width, height = result["bbox"]
            column, row = x + width / 2, y + height / 2
            assert result["lonlat"] == pytest.approx([-150.3, 0], abs=0.5)
            assert column / picture.shape[1] == pytest.approx(29.7 / 360, abs=0.003)
            assert picture[int(row), int(column)].min() > 200
        assert failures == []
        for path in Path("out/pictures").iterdir():
            path.unlink()


def test_a_rig_with_an_image_for_each_camera_is_refused():
    Path("rig.yaml").write_text(RIG.replace("[192, 64]", "[64, 64]"))
    with pytest.raises(InputError, match="do not share one image"):
        load_camera_or_rig("rig.yaml")


@pytest.mark.parametrize(
    ("broken", "content", "given", "is_error"),
    [
        ("a/b/c/camera.yaml", "exposure: 3", "a/b/c", True),
        ("a/camera.yaml", "exposure: 3", "a", True),
        ("a/b/camera.yaml", "model: fisheye\nradius: [", "a/b/c", True),
        ("a/b/dataset.yaml", "camera: lost.yaml", "a/b/c/x.jpg", True),
        ("a/b/camera.yaml", "exposure: 3", "a/b/c", False),
        ("a/b/dataset.yaml", "owner: me", "a/b/c/x.jpg", False),
        ("a/camera.yaml", "model: fisheye\nradius: [", "a/b/c", False),
    ],
)
def test_a_broken_file_is_an_error_only_for_what_it_covers(
    broken, content, given, is_error, caplog
):
    save_jpeg(Path("a/b/c/x.jpg"), DOT)
    Path(broken).write_text(content)
    if is_error:
        with pytest.raises(InputError, match="yaml"):
            find_inputs([Path(given)])
    else:
        assert find_inputs([Path(given)])[0].camera is None
        assert broken in caplog.text


@pytest.mark.parametrize("name", ["camera.yaml", "dataset.yaml"])
def test_a_broken_file_covers_the_images_that_its_labels_list(name):
    save_jpeg(Path("in/a/images/val/x.jpg"), DOT)
    save_jpeg(Path("in/other.jpg"), DOT)
    document = {"images": [{"id": 1, "file_name": "x.jpg"}], "annotations": [], "categories": []}
    Path("in/a/val.json").write_text(json.dumps(document))
    Path("in/a", name).write_text("[")
    with pytest.raises(InputError, match=name):
        find_inputs([Path("in/a/images/val")])
    results, (failure,) = predict()
    assert ([each["image_id"] for each in results], "x.jpg" in failure) == (["other"], True)


def voc_set(names):
    box = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox>"
    Path("in/Annotations").mkdir(parents=True)
    for name in names:
        content = f"<filename>{name}.jpg</filename><object><name>dot</name>{box}</object>"
        Path(f"in/Annotations/{name}.xml").write_text(f"<annotation>{content}</annotation>")


def test_an_image_of_a_data_set_is_found_without_reading_the_others(monkeypatch):
    voc_set("ab")
    monkeypatch.setattr(dataset, "Sources", None)
    (found,) = find_inputs([save_jpeg(Path("in/JPEGImages/a.jpg"), DOT)])
    assert found.image_id == "a"


def test_a_journal_of_the_last_release_is_resumed_but_for_what_it_misread():
    voc_set(["plain"])
    ids = {save_jpeg(Path("in/JPEGImages/plain.jpg"), DOT, 3): ("plain", {"dot": 1})}
    save_jpeg(Path("in/heading.jpg"), DOT, PoseHeadingDegrees=9)
    save_jpeg(Path("in/posed.jpg"), DOT, PosePitchDegrees=30)
    save_video(Path("in/mono.mp4"), [DOT])
    tag_version_2(save_video(Path("in/stereo.mp4"), [np.vstack([DOT, DOT])]), 1)
    camera = (
        "Equirectangular(width=2, height=1, mount=Mount(height=None, pitch=0.0, roll=0.0, "
        "yaw=0.0, mirrored=False), latitude=(-90.0, 90.0))"
    )
    entries = [{"format_version": 1, "model": "0" * 64}]
    for each in find_inputs([Path("in")]):
        source, status = str(each.path.resolve()), each.path.stat()
        facts = source, status.st_size, status.st_mtime_ns, *ids.get(each.path, (None, {}))
        stamp = hashlib.sha256(f"{repr(facts)[:-1]}, {camera})".encode()).hexdigest()[:16]
        identity = [each.name.as_posix(), source, status.st_size, stamp]
        entries.append({"file": identity, "results": [], "marks": [], "finished": True})
    Path("out").mkdir()
    lines = (json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries)
    Path("out/journal.jsonl").write_text("".join(lines))
    assert [each["file_name"] for each in predict()[0]] == ["in/posed.jpg", "in/stereo.mp4"]


def test_the_predictor_takes_pil_images_and_lists(trained, scenes):
    predictor, pixels = (
        Predictor(trained / "model_final.pth"),
        read_image(scenes / "test/00000.jpg"),
    )
    path = save_jpeg(Path("a.jpg"), np.rot90(pixels), 6, PosePitchDegrees=30)
    with Image.open(path) as image:
        of_file, of_pil, of_array = predictor([path, image, read_image(path)])
        np.testing.assert_allclose(predictor.picture(image), read_image(path), atol=2)
    assert of_pil.camera == of_file.camera == Equirectangular(256, 128, mount=Mount(pitch=30))
    torch.testing.assert_close(of_pil.scores, of_array.scores, atol=1e-3, rtol=0)
    assert predictor([]) == []
    for wrong in (None, [[path]], pixels.astype(float)):
        with pytest.raises(InputError, match="Expected"):
            predictor(wrong)


def test_the_command_and_the_predictor_take_a_rig(trained):
    Path("rig.yaml").write_text(RIG)
    frame, checkpoint = dot(256, 128, 192, 44), str(trained / "model_final.pth")
    save_video(Path("a.mp4"), [frame])
    assert main(["predict", checkpoint, "a.mp4", "--camera", "rig.yaml"]) == 0
    for rig in ("rig.yaml", load_rig("rig.yaml")):
        predictor = Predictor(checkpoint, camera=rig)
        panorama = predictor.picture(frame)
        assert dot_lonlat(panorama) == pytest.approx((0, 29.7), abs=1)
        assert predictor(frame).image_size == panorama.shape[:2]
    assert shown_frames("output/predict/pictures/a.mp4")[0][1].shape == panorama.shape
