"""Changes to a panorama that keep it a panorama. `Objects` has the matching changes to labels."""

import functools
import math

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ..geometry import Camera, Equirectangular, rotation_matrix
from ..geometry.rotations import compose
from .resampling import sample


def or_global(random: Generator | None) -> Generator:
    """Without a generator, one that follows numpy's global seed, as detectron2's loaders set it."""
    return random or np.random.default_rng(np.random.randint(2**32))


def random_rotation(max_tilt: float, random: Generator) -> Tensor:
    """Uniform over the rotations that move the vertical by at most `max_tilt` degrees."""
    before, after = torch.from_numpy(random.uniform(-180, 180, 2))
    tilt = math.degrees(math.acos(random.uniform(math.cos(math.radians(max_tilt)), 1)))
    zero = torch.zeros_like(before)
    return compose(rotation_matrix(after, zero + tilt, zero), rotation_matrix(before, zero, zero))


@functools.lru_cache(maxsize=2)
def pixel_rays(camera: Camera) -> Tensor:
    return camera.pixel_rays()[0]


def rotate_image(image: np.ndarray, rotation: Tensor) -> np.ndarray:
    """A full-sphere panorama with each ray r moved to `rotation @ r`."""
    camera = Equirectangular(image.shape[1], image.shape[0])
    pixels = camera.project(pixel_rays(camera) @ rotation.float())[0]
    return sample(image, pixels.numpy(), wraps=True)


def random_band(
    first: float, last: float, height: int, multiple: int, random: Generator
) -> tuple[int, int]:
    """Top and bottom of a band that holds the rows `first` to `last`, with a little to spare."""
    first, last = math.floor(first), min(math.ceil(last), height)
    rows = min(height, math.ceil((last - first + multiple / 4) / multiple) * multiple)
    top = int(random.integers(max(0, last - rows), min(first, height - rows) + 1))
    return top, top + rows


def jitter_colors(image: np.ndarray, strength: float, random: Generator) -> np.ndarray:
    """A random gain, gamma and colour balance, as another camera or exposure would give."""
    gain, gamma = np.exp(random.uniform(-strength, strength, 2))
    balance = np.exp(random.uniform(-strength, strength, 3) / 3)
    levels = np.linspace(0, 1, 256)[:, None] ** gamma * gain * balance
    return cv2.LUT(image, (255 * levels).clip(0, 255).round().astype(np.uint8)[None])
