"""The fit, on people whose feet and heads are projected as two points."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from omni_d2.calibrate.fitting import fit_camera
from omni_d2.calibrate.lenses import field_of_view, with_field_of_view
from omni_d2.calibrate.sightings import Sightings
from omni_d2.errors import InputError
from omni_d2.geometry import Equirectangular, Mount
from omni_d2.geometry.calibration.camera_file import parse_camera
from omni_d2.synth import GENERIC_MIRROR
from tests.figures import tilt_between

FISHEYE = parse_camera({"model": "fisheye", "size": [1024, 1024], "radius": 512, "fov": 190})
PHOTO = parse_camera({"model": "pinhole", "size": [768, 576], "fov": 45})
CEILING = replace(FISHEYE, mount=Mount(3.0, -75, 40))
STREET = replace(PHOTO, mount=Mount(6.0, -18, 3))


def people(camera, count, distances, azimuths=180, short=0.15, shape=0.35, seed=0):
    """Adults, and a share of `short` ones, with noise on both edges."""
    random = np.random.default_rng(seed)
    distance = random.uniform(*distances, count)
    azimuth = np.radians(random.uniform(-azimuths, azimuths, count))
    stature = random.normal(1.75, 0.08, count)
    stature *= np.where(random.random(count) < short, random.uniform(0.5, 0.85, count), 1)
    away, up = np.c_[distance - 0.12, distance], np.c_[0 * stature, stature]
    points = [
        away * np.sin(azimuth)[:, None],
        camera.mount.height - up,
        away * np.cos(azimuth)[:, None],
    ]
    ends = camera.project_level(torch.from_numpy(np.stack(points, axis=2)))
    ends = ends[0][ends[1].all(dim=1)].numpy()
    ends += np.diff(ends, axis=1) * random.normal(0, 0.02, (len(ends), 2, 1))
    ends = ends[camera.unproject(torch.from_numpy(ends))[1].all(dim=1)]
    return Sightings(ends, np.full(len(ends), shape), np.arange(len(ends)) // 4)


def unmounted(camera):
    return replace(camera, mount=Mount(pitch=-90 * (camera.mount.pitch < -45)))


@settings(max_examples=8)
@given(st.floats(0, 25), st.floats(-180, 180), st.floats(2.6, 5), st.booleans())
def test_a_ceiling_fisheye_is_found_and_keeps_its_azimuths(tilt, roll, height, mirrored):
    true = Mount(height, tilt - 90, roll, -roll, mirrored)
    sightings = people(replace(FISHEYE, mount=true), 400, (1, 3 * height))
    fit = fit_camera(sightings, replace(FISHEYE, mount=Mount(pitch=-90, mirrored=mirrored)))
    assert not fit.doubt
    assert fit.camera.mount.height == pytest.approx(height, rel=0.03)
    torch.testing.assert_close(fit.camera.mount.to_level, true.to_level, atol=0.015, rtol=0)


@pytest.mark.parametrize(
    ("camera", "distances", "azimuths"),
    [
        (CEILING, (1, 7), 180),
        (STREET, (11, 35), 22),
        (Equirectangular(2048, 1024, mount=Mount(0.7, 4, -3)), (1.5, 10), 180),
    ],
)
def test_the_intervals_hold_the_truth_and_are_not_much_too_wide(camera, distances, azimuths):
    ratios = []
    for seed in range(8):
        fit = fit_camera(people(camera, 60, distances, azimuths, seed=seed), unmounted(camera))
        tilt = tilt_between(fit.camera.mount, camera.mount)
        height = abs(math.log(fit.camera.mount.height / camera.mount.height))
        ratios.append([tilt / fit.tilt_error, height / fit.height_error])
    assert (np.sort(ratios, axis=0)[-2] < 1).all()
    assert (np.max(ratios, axis=0) > 0.3).all()


def test_frames_that_repeat_the_same_people_add_no_certainty():
    once = people(CEILING, 30, (1, 7))
    often = once[np.tile(np.arange(len(once)), 10)]
    first, second = (fit_camera(each, unmounted(CEILING)) for each in (once, often))
    assert second.tilt_error == pytest.approx(first.tilt_error, rel=0.05)


@pytest.mark.parametrize(
    ("camera", "sightings"),
    [
        (CEILING, people(CEILING, 6, (1, 7))),
        (CEILING, people(CEILING, 100, (2, 7), shape=0.8)),
        (CEILING, people(CEILING, 200, (3, 4), azimuths=20)),
        (STREET, people(STREET, 200, (20, 22), azimuths=10)),
        (STREET, people(STREET, 200, (11, 35), 22, short=0.6)),
    ],
    ids=["few", "seated", "in one corner", "on one path", "of all sizes"],
)
def test_poor_evidence_is_doubted(camera, sightings):
    fit = fit_camera(sightings, unmounted(camera))
    assert fit is None or fit.doubt


def test_people_give_a_fisheyes_field_of_view_but_not_a_narrow_photos():
    guess = with_field_of_view(unmounted(CEILING), 175)
    fit = fit_camera(people(CEILING, 400, (1, 9)), guess, fits_lens=True)
    assert fit.is_lens_sure
    assert field_of_view(fit.camera) == pytest.approx(190, abs=3)
    guess = with_field_of_view(PHOTO, 60)
    assert not fit_camera(people(STREET, 400, (11, 35), 22), guess, fits_lens=True).is_lens_sure


def test_people_give_a_strips_horizon():
    strip = Equirectangular(1500, 266, (-26, 38), mount=Mount(1.1))
    centred = Equirectangular(1500, 266, (-32, 32))
    fit = fit_camera(people(strip, 150, (2.5, 12)), centred, fits_lens=True)
    assert fit.camera.latitude == pytest.approx(strip.latitude, abs=0.4)
    assert fit.camera.mount.height == pytest.approx(1.1, rel=0.04)


def test_the_field_of_view_is_the_one_of_a_camera_file():
    wide = parse_camera({"model": "pinhole", "size": [768, 576], "fov": 100})
    assert with_field_of_view(PHOTO, 100).focal == pytest.approx(wide.focal)
    narrow = parse_camera({"model": "fisheye", "size": [1024, 1024], "radius": 512, "fov": 150})
    lens = with_field_of_view(replace(FISHEYE, guessed=True), 150)
    assert (*lens.focal, *lens.view, lens.guessed) == pytest.approx((*narrow.focal, 0, 75, False))
    assert field_of_view(with_field_of_view(GENERIC_MIRROR, 220)) == pytest.approx(220)
    for camera in (PHOTO, Equirectangular(200, 100)):
        with pytest.raises(InputError, match="--fov"):
            with_field_of_view(camera, 190)
