"""A finder of coloured blobs stands for a pretrained detector. The truth comes from rays alone."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from omni_d2 import FlatDetector
from omni_d2.geometry import (
    Equirectangular,
    KannalaBrandt,
    Mount,
    PanoramaPart,
    Unified,
    lonlat_to_rays,
    spherical_iou,
    wrapped_iou,
)
from omni_d2.geometry.spherical_boxes import box_frames
from omni_d2.synth import GENERIC_MIRROR
from omni_d2.views.layout import choose_views
from omni_d2.views.reprojection import pixel_map

SPHERE = Equirectangular(720, 360)
FISHEYE = KannalaBrandt(400, 400, focal=(125, 125), centre=(200, 200), view=(0, 91))
CAMERAS = {
    "sphere": SPHERE,
    "tilted sphere": replace(SPHERE, mount=Mount(pitch=60, roll=-15, yaw=90)),
    "strip": Equirectangular(720, 150, (-45, 30)),
    "part": PanoramaPart(300, 200, (-50, 25), (0, 110)),
    "ceiling fisheye": replace(FISHEYE, mount=Mount(pitch=-90)),
    "wall fisheye": replace(FISHEYE, mount=Mount(pitch=-20, yaw=40)),
    "mirror": replace(GENERIC_MIRROR.resized(400, 400), mount=Mount(pitch=-90, mirrored=True)),
    "pinhole on its side": Unified(
        400, 300, focal=(300, 300), centre=(200, 150), xi=0, mount=Mount(None, -20, 90, 50)
    ),
}
each_camera = pytest.mark.parametrize("camera", CAMERAS.values(), ids=CAMERAS)


def find_red(images):
    answers = []
    for image in images:
        boxes = cv2.connectedComponentsWithStats((image[..., 0] > 140).view(np.uint8))[2][1:, :4]
        boxes[:, 2:] += boxes[:, :2]
        answers.append((boxes, [0.9] * len(boxes), [0] * len(boxes)))
    return answers


def photograph(camera, *boxes):
    """Red ellipses in spherical `boxes`, on grey."""
    rays, valid = camera.unproject_level(camera.pixel_centres().double())
    image = np.full((camera.height, camera.width, 3), 30, np.uint8)
    for box in torch.tensor(boxes, dtype=torch.float64):
        x, y, z = (rays @ box_frames(box)).unbind(-1)
        reach_x, reach_y = (box[2:4] / 2).deg2rad().tan()
        image[(valid & ((x / reach_x).hypot(y / reach_y) < z)).numpy()] = 0, 0, 255
    return image


def red_rectangle(image, wraps):
    red = image[..., 2] > 140
    start = int(red.any(axis=0).argmin()) if wraps else 0
    x, y, width, height = cv2.boundingRect(np.roll(red, -start, axis=1).view(np.uint8))
    return torch.tensor([[x + start, y, x + start + width, y + height]], dtype=torch.float64)


def detect(image, camera, find=find_red, **options):
    detector = FlatDetector(find, ["blob"], **{"input_size": (400, 300)} | options)
    found = detector.detect(detector.prepare(image, camera))
    return found[found.scores > 0.3]


@each_camera
def test_an_object_is_one_detection_on_its_pixels_and_its_angles(camera):
    box = [50.0, -22, 12, 24]
    image = photograph(camera, box)
    found = detect(image, camera)
    assert len(found) == 1
    assert found.scores[0] == pytest.approx(0.9, abs=0.03)
    assert wrapped_iou(found.boxes, red_rectangle(image, camera.wraps), camera.width) > 0.78
    assert spherical_iou(found.spherical_boxes().double(), torch.tensor([box]).double()) > 0.75


@settings(max_examples=25)
@given(st.floats(-180, 180), st.floats(-90, 90), st.floats(8, 70))
@example(0, 33, 30)  # a close view shows a sliver of it
def test_anywhere_on_the_sphere_and_at_any_size(lon, lat, size):
    found = detect(photograph(SPHERE, [lon, lat, size, size]), CAMERAS["sphere"])
    assert len(found) == 1
    assert found.scores[0] > 0.8
    if abs(lat) + size / 2 < 75:
        truth = red_rectangle(photograph(SPHERE, [lon, lat, size, size]), wraps=True)
        assert wrapped_iou(found.boxes, truth, SPHERE.width) > 0.75


def test_an_object_that_no_view_holds_is_the_union_of_its_pieces():
    image = np.zeros((360, 720, 3), np.uint8)
    image[150:200, 500:] = image[150:200, :380] = 0, 0, 255
    found = detect(image, SPHERE, input_size=(200, 200))
    assert found.boxes.tolist() == [pytest.approx([500, 150, 1100, 200], abs=4)]


def test_neighbours_stay_apart_and_one_under_the_camera_is_found():
    camera = CAMERAS["ceiling fisheye"]
    boxes = [[lon, -25.0, 7, 18] for lon in range(-180, 180, 12)] + [[0, -90.0, 20, 20]]
    found = detect(photograph(camera, *boxes), camera)
    ious = spherical_iou(found.spherical, torch.tensor(boxes).double())
    assert len(found) == len(boxes)
    assert ious.amax(dim=0).min() > 0.6


def test_what_only_one_of_the_views_that_show_it_finds_is_unsure():
    calls = []

    def find_once(images):
        (answer,) = find_red(images)
        calls.append(len(answer[0]))
        return [answer if sum(calls) == calls[-1] else ([], [], [])]

    image = photograph(SPHERE, [30.0, 0, 30, 30])
    assert not (detect(image, SPHERE, find_once).scores > 0.6).any()
    assert sum(calls) > 1


def test_whoever_looms_over_a_strip_ranks_under_a_passer_by():
    image = np.zeros((150, 720, 3), np.uint8)
    image[:, 100:300] = image[:, 500:550] = 0, 0, 255
    found = detect(image, CAMERAS["strip"])
    assert found.boxes[:, 0].tolist() == pytest.approx([500, 100], abs=3)
    assert found.scores.tolist() == pytest.approx([0.9, 0.54], abs=0.02)


@each_camera
@pytest.mark.parametrize("detail", [0.3, 1, 2])
def test_views_cover_the_picture_fit_the_model_and_are_mostly_not_black(camera, detail):
    views = choose_views(camera, (400, 300), detail)
    rays, valid = camera.resized(camera.width // 8, camera.height // 8).pixel_rays()
    rays = camera.mount.rays_to_level(rays[valid])
    assert torch.stack([view.project_level(rays)[1] for view in views]).any(dim=0).all()
    assert all(view.width <= 400 and view.height <= 300 for view in views)
    lit = [pixel_map(camera, view.resized(12, 12))[1].float().mean() for view in views]
    assert np.average(lit, weights=[view.width * view.height for view in views]) > 2 / 3


@settings(max_examples=25)
@given(st.floats(-90, 90), st.floats(-180, 180), st.floats(10, 110), st.sampled_from([60, 900]))
def test_views_cover_any_lens_on_any_mount(pitch, roll, reach, side):
    focal, centre = (side / 2 / np.radians(reach),) * 2, (side / 2,) * 2
    mount = Mount(pitch=pitch, roll=roll)
    camera = KannalaBrandt(side, side, focal=focal, centre=centre, view=(0, reach), mount=mount)
    lonlat = torch.rand(2000, 2).double() * torch.tensor([360, 180]) - torch.tensor([180, 90])
    rays = lonlat_to_rays(lonlat)
    rays = rays[replace(camera, view=(0, 0.97 * reach)).project_level(rays)[1]]
    views = choose_views(camera, (1333, 800))
    assert torch.stack([view.project_level(rays)[1] for view in views]).any(dim=0).all()
    assert sum(view.width * view.height for view in views) < 9e6


def test_more_detail_finds_smaller_objects():
    def find_large(images):
        answers = find_red(images)
        kept = [boxes[boxes[:, 3] - boxes[:, 1] > 16] for boxes, _, _ in answers]
        return [(boxes, [0.9] * len(boxes), [0] * len(boxes)) for boxes in kept]

    camera = PanoramaPart(400, 200, (-25, 25), (-50, 50))
    image = photograph(camera, [10.0, 0, 2, 2])
    assert [len(detect(image, camera, find_large, detail=each)) for each in (0.5, 1.5)] == [0, 1]


@pytest.mark.parametrize(("size", "detail", "views"), [(1, 1, 1), (4, 0, 1), (4, 1, 25)])
def test_a_photo_is_shown_as_it_is_and_a_large_one_in_tiles_too(size, detail, views):
    lens = Unified(400, 300, focal=(400, 400), centre=(200, 150), xi=0, guessed=True)
    camera, shown = lens.resized(400 * size, 300 * size), []
    image = np.zeros((camera.height, camera.width, 3), np.uint8)
    image[100 * size : 220 * size, 20 * size : 170 * size, 2] = 255
    found = detect(image, camera, lambda x: shown.extend(x) or find_red(x), detail=detail)
    assert (found.boxes / size).tolist() == [pytest.approx([20, 100, 170, 220], abs=1)]
    assert found.spherical is None
    assert len(shown) == 1 if views == 1 else len(shown) >= views
    assert np.abs(shown[0][..., ::-1].astype(int) - cv2.resize(image, (400, 300))).mean() < 1


def test_a_speck_is_never_sure():
    image = np.zeros((360, 720, 3), np.uint8)
    image[170:177, 300:303] = image[170:190, 400:408] = 0, 0, 255
    found = detect(image, SPHERE)
    assert found.boxes[:, 0].tolist() == pytest.approx([400], abs=1)


def test_whoever_takes_a_selfie_is_found_although_every_view_cuts_them():
    image = photograph(SPHERE, [90.0, -35, 70, 100], [90.0, -80, 25, 50])
    found = detect(image, SPHERE)
    assert found.scores.tolist() == pytest.approx([0.9], abs=0.03)
    x1, y1, x2, y2 = found.boxes[0].tolist()
    assert (x1 + x2) / 2 == pytest.approx(540, abs=10)
    assert x2 - x1 < 300
    assert y1 == pytest.approx(150, abs=5)
    assert y2 > 320
