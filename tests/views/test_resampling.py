"""Resampling gives the right pixels, in OpenCV 4 and 5 alike."""

import numpy as np
import pytest
import torch

from omni_d2.geometry import Equirectangular, Unified
from omni_d2.views.augmentation import rotate_image
from omni_d2.views.reprojection import Reprojection
from omni_d2.views.resampling import PixelMap, Pyramid, sample

WIDTH, HEIGHT = 64, 32
# OpenCV may round positions to a 32nd of a pixel, and neighbours differ by up to 255.
ROUNDING = 255 / 32 + 1


@pytest.fixture
def noise():
    return np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)


def bilinear(image, x, y, wraps):
    """One pixel, from its four neighbours."""
    colour = np.zeros(3)
    x, y = x - 0.5, np.clip(y - 0.5, 0, HEIGHT - 1) if wraps else y - 0.5
    for row in int(np.floor(y)) + np.arange(2):
        for column in int(np.floor(x)) + np.arange(2):
            if 0 <= row < HEIGHT and (wraps or 0 <= column < WIDTH):
                colour += (1 - abs(x - column)) * (1 - abs(y - row)) * image[row, column % WIDTH]
    return colour


def slowly_sampled(image, pixels, wraps):
    return np.array([[bilinear(image, x, y, wraps) for x, y in row] for row in pixels])


def test_an_identity_rotation_keeps_the_pixels(noise):
    np.testing.assert_array_equal(rotate_image(noise, torch.eye(3)), noise)


CAMERAS = [
    Equirectangular(WIDTH, HEIGHT),
    Unified(WIDTH, HEIGHT, focal=(60.0, 60.0), centre=(32.0, 16.0), xi=0.5),
]


@pytest.mark.parametrize("camera", CAMERAS, ids=["panorama", "lens"])
def test_an_identity_reprojection_keeps_the_pixels(camera, noise):
    np.testing.assert_array_equal(Reprojection(camera, camera).image(noise), noise)


@pytest.mark.parametrize("camera", CAMERAS, ids=["panorama", "lens"])
def test_sampling_is_bilinear_within_and_past_the_edges(camera, noise):
    pixels = np.random.uniform(-3, (WIDTH + 3, HEIGHT + 3), (20, 30, 2)).astype(np.float32)
    expected = slowly_sampled(noise, pixels, camera.wraps)
    pixel_map = PixelMap(pixels, np.ones((20, 30), bool), camera)
    np.testing.assert_allclose(sample(noise, pixels, camera.wraps), expected, atol=ROUNDING)
    np.testing.assert_allclose(pixel_map(noise), expected, atol=ROUNDING)


def test_a_cut_is_bilinear_within_and_past_the_edges(noise):
    x, y = 50.3 + 0.8 * (np.arange(25) + 0.5), -2.6 + 0.7 * (np.arange(20) + 0.5)
    expected = slowly_sampled(noise, np.stack(np.meshgrid(x, y), axis=-1), wraps=False)
    cut = Pyramid(noise, wraps=False).cut((50.3, -2.6, 70.3, 11.4), rows=20, columns=25)
    np.testing.assert_allclose(cut, expected, atol=ROUNDING)
