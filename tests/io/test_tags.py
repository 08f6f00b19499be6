import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from omni_d2.errors import InputError
from omni_d2.geometry import (
    Cylinder,
    Equirectangular,
    KannalaBrandt,
    Mount,
    Rational,
    Unified,
    image_camera,
    image_cameras,
    load_camera,
    rays_to_lonlat,
    save_camera,
)
from omni_d2.io.images import image_header, turn_image
from omni_d2.io.panorama_tags import GPANO, xmp_tags
from tests.media import crop_tags, save_jpeg

SHAPE = {"focal": (30, 32), "centre": (22.5, 13), "skew": (0.4, -0.2)}
LENSES = [
    KannalaBrandt(40, 30, **SHAPE, mount=Mount(2, -70, 10, 30)),
    Unified(
        40, 30, **SHAPE, xi=0.9, distortion=(-0.1, 0, 0.01, -0.02, 0), mount=Mount(mirrored=True)
    ),
    Rational(40, 30, **SHAPE, distortion=(0, 0, 0.01, -0.02, 0, 0, 0, 0, 0.01, 0, -0.02, 0.003)),
]


@pytest.fixture
def camera_of(tmp_path):
    image_cameras._reported_notes.clear()

    def camera_of(size=(200, 100), stated=None, **tags):
        path = save_jpeg(tmp_path / "a.jpg", np.zeros((*size[::-1], 3), np.uint8), **tags)
        header = image_header(path)
        return image_camera(stated, header.size, header.coverage, "a.jpg")

    return camera_of


def lonlat_at(camera, x, y):
    return rays_to_lonlat(camera.unproject_level(torch.tensor([x, y]).double())[0]).tolist()


def test_a_pose_raises_the_middle_and_lowers_the_right(camera_of, caplog):
    pitched = camera_of(PosePitchDegrees=30, PoseHeadingDegrees=77)
    assert lonlat_at(pitched, 100, 50) == pytest.approx([0, 30])
    assert "GPano:PoseHeadingDegrees is not used" in caplog.text
    assert lonlat_at(camera_of(PoseRollDegrees="20,0"), 150, 50) == pytest.approx([90, -20])


def test_a_stated_mount_replaces_the_pose_but_a_height_does_not(camera_of, caplog):
    tilted = Equirectangular(2, 1, mount=Mount(pitch=30))
    assert camera_of(stated=tilted, PosePitchDegrees=30).mount == Mount(pitch=30)
    assert "tagged pose is not used" in caplog.text
    raised = replace(tilted, mount=Mount(height=2))
    assert camera_of(stated=raised, PosePitchDegrees=30).mount == Mount(2, pitch=30)


@pytest.mark.parametrize(
    ("tags", "longitude", "latitude", "note"),
    [
        (crop_tags((800, None), (400, 200), (100, 50)), (-135, 45), (-22.5, 67.5), ""),
        (crop_tags((None, 400), (400, None), (100, 50)), (-135, 45), (-22.5, 67.5), ""),
        (crop_tags((800, 400), (400, 200)), (-90, 90), (-45, 45), "CroppedAreaLeftPixels"),
        (crop_tags((800, 400), (), (400, 100)), (0, 90), (0, 45), "CroppedAreaImageWidthPixels"),
        (crop_tags((800, 400)), (-180, 180), (-90, 90), ""),
        (crop_tags((), (400, 200)), (-180, 180), (-90, 90), "FullPanoWidthPixels is missing"),
        ({"PosePitchDegrees": "nan"}, (-180, 180), (-90, 90), "PosePitchDegrees is no number"),
    ],
)
def test_partial_tags_are_completed_and_guesses_named(
    tags, longitude, latitude, note, camera_of, caplog
):
    found = camera_of(**tags)
    west, span = found.west_and_span
    assert ((west, west + span), found.latitude) == (longitude, latitude)
    assert note in caplog.text
    assert bool(note) == bool(caplog.text)


@pytest.mark.parametrize(
    ("top", "above"), [(-300, 300), (700, 300), (0, 300), (-100, 100), (900, 100)]
)
def test_a_cylinder_has_square_pixels_at_its_horizon(top, above, camera_of):
    tags = crop_tags((4000, 2000), (2000, 600), (1000, top))
    cylinder = camera_of((500, 150), ProjectionType="Cylindrical", **tags)
    for row in (0, 40, 150):
        latitude = math.degrees(math.atan((above - 4 * row) * 2 * math.pi / 4000))
        assert lonlat_at(cylinder, 125, row) == pytest.approx([-45, latitude])


def test_a_cylinder_projects_back_and_is_cut_and_saved_exactly(tmp_path):
    cylinder = Cylinder(90, 40, (-20.0, 60.0), (-180.0, 180.0), mount=Mount(2.0, 10.0))
    pixels = cylinder.pixel_centres().double()
    rays = cylinder.unproject(pixels)[0]
    torch.testing.assert_close(cylinder.project(rays)[0], pixels)
    window = cylinder.window(10, 5, 30, 20)
    torch.testing.assert_close(window.pixel_rays()[0], rays[5:25, 10:40].float())
    save_camera(cylinder, tmp_path / "camera.yaml")
    assert (load_camera(tmp_path / "camera.yaml"), cylinder.wraps, window.wraps) == (
        cylinder,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"ProjectionType": "cubemap"}, "ProjectionType is 'cubemap'"),
        ({"ProjectionType": "cylindrical"}, "no GPano:FullPanoWidthPixels"),
        (crop_tags((), (200, 100), (0, 300)), "no GPano:FullPanoWidthPixels"),
    ],
)
def test_what_cannot_be_placed_is_refused_unless_its_camera_is_stated(tags, cause, camera_of):
    with pytest.raises(InputError, match=cause):
        camera_of(**tags)
    assert camera_of((40, 30), LENSES[0], **tags) == LENSES[0]


def test_tags_are_found_under_any_prefix():
    xmp = "xmlns:ns1='http://ns.google.com/photos/1.0/panorama/'><ns1:A>\n 1 </ns1:A> ns2:B='2'"
    assert xmp_tags(xmp.encode(), GPANO) == {"A": "1"}


@pytest.mark.parametrize("lens", LENSES)
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_lens_turns_with_its_image(lens, orientation, camera_of):
    turned = camera_of((40, 30), lens, orientation=orientation)
    stored = lens.unproject_level(lens.pixel_centres())[0].numpy()
    rays = turned.unproject_level(turned.pixel_centres())[0]
    np.testing.assert_allclose(rays, turn_image(stored, orientation), atol=1e-5)


def test_a_calibration_that_fits_only_the_turned_image_is_of_that(camera_of):
    assert camera_of((30, 40), LENSES[0], orientation=6) == LENSES[0]
