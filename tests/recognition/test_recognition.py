"""Cameras are recognised in pictures that are rendered through known ones."""

import json
import logging
import math
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from omni_d2.detectors import FlatDetector
from omni_d2.detectors.cameras import CameraFinder
from omni_d2.errors import InputError
from omni_d2.geometry import (
    Equirectangular,
    KannalaBrandt,
    Mount,
    Unified,
    load_camera,
    lonlat_to_rays,
)
from omni_d2.io.images import read_image, write_image
from omni_d2.io.video import Video
from omni_d2.predict.inputs import find_inputs
from omni_d2.predict.job import predict_files
from omni_d2.recognition.circles import Circle
from omni_d2.recognition.lenses import fisheye, pinhole
from omni_d2.synth import GENERIC_MIRROR, write_scenes
from omni_d2.views.reprojection import Reprojection
from tests.media import dot, noise, save_jpeg, save_video
from tests.predict.test_media import DotFinder

SPHERE = Equirectangular(768, 384)
CIRCLE = Circle(205, 148, 140)
FISHEYE = fisheye((400, 300), CIRCLE)
PHOTO = replace(pinhole((400, 300)), mount=Mount(pitch=-10))
RED, BLUE = (0, 0, 255), (255, 0, 0)


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streets")
    write_scenes(folder, train=2, test=1, width=SPHERE.width)
    return [read_image(path) for path in sorted(folder.rglob("*.jpg"))]


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def seen_by(camera, panorama, **mount):
    camera = replace(camera, mount=replace(camera.mount, **mount))
    return Reprojection(SPHERE, camera).image(panorama)


def dual_fisheye(panorama, fov=200, height=320, roll=0):
    front, back = (fisheye((640, height), Circle(x, 160, 157), fov) for x in (480, 160))
    return seen_by(front, panorama, roll=roll) | seen_by(back, panorama, yaw=180, roll=-roll)


def find_upright_people(images):
    """A person is a blue body with a red head right above it."""
    answers = []
    for image in images:
        heads, bodies = (cv2.inRange(image, x, y) for x, y in _RANGES)
        _, _, boxes, _ = cv2.connectedComponentsWithStats(heads | bodies)
        boxes = [(x, y, x + w, y + h) for x, y, w, h, area in boxes[1:] if area > 20]
        boxes = [
            (x1, y1, x2, y2)
            for x1, y1, x2, y2 in boxes
            if heads[y1 : y1 + 3, x1:x2].any() and bodies[y2 - 3 : y2, x1:x2].any()
        ]
        answers.append((boxes, [0.95] * len(boxes), [0] * len(boxes)))
    return answers


_RANGES = ((128, 0, 0), (255, 30, 127)), ((0, 0, 128), (127, 30, 255))  # red and blue, in RGB


def finder(find=find_upright_people):
    return CameraFinder(FlatDetector(find, ["person"], input_size=(320, 320)))


def camera_of(image):
    return finder().locate(image, None)[1]


def circle_of(lens):
    rim = lens.project(lonlat_to_rays(torch.tensor([lens.view[1], 0.0])))[0]
    return Circle(*lens.centre, float(rim[0]) - lens.centre[0])


@pytest.mark.parametrize("size", [(768, 384), (640, 360), (500, 500)])
def test_a_sphere_of_any_shape(streets, size):
    for street in streets:
        camera = camera_of(cv2.resize(street, size, interpolation=cv2.INTER_AREA))
        assert camera == Equirectangular(*size)


def test_a_wide_picture_is_a_strip_only_if_it_goes_round(streets):
    assert camera_of(streets[0][128:256]) == Equirectangular(768, 128, (-30, 30))
    wide = replace(pinhole((768, 200)), mount=Mount(yaw=60))
    assert camera_of(seen_by(wide, streets[0])).guessed


def test_a_photo_is_a_guessed_pinhole_with_its_tagged_focal_length(streets):
    photo = seen_by(PHOTO, streets[0])
    assert (camera_of(photo).xi, camera_of(photo).guessed) == (0, True)
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 52
    Image.fromarray(photo).save("a.jpg", exif=exif)
    assert camera_of("a.jpg").focal[0] == pytest.approx(500 * 52 / math.hypot(36, 24), rel=1e-3)


@settings(max_examples=8)
@given(
    radius=st.floats(120, 215),
    offset=st.tuples(st.floats(-8, 8), st.floats(-8, 8)),
    pitch=st.sampled_from([-90, -45, 0]),
    surround=st.integers(0, 35),
    grain=st.integers(0, 5),
)
def test_a_circle_is_found_to_a_percent(streets, radius, offset, pitch, surround, grain):
    circle = Circle(200 + offset[0], 150 + offset[1], radius)
    image = seen_by(fisheye((400, 300), circle), streets[0], pitch=pitch)
    image = image * (1 - surround / 255) + np.random.normal(surround, grain, image.shape)
    image = image.clip(0, 255).astype(np.uint8)
    cv2.putText(image, "12:00:01", (2, 12), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 255))
    camera = camera_of(image)
    assert (type(camera), camera.guessed) == (KannalaBrandt, True)
    assert circle_of(camera) == pytest.approx(circle, abs=radius / 100)


