"""Positions from boxes, against figures that are projected point by point."""

import math
from dataclasses import replace

import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st

from omni_d2.detections import Detections
from omni_d2.geometry import Equirectangular, Mount, fit_spherical_boxes
from omni_d2.geometry.calibration.camera_file import parse_camera
from omni_d2.geometry.rectangle_fitting import enclose_seen

NAMES = ["Person", "car", "cell phone"]
PANORAMA = Equirectangular(2048, 1024, mount=Mount(3.0))
FISHEYE = parse_camera({"model": "fisheye", "size": [1024, 1024], "radius": 512, "fov": 185})
PHOTO = parse_camera({"model": "pinhole", "size": [1280, 960], "fov": 70})
CEILING = replace(FISHEYE, mount=Mount(3.0, pitch=-78, roll=30))
CAMERAS = {
    "panorama": PANORAMA,
    "tilted panorama": replace(PANORAMA, mount=Mount(3.0, pitch=15, roll=-10)),
    "ceiling": CEILING,
    "photo": replace(PHOTO, mount=Mount(3.0, pitch=-20, roll=4)),
    "robot": replace(PANORAMA, mount=Mount(0.8)),
}


def seen(camera, distance, azimuth, heights=(0, 1.75), radius=0.25, depth=0.0, name=0):
    """The pixel box of an upright ellipsoid. It is flat, or else `depth` metres thick each way."""
    turn, angles = math.radians(azimuth), torch.linspace(0, 2 * math.pi, 241, dtype=torch.float64)
    up, around = torch.cartesian_prod(angles / 2, angles[::10]).T
    across, away = radius * up.sin() * around.cos(), distance + depth * up.sin() * around.sin()
    height = heights[0] + (heights[1] - heights[0]) * (1 + up.cos()) / 2
    x = away * math.sin(turn) + across * math.cos(turn)
    z = away * math.cos(turn) - across * math.sin(turn)
    points = torch.stack([x, camera.mount.height - height, z], dim=1)[None]
    boxes = enclose_seen(*camera.project_level(points), camera)
    found = Detections(camera, boxes, torch.tensor([name]), torch.ones(1))
    return found, fit_spherical_boxes(torch.nn.functional.normalize(points, dim=2))


def place(*arguments, spherical=False, **options):
    found, upright = seen(*arguments, **options)
    found = replace(found, spherical=upright if spherical else None).placed(NAMES)
    return found.positions()[0].tolist(), bool(found.from_head)


def at(distance, azimuth, within):
    turn = math.radians(azimuth)
    return pytest.approx([distance * math.sin(turn), distance * math.cos(turn)], abs=within)


@pytest.mark.parametrize("name", CAMERAS)
@given(st.floats(3.5, 9), st.floats(-180, 180), st.floats(1.55, 1.95))
def test_a_whole_person_of_any_usual_height_is_placed_by_the_feet(name, distance, azimuth, stature):
    camera, azimuth = CAMERAS[name], azimuth / 8 if name == "photo" else azimuth
    found, _ = seen(camera, distance, azimuth)
    assume(not found.extents().feet_cut if name == "photo" else True)
    position = place(camera, distance, azimuth, (0, stature), spherical=name == "ceiling")
    assert position == (at(distance, azimuth, 0.02 * distance), False)


@pytest.mark.parametrize("azimuth", [0, 50, 130, -95])
def test_a_fisheyes_rectangle_is_enough(azimuth):
    assert place(CEILING, 3, azimuth) == (at(3, azimuth, 0.35), False)


@pytest.mark.parametrize("name", CAMERAS)
def test_a_person_behind_a_desk_is_placed_by_the_head(name):
    hidden = 0.7 if name == "robot" else 0.8
    position = place(CAMERAS[name], 5, 15, (hidden, 1.75), spherical=name == "ceiling")
    assert position == (at(5, 15, 0.15), True)


def test_a_child_is_not_taken_for_half_an_adult():
    assert place(PANORAMA, 5, 180, (0, 1.15), radius=0.17) == (at(5, 180, 0.05), False)


def test_feet_past_the_pictures_edge_are_not_used():
    strip = Equirectangular(2048, 512, (-45, 45), mount=Mount(3.0))
    assert place(strip, 2.8, 40) == (at(2.8, 40, 0.05), True)
    assert place(CAMERAS["photo"], 2.6, 0) == (at(2.6, 0, 0.05), True)
    assert math.isnan(place(strip, 2.8, 40, name=1)[0][0])


def test_a_head_says_nothing_if_it_is_cut_or_level_with_the_camera():
    looking_down = Equirectangular(2048, 512, (-60, -22), mount=Mount(3.0))
    assert place(looking_down, 5, 0) == (at(5, 0, 0.05), False)
    at_eye_level = Equirectangular(2048, 256, (-22, 22), mount=Mount(1.6))
    assert math.isnan(place(at_eye_level, 2, 0)[0][0])


@pytest.mark.parametrize("distance", [0.0, 0.15, 0.3])
def test_a_person_under_the_camera_is_placed_from_above(distance):
    position = place(CEILING, distance, 70, depth=0.2, spherical=True)
    assert position == (at(distance, 70, 0.12), True)


def test_other_classes_stand_on_their_lower_edge_or_nowhere():
    assert place(PANORAMA, 6, -120, (0, 0.6), radius=1, name=1) == (at(6, -120, 0.05), False)
    assert math.isnan(place(PANORAMA, 6, 0, (3.2, 4), name=1)[0][0])
    assert math.isnan(place(PANORAMA, 6, 0, (1, 1.1), name=2)[0][0])


def test_without_a_known_height_nothing_is_placed():
    found, _ = seen(PANORAMA, 4, 0)
    for camera in (replace(PANORAMA, mount=Mount()), replace(PANORAMA, guessed=True)):
        assert replace(found, camera=camera).placed(NAMES).floor is None
    assert Detections.empty(CEILING).placed(NAMES).positions().shape == (0, 2)


def test_positions_follow_a_flip_and_do_not_outlive_a_turn():
    found = seen(PANORAMA, 4, 30)[0].placed(NAMES)
    assert found.flipped().positions()[0].tolist() == at(4, -30, 0.05)
    assert found.rolled(100).positions().isnan().all()
