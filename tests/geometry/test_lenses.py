from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from omni_d2.errors import InputError
from omni_d2.geometry import (
    DoubleSphere,
    ExtendedUnified,
    KannalaBrandt,
    Mount,
    RadialPolynomial,
    Rational,
    Scaramuzza,
    Unified,
    load_camera,
)

COMMON = {"width": 640, "height": 480, "centre": (325.0, 236.0), "skew": (0.7, 0.0)}
LENSES = {
    "mirror": Unified(
        **COMMON, focal=(190, 192), xi=0.9, distortion=(-0.06, 0.01, 0.02, -0.004, 0)
    ),
    "folding": Unified(**COMMON, focal=(500, 505), xi=2.3, distortion=(-0.1, 0.2, 0.002, 0.001, 0)),
    "barrel": Unified(**COMMON, focal=(300, 300), xi=0, distortion=(-0.3, 0.02, 0.001, 0.002, 0)),
    "fisheye": KannalaBrandt(**COMMON, focal=(140, 141), distortion=(0.02, -0.01, 0.002, -4e-4)),
    "scaramuzza": Scaramuzza(**COMMON, focal=(1, 1.001), polynomial=(-120, 0, 2e-3, 4e-6, -6e-9)),
    "double sphere": DoubleSphere(**COMMON, focal=(158, 159), xi=-0.17, alpha=0.59),
    "spheres apart": DoubleSphere(**COMMON, focal=(560, 563), xi=1.4, alpha=0.3),
    "extended unified": ExtendedUnified(**COMMON, focal=(150, 151), alpha=0.63, beta=1.04),
    "open ellipsoid": ExtendedUnified(**COMMON, focal=(150, 151), alpha=0.4, beta=0.8),
    "rational": Rational(
        **COMMON,
        focal=(270, 271),
        distortion=(0.3, -0.02, -3e-4, 6e-4, 0.016, 0.57, -0.06, 0.034, 2e-3, -1e-4, -1e-3, 2e-4),
    ),
    "near a pole": Rational(
        **COMMON,
        focal=(400, 401),
        distortion=(-7.64, 19.1, 7e-4, 1e-3, -12.51, -7.64, 19.06, -12.45, 0, 0, 0, 0),
    ),
    "woodscape": RadialPolynomial(**COMMON, focal=(1, 1.01), polynomial=(170, -16, 24, -3.6)),
}
LENSES["scaramuzza"] = replace(LENSES["scaramuzza"], skew=(4e-4, -6e-4))
REAL = [
    "opencv_fisheye.xml",
    "opencv_mirror.yaml",
    "opencv_implausible.xml",
    "camodocal_mei.yaml",
    "vins_config_mei.yaml",
    "kalibr_camchain.yaml",
    "ocamcalib_results.txt",
]


@pytest.fixture(params=[*LENSES, *REAL])
def lens(request):
    if request.param in LENSES:
        return LENSES[request.param]
    camera = load_camera(request.getfixturevalue("real_data") / "calibration" / request.param)
    return camera if camera.width else camera.for_image(*(round(2 * c) for c in camera.centre))


def random_rays(count=4000):
    return F.normalize(torch.randn(count, 3, dtype=torch.float64), dim=1)


