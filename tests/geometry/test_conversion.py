import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from omni_d2.geometry import (
    Equirectangular,
    fit_spherical_boxes,
    spherical_iou,
    spherical_outlines,
    spherical_to_wrapped,
    wrapped_to_spherical,
)
from omni_d2.geometry.spherical_boxes import box_frames

CAMERA = Equirectangular(360, 180)  # one pixel a degree
longitudes, fovs = st.floats(-180, 180), st.floats(1, 60)


def tensor(*row):
    return torch.tensor([row], dtype=torch.float64)


def test_conventions():
    rays = torch.tensor([[0.0, 0, 1], [1, 0, 0], [0, -1, 1]])
    expected = torch.tensor([[180.0, 90], [270, 90], [180, 45]])
    torch.testing.assert_close(CAMERA.project(rays)[0], expected)


def test_a_band_sees_what_its_rows_saw():
    band, pixel = CAMERA.band(30, 100), torch.tensor([200.0, 50])
    assert band.latitude == pytest.approx((-10, 60))
    ray = CAMERA.unproject(pixel)[0]
    torch.testing.assert_close(band.project(ray)[0], pixel - torch.tensor([0, 30]))
    assert not band.project(torch.tensor([0.0, 1, 1]))[1]


@given(longitudes, st.floats(-55, 55), fovs, fovs)
def test_upright_boxes_survive_a_round_trip(lon, lat, fov_x, fov_y):
    box = tensor(lon, lat, fov_x, max(fov_y, fov_x / 5), 0)
    back = wrapped_to_spherical(spherical_to_wrapped(box, CAMERA), CAMERA)
    assert spherical_iou(box, back).item() > 0.999


def test_a_box_on_the_seam_is_one_wrapped_box():
    wrapped = spherical_to_wrapped(tensor(-175, 0, 20, 10), CAMERA)
    torch.testing.assert_close(wrapped, tensor(355, 85, 375, 95))


@pytest.mark.parametrize("side", [1, -1])
def test_a_box_over_a_pole_spans_the_width(side):
    wrapped = spherical_to_wrapped(tensor(40, 85 * side, 30, 30, 20), CAMERA)
    x1, y1, x2, y2 = wrapped[0].tolist()
    assert (x1, x2, y1 if side > 0 else 180 - y2) == (0, 360, 0)
    _, lat, fov_x, fov_y, _ = wrapped_to_spherical(wrapped, CAMERA)[0].tolist()
    assert (lat, fov_x, fov_y) == pytest.approx((90 * side, 2 * (y2 - y1), 2 * (y2 - y1)), abs=0.2)


@given(longitudes, st.floats(-90, 90), fovs, fovs, longitudes)
def test_fitting_recovers_a_box_from_its_outline(lon, lat, fov_x, fov_y, roll):
    box = tensor(lon, lat, fov_x, fov_y, roll)
    fitted = fit_spherical_boxes(spherical_outlines(box), up=-box_frames(box)[..., 1])
    assert spherical_iou(box, fitted).item() > 0.999