def test_a_fisheye_that_fills_the_frame_is_told_by_its_bent_lines():
    lens, flat = fisheye((480, 360), Circle(240, 180, 300)), pinhole((480, 360))
    for camera in (lens, flat):
        rays = camera.pixel_rays()[0].numpy()
        planks = np.floor(np.arctan2(rays[..., 1] + rays[..., 0] / 9, rays[..., 2]) ** 3 * 9) % 2
        found = camera_of(np.dstack([100 + 100 * planks + 30 * rays[..., 0]] * 3).astype(np.uint8))
        assert type(found) is type(camera)
        assert found.focal[0] == pytest.approx(camera.focal[0], rel=0.25)


@pytest.mark.parametrize("background", [0, 150])
def test_a_mirror_is_told_by_its_blind_centre(streets, background):
    mirror = GENERIC_MIRROR.resized(320, 320)
    image = seen_by(mirror, streets[0])
    true = circle_of(mirror)
    image[np.hypot(*np.mgrid[-159.5:160, -159.5:160]) > true.radius] = background
    camera = camera_of(image)
    assert (type(camera), camera.guessed, camera.mount.pitch) == (Unified, True, -90)
    assert circle_of(camera) == pytest.approx(true, abs=true.radius / 100)


@pytest.mark.parametrize(("fov", "height", "roll"), [(190, 320, 0), (210, 320, 0), (200, 360, 90)])
def test_a_dual_fisheye_is_stitched_back_to_its_scene(streets, fov, height, roll):
    panorama, camera = finder().locate(dual_fisheye(streets[0], fov, height, roll), None)
    assert (camera.wraps, camera.guessed) == (True, False)
    true, found = (cv2.resize(x, (256, 128), interpolation=3) for x in (streets[0], panorama))
    assert cv2.absdiff(true, found).mean() < 4


def test_a_dual_fisheye_whose_overlap_shows_nothing_gives_no_angles():
    assert camera_of(dual_fisheye(np.full((384, 768, 3), 150, np.uint8))).guessed


@pytest.mark.parametrize("stack", [np.hstack, np.vstack])
@pytest.mark.parametrize("camera", [SPHERE, Equirectangular(768, 192), FISHEYE, PHOTO])
def test_one_eye_of_a_stereo_pair_is_searched(streets, stack, camera):
    left, right = (seen_by(camera, streets[1], yaw=yaw) for yaw in (0, 2))
    picture, found = finder().locate(stack([left, right]), None)
    np.testing.assert_array_equal(picture, left)
    assert found == camera if camera.wraps else type(found) is type(camera)


@pytest.mark.parametrize("pitch", [-90, 0, 90])
def test_the_detector_tells_which_way_is_up(pitch):
    scene = np.full((384, 768, 3), 120, np.uint8)
    for x in range(20, 768, 48):
        for top in (80, 180, 270):
            scene[top : top + 10, x : x + 10], scene[top + 10 : top + 36, x : x + 10] = RED, BLUE
    frames = [seen_by(FISHEYE, np.full_like(scene, 120))] * 8
    path = save_video(Path("a.mp4"), [*frames, *[seen_by(FISHEYE, scene, pitch=pitch)] * 2])
    cameras = finder()
    cameras.settle([path])
    assert cameras.locate(frames[0], None, None, str(path))[1].mount == Mount(pitch=pitch)


@pytest.mark.parametrize("pitch", [-90, 0])
def test_the_pixels_tell_it_where_nobody_is_found(streets, pitch):
    assert camera_of(seen_by(FISHEYE, streets[0], pitch=pitch)).mount.pitch == pitch


def test_each_camera_of_a_mixed_folder_is_settled_once_in_any_order(streets):
    rare = fisheye((400, 300), Circle(200, 150, 120))
    lenses = [rare, *[FISHEYE, PHOTO, FISHEYE] * 8, rare]
    files = [Path(f"in/{index:02}.png") for index in range(len(lenses))]
    for index, (file, lens) in enumerate(zip(files, lenses, strict=True)):
        write_image(file, seen_by(lens, streets[index % 3], yaw=10 * index))

    def cameras(order, threads):
        cameras = finder()
        cameras.settle(order)
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(lambda file: cameras.locate(file, None)[1], order))

    found = cameras(files, 1)
    assert len(set(found)) == len(set(zip(found, lenses, strict=True))) == 3
    assert cameras(files[::-1], 3) == found[::-1]


def test_a_picture_that_tells_nothing_takes_its_neighbours_camera(streets):
    strips = [street[128:256].copy() for street in streets]
    strips[0][:, :4] = strips[0][:, -4:] = 40  # a post on the seam
    with pytest.raises(InputError, match="Cannot tell"):
        camera_of(strips[0])
    files, cameras = [save_jpeg(Path(f"in/{i}.jpg"), x) for i, x in enumerate(strips)], finder()
    cameras.settle(files)
    assert {cameras.locate(file, None)[1] for file in files} == {camera_of(strips[1])}