def reference_pixels(lens, rays):
    """OpenCV's, or else the model's formula, with pixel centres on integers."""
    if isinstance(lens, Unified | DoubleSphere | ExtendedUnified) and not hasattr(cv2, "omnidir"):
        pytest.skip("the reference is in OpenCV's contrib build")
    (fx, fy), (cx, cy), zero = lens.focal, np.subtract(lens.centre, 0.5), np.zeros(3)
    matrix = np.array([[fx, lens.skew[0], cx], [lens.skew[1], fy, cy], [0, 0, 1]])
    if isinstance(lens, Unified):
        distortion = np.array(lens.distortion[:4], float)
        return cv2.omnidir.projectPoints(rays[None], zero, zero, matrix, lens.xi, distortion)[0][0]
    if isinstance(lens, Rational):
        plane = cv2.projectPoints(rays, zero, zero, np.eye(3), np.array(lens.distortion))[0][:, 0]
        return plane @ matrix[:2, :2].T + (cx, cy)
    if isinstance(lens, DoubleSphere | ExtendedUnified):
        # Each moves the ray, and then is Mei's model with another focal length.
        if isinstance(lens, DoubleSphere):
            moved, scale = rays + np.array([0, 0, lens.xi]), 1 - lens.alpha
        else:
            stretch = lens.beta**0.5
            moved, scale = rays * (stretch, stretch, 1), (1 - lens.alpha) * stretch
        xi = lens.alpha / (1 - lens.alpha)
        plane = cv2.omnidir.projectPoints(moved[None], zero, zero, np.eye(3), xi, np.zeros(4))[0][0]
        return plane / scale @ matrix[:2, :2].T + (cx, cy)
    sine = np.hypot(*rays.T[:2])
    if isinstance(lens, RadialPolynomial):
        radii = np.polyval([*lens.polynomial[::-1], 0], np.arccos(rays[:, 2]))
    elif isinstance(lens, Scaramuzza):
        slopes = np.eye(len(lens.polynomial))[1] * (rays[:, 2] / sine)[:, None]
        roots = [np.roots((lens.polynomial + slope)[::-1]) for slope in slopes]
        radii = np.array([min(r.real[(abs(r.imag) < 1e-9) & (r.real > 0)]) for r in roots])
    else:
        angles = np.arccos(rays[:, 2])
        radii = sum(k * angles ** (2 * i + 1) for i, k in enumerate((1, *lens.distortion)))
    pixels = rays[:, :2] * (radii / sine)[:, None] @ matrix[:2, :2].T + (cx, cy)
    if isinstance(lens, KannalaBrandt):
        ahead, distortion = rays[:, 2] > 0.01, np.array(lens.distortion)
        pixels[ahead] = cv2.fisheye.projectPoints(
            rays[None, ahead], zero, zero, matrix, distortion, alpha=lens.skew[0] / fx
        )[0][0]
    return pixels


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_projection_matches_the_reference(lens, dtype):
    rays = random_rays()
    pixels, seen = lens.project(3 * rays.to(dtype))
    assert seen.sum() > 100
    expected = reference_pixels(lens, rays[seen].numpy()) + 0.5
    assert np.abs(pixels[seen].numpy() - expected).max() < 1e-3


def test_pixels_return_from_their_rays(lens):
    pixels = torch.rand(20_000, 2) * torch.tensor([lens.width, lens.height])
    rays, valid = lens.unproject(pixels)
    back, seen = lens.project(rays[valid])
    assert valid.float().mean() > 0.5
    assert seen.float().mean() > 0.999
    assert (back - pixels[valid]).abs().max() < 0.01
    torch.testing.assert_close(rays.norm(dim=1), torch.ones(len(rays)))


def test_every_seen_ray_returns_from_its_pixel(lens):
    """So nothing past a fold is seen, and all that is seen has a valid pixel."""
    rays = random_rays()
    pixels, seen = lens.project(rays)
    back, valid = lens.unproject(pixels[seen])
    assert valid.all()
    assert (back - rays[seen]).abs().max() < 1e-4


@given(st.floats(1.05, 25))
def test_the_sphere_model_sees_up_to_its_fold(xi):
    lens = Unified(0, 0, focal=(300 * xi, 300 * xi), centre=(0, 0), xi=xi)
    cosines = torch.tensor([1, 0, 1e-3 - 1 / xi, -1e-3 - 1 / xi], dtype=torch.float64)
    rays = torch.stack([(1 - cosines**2).sqrt(), 0 * cosines, cosines], dim=1)
    assert lens.project(rays)[1].tolist() == [True, True, True, False]


