"""`omni-d2 calibrate` on red figures, which a colour finder takes for people."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from PIL import Image

from omni_d2.calibrate.lenses import field_of_view
from omni_d2.cli import main
from omni_d2.geometry import (
    Equirectangular,
    Mount,
    image_camera,
    load_camera,
    load_rig,
    save_camera,
)
from omni_d2.geometry.calibration.camera_file import parse_camera
from omni_d2.io.images import image_header, read_image, write_image
from omni_d2.predict.inputs import find_inputs
from omni_d2.views.reprojection import Reprojection
from tests.figures import red_detector, red_scenes, tilt_between
from tests.media import save_jpeg, save_video

FISHEYE = parse_camera({"model": "fisheye", "size": [640, 640], "radius": 310, "fov": 190})
CEILING = replace(FISHEYE, mount=Mount(3.2, -74, 50))
PHOTO = parse_camera({"model": "pinhole", "size": [480, 360], "fov": 70})
STREET = replace(PHOTO, mount=Mount(4.0, -22, 3))
SPHERE = Equirectangular(1024, 512, mount=Mount(2.6, 5, -4))


def scenes(camera, count, distances, people):
    render, random = red_scenes(camera, distances, (people, people)), np.random.default_rng(0)
    return [render(random)[0] for _ in range(count)]


@pytest.fixture(scope="module")
def ceiling():
    return scenes(CEILING, 8, (1.5, 7), 12)


@pytest.fixture(scope="module")
def street():
    return scenes(STREET, 10, (5, 16), 7)


@pytest.fixture(scope="module")
def sphere():
    return scenes(SPHERE, 4, (2, 8), 14)


@pytest.fixture
def calibrate(tmp_path, monkeypatch, capsys):
    """Runs the command on any `images`, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("omni_d2.cli.calibrate.detector_from", lambda _: red_detector())

    def calibrate(options="", images=(), status=0):
        for index, image in enumerate(images):
            write_image(f"in/{index}.jpg", image)
        assert main(["calibrate", "in", *options.split()]) == status
        return "".join(capsys.readouterr())

    return calibrate


def assert_mounted_like(mount, true, degrees=1.5):
    assert tilt_between(mount, true) < degrees
    assert mount.height == pytest.approx(true.height, rel=0.05)


def test_a_tilted_ceiling_fisheye_is_calibrated_from_a_video(calibrate, ceiling):
    save_video(Path("in/clip.mp4"), ceiling)
    said = calibrate("--fov 190 --output in/camera.yaml")
    camera = load_camera("in/camera.yaml")
    assert_mounted_like(camera.mount, CEILING.mount)
    assert (camera.guessed, camera.focal) == (False, pytest.approx(FISHEYE.focal, rel=0.01))
    assert "Searching again" in said
    assert "95%" in said
    assert read_image("in/camera.jpg").shape == (1000, 1000, 3)
    (later,) = find_inputs([Path("in")])
    assert (later.path.name, later.camera) == ("clip.mp4", camera)


def test_a_photos_lens_is_a_guess_until_it_is_given(calibrate, street):
    assert "Give --fov" in calibrate("", street)
    assert load_camera("camera.yaml").guessed
    calibrate("--fov 70")
    assert_mounted_like(load_camera("camera.yaml").mount, STREET.mount)
    assert not load_camera("camera.yaml").guessed
    assert "disagree" in calibrate("--fov 70 --height 6")
    assert load_camera("camera.yaml").mount.height == 6


def test_exif_gives_the_lens_and_the_file_fits_turned_photos(calibrate, street):
    exif = Image.Exif()
    exif[0x0112] = 6
    exif.get_ifd(0x8769)[0xA405] = 25  # millimetres, which are 69.4 degrees
    Path("in").mkdir()
    for index, image in enumerate(street):
        stored = cv2.rotate(image, cv2.ROTATE_90_COUNTERCLOCKWISE)[..., ::-1]
        Image.fromarray(stored).save(f"in/{index}.jpg", exif=exif, quality=95)
    calibrate()
    header = image_header("in/0.jpg")
    camera = image_camera(load_camera("camera.yaml"), header.size, header.coverage)
    assert (camera.guessed, field_of_view(camera)) == (False, pytest.approx(69.4, abs=0.1))
    assert_mounted_like(camera.mount, STREET.mount)


def test_a_rig_is_turned_as_a_whole(calibrate, sphere):
    lens = {"model": "fisheye", "size": [1024, 512], "radius": 256, "fov": 190}
    front = lens | {"centre": [256, 256], "mount": {"pitch": 0}}
    back = lens | {"centre": [768, 256], "mount": {"pitch": 0, "yaw": 180}}
    Path("rig.yaml").write_text(yaml.safe_dump({"cameras": {"a": front, "b": back}}))
    own = replace(SPHERE, mount=Mount())
    maps = [Reprojection(own, each.camera) for each in load_rig("rig.yaml")]
    calibrate(
        "--camera rig.yaml", [np.maximum(*(x.image(image) for x in maps)) for image in sphere]
    )
    front, back = (each.camera.mount for each in load_rig("camera.yaml"))
    assert_mounted_like(front, SPHERE.mount)
    assert_mounted_like(back, Mount(2.6, -5, 4))


def test_a_tagged_pose_stays_each_files_own(calibrate, sphere):
    for index, image in enumerate(sphere):
        save_jpeg(Path(f"in/{index}.jpg"), image, PosePitchDegrees=5, PoseRollDegrees=-4)
    calibrate()
    assert load_camera("camera.yaml").mount == Mount(pytest.approx(2.6, rel=0.05))


def test_without_people_the_lens_is_written_and_no_metres_follow(calibrate):
    assert "no whole person" in calibrate("--fov 190", scenes(CEILING, 1, (2, 3), 0))
    camera = load_camera("camera.yaml")
    assert (camera.mount.height, camera.guessed) == (None, False)
    assert camera.centre == pytest.approx((320, 320), abs=3)
    calibrate("--fov 190 --height 3")
    assert (load_camera("camera.yaml").mount.height, load_camera("camera.yaml").guessed) == (
        3,
        True,
    )
    save_camera(CEILING, "known.yaml")
    calibrate("--camera known.yaml")
    assert load_camera("camera.yaml") == CEILING


def test_a_users_files_stay_and_a_damaged_one_is_passed_over(calibrate, street):
    for name in ("in/camera.yaml", "in/camera.jpg"):
        write_image("in/0.jpg", street[0])
        Path(name).write_text("mine: [")
    said = calibrate("--fov 70 --output in/camera.yaml")
    assert "at fewer than 8 places" in said
    assert "camera_2.yaml" in said
    assert {Path(f"in/camera.{suffix}").read_text() for suffix in ("yaml", "jpg")} == {"mine: ["}
    assert load_camera("in/camera_2.yaml").mount.height is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--fov nan", "--fov"),
        ("--fov 200", "ordinary photo"),
        ("--height -1", "--height"),
        ("--person-height 175", "--person-height"),
        ("--frames 0", "--frames"),
        ("--output in", "--output"),
        ("--camera none.yaml", "none.yaml"),
    ],
)
def test_bad_arguments_are_named(options, cause, calibrate, street):
    assert cause in calibrate(options, street[:1], status=2)
    assert [path.name for path in Path().iterdir()] == ["in"]