def test_the_camera_files_that_the_question_offers_work(streets):
    halves = np.hstack([seen_by(pinhole((300, 300)), streets[i], pitch=-20 * i) for i in (0, 1)])
    with pytest.raises(InputError, match=r"a\.jpg") as asked:
        camera_of(save_jpeg(Path("a.jpg"), halves))
    found = []
    for content in re.findall("`(.*?)`", str(asked.value)):
        Path("camera.yaml").write_text(content)
        found.append(finder().locate("a.jpg", load_camera("camera.yaml"))[1])
    assert [(each.wraps, each.guessed) for each in found] == [(True, False), (False, True)]


def test_tags_outrank_pixels(streets):
    path = save_jpeg(Path("a.jpg"), seen_by(PHOTO, streets[0]), ProjectionType="equirectangular")
    assert camera_of(path) == Equirectangular(400, 300)


@pytest.mark.parametrize("detector", [DotFinder(), FlatDetector(find_upright_people, ["person"])])
def test_a_made_up_two_to_one_image_is_a_sphere(detector):
    ramp = np.broadcast_to(np.arange(256, dtype=np.uint8)[:, None], (128, 256, 3)).copy()
    grain = noise(1, 256, 128)[0]
    twins = dot(256, 128, 64, 64, 9) | dot(256, 128, 192, 64, 9)
    blurred = cv2.resize(grain[:16, :32], (256, 128), interpolation=cv2.INTER_CUBIC)
    bars = np.tile(noise(1, 16, 1)[0].repeat(16, axis=1), (128, 1, 1))
    for image in (0 * ramp, ramp, bars, grain, blurred, twins, dot(256, 128, 4, 60)):
        assert CameraFinder(detector).locate(image, None)[1] == Equirectangular(256, 128)


@given(st.integers(1, 70), st.integers(1, 70), st.sampled_from([1, 30]), st.booleans())
def test_an_image_of_any_size_gets_a_camera_or_a_question(width, height, stretch, is_dark):
    image = noise(1, width * stretch, height)[0] // (8 if is_dark else 1)
    try:
        picture, camera = finder().locate(image, None)
    except InputError as error:
        assert "Cannot tell" in str(error)  # noqa: PT017
    else:
        assert picture.shape[:2] == (camera.height, camera.width)


def test_a_long_video_is_sampled_all_over():
    frames = [np.full((16, 16, 3), index // 2, np.uint8) for index in range(400)]
    video = Video(save_video(Path("a.mp4"), frames, tick=Fraction(1, 25)))
    assert [each.mean() for each in video.sample(4)] == pytest.approx([25, 75, 125, 175], abs=5)


def predict(detector):
    summary = predict_files(detector, find_inputs([Path("in")]), Path("out"))
    assert summary.failures == []
    return json.loads(Path("out/detections.json").read_text())


def test_predict_says_what_it_recognised_and_guesses_no_angles(streets, caplog):
    save_jpeg(Path("in/sphere.jpg"), streets[0])
    save_jpeg(Path("in/lens.jpg"), seen_by(FISHEYE, streets[0]))
    save_jpeg(Path("in/raw.jpg"), dual_fisheye(streets[0])).rename("in/raw.insp")
    save_jpeg(Path("in/pair.jpg"), np.vstack([streets[0]] * 2))
    with caplog.at_level(logging.INFO, "omni_d2"):
        results = predict(DotFinder())
    with_angles = {each["image_id"]: "lonlat" in each for each in results}
    assert with_angles == {"sphere": True, "lens": False, "raw": True, "pair": True}
    lines = [line for line in caplog.messages if line.startswith("Recognised")]
    assert (len(lines), sum("omni-d2 calibrate" in line for line in lines)) == (4, 1)
    Path("out/pictures/pair.jpg").unlink()
    assert predict(DotFinder()) == results
    assert read_image("out/pictures/pair.jpg").shape == streets[0].shape


def test_an_earlier_journal_keeps_only_what_was_a_sphere(streets):
    save_jpeg(Path("in/sphere.jpg"), streets[0])
    save_jpeg(Path("in/photo.jpg"), seen_by(PHOTO, streets[0], pitch=10))
    save_video(Path("in/sphere_clip.mp4"), streets[:1])
    save_video(Path("in/pair_clip.mp4"), [np.vstack([streets[0]] * 2)])
    predict(DotFinder())
    journal = Path("out/journal.jsonl")
    journal.write_text(journal.read_text().replace(',"3:', ',"2:'))
    for redone in (2, 0):
        predict(detector := DotFinder())
        assert detector.searched == redone


def real_files(folder):
    return sorted(path for path in folder.iterdir() if path.suffix in (".jpg", ".png"))


def test_real_panoramas_are_spheres(real_data):
    files = real_files(real_data / "backgrounds") + real_files(real_data / "whu/JPEGImages")
    assert {camera_of(file).resized(2, 1) for file in files} == {Equirectangular(2, 1)}