def assert_seen_while_the_radius_grows(lens, degrees=180):
    angles = torch.linspace(0, degrees, 20 * degrees, dtype=torch.float64)[:-1].deg2rad()
    pixels, seen = lens.project(torch.stack([angles.sin(), 0 * angles, angles.cos()], dim=1))
    growing = int((pixels[:, 0].diff() > 0).cumprod(0).sum()) + 1
    assert seen[: growing - 20].all()  # to within a degree
    assert not seen[growing + 1 :].any()


AT_ORIGIN = {"width": 0, "height": 0, "focal": (300, 300), "centre": (0, 0)}


@given(st.floats(-0.9, 3), st.floats(0, 1), st.floats(0.3, 3))
def test_the_closed_models_see_up_to_their_folds(xi, alpha, beta):
    assert_seen_while_the_radius_grows(DoubleSphere(**AT_ORIGIN, xi=xi, alpha=alpha))
    assert_seen_while_the_radius_grows(ExtendedUnified(**AT_ORIGIN, alpha=alpha, beta=beta))


@pytest.mark.parametrize(("k1", "k4"), [(0, 0.5), (-0.3, 0.1), (0.1, -0.4), (0.5, 0.8)])
def test_the_rational_model_sees_up_to_its_fold_or_pole(k1, k4):
    lens = Rational(**AT_ORIGIN, distortion=(k1, 0, 0, 0, 0, k4, *[0] * 6))
    assert_seen_while_the_radius_grows(lens, degrees=90)


def test_the_radial_polynomial_sees_up_to_its_fold():
    assert_seen_while_the_radius_grows(RadialPolynomial(**AT_ORIGIN, polynomial=(1, 0, 0, -0.03)))


def test_the_origin_and_the_ray_straight_behind_are_unseen(lens):
    pixels, seen = lens.project(torch.tensor([[0.0, 0, 0], [0, 0, -1], [0, 0, 1]]))
    assert seen.tolist() == [False, False, True]
    assert pixels.isfinite().all()


def test_resizing_and_flipping_move_pixels_with_the_image(lens):
    lens, points = replace(lens, mount=Mount(2, -70, 20, 35)), random_rays()
    pixels, seen = lens.project_level(points)
    halved = lens.resized(lens.width // 2, lens.height * 2).project_level(points)[0]
    scale = torch.tensor([lens.width // 2 / lens.width, 2], dtype=torch.float64)
    torch.testing.assert_close(halved[seen], pixels[seen] * scale)
    flipped, also_seen = lens.flipped().project_level(points * torch.tensor([-1, 1, 1]))
    assert also_seen.equal(seen)
    torch.testing.assert_close(lens.width - flipped[seen, 0], pixels[seen, 0])
    torch.testing.assert_close(flipped[seen, 1], pixels[seen, 1])


def test_an_image_of_another_shape_is_refused_by_name():
    lens = LENSES["mirror"]
    assert lens.for_image(320, 240).focal == (95, 96)
    with pytest.raises(InputError, match=r"a\.jpg is 480x640.*640x480"):
        lens.for_image(480, 640, "a.jpg")


@pytest.mark.parametrize("size", [(1920, 1080), (1680, 945), (1536, 864), (1600, 1000)])
def test_a_lens_of_unknown_size_asks_for_it(size, caplog):
    lens = KannalaBrandt(0, 0, focal=(800, 800), centre=(806, 445))
    with pytest.raises(InputError, match=r"a\.jpg is.*`size"):
        lens.for_image(*size, "a.jpg")
    for _ in range(2):
        assert lens.for_image(1600, 900) == replace(lens, width=1600, height=900)
    assert caplog.text.count("1600x900") == 1


@pytest.mark.parametrize(("mirrored", "side"), [(False, 1), (True, -1)])
def test_looking_down_puts_azimuth_0_at_the_top(mirrored, side):
    lens = replace(LENSES["fisheye"], mount=Mount(2, pitch=-90, mirrored=mirrored))
    pixels = lens.project_level(torch.tensor([[0.0, 2, 1], [1, 2, 0]]))[0]
    ahead, right = ((pixels - torch.tensor(lens.centre)) / 65).round().tolist()
    assert (ahead, right) == ([0, -1], [side, 0])
