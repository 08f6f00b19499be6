"""Random changes to a panorama that keep it a panorama, and to its labels with it."""

import functools
import math
from dataclasses import replace

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from .. import geometry
from ..detections import Detections
from ..geometry import Camera, Equirectangular, rotation_matrix
from ..geometry.rotations import compose, rotate
from .resampling import sample

_COARSEST_STRIDE = 32


def or_global(random: Generator | None) -> Generator:
    """`random`, or else a generator that follows numpy's global seed, which detectron2 sets."""
    return random or np.random.default_rng(np.random.randint(2**32))


def random_rotation(max_tilt: float, random: Generator) -> Tensor:
    """A [3, 3] rotation, uniform over those that move the vertical by up to `max_tilt` degrees."""
    before, after = torch.from_numpy(random.uniform(-180, 180, 2))
    tilt = math.degrees(math.acos(random.uniform(math.cos(math.radians(max_tilt)), 1)))
    zero = torch.zeros_like(before)
    return compose(rotation_matrix(after, zero + tilt, zero), rotation_matrix(before, zero, zero))


@functools.lru_cache(maxsize=2)
def pixel_rays(camera: Camera) -> Tensor:
    """The [height, width, 3] unit rays of `camera` in its own frame, kept for the next call."""
    return camera.pixel_rays()[0]


def rotate_image(image: np.ndarray, rotation: Tensor) -> np.ndarray:
    """The whole-sphere panorama `image`, with each ray r moved by the [3, 3] `rotation @ r`."""
    camera = Equirectangular(image.shape[1], image.shape[0])
    pixels = camera.project(pixel_rays(camera) @ rotation.float())[0]
    return sample(image, pixels.numpy(), wraps=True)


def rotate_objects(objects: Detections, rotation: Tensor) -> Detections:
    """The `objects` of a level whole sphere, with each ray r moved by the [3, 3] `rotation @ r`."""
    whole, camera = objects.joined(), Equirectangular(objects.camera.width, objects.camera.height)
    if whole.spherical is None:
        outlines = geometry.rectangle_outlines(whole.boxes, camera)
    else:
        outlines = geometry.spherical_outlines(whole.spherical)
    return replace(
        whole,
        boxes=geometry.enclose_outlines(rotate(rotation.to(outlines), outlines), camera),
        spherical=geometry.rotate_spherical_boxes(whole.spherical_boxes(), rotation),
    )


def crop_to_random_band(
    image: np.ndarray, objects: Detections, multiple: int, random: Generator
) -> tuple[np.ndarray, Detections]:
    """Cut a panorama `image` down to rows that hold all its `objects`, with a little to spare.

    Args:
        objects: at least one.
        multiple: the number of rows is a multiple of this, or all of them.
    """
    assert objects.camera.grid is not None
    first = math.floor(objects.boxes[:, 1].min())
    last = min(math.ceil(objects.boxes[:, 3].max()), len(image))
    rows = min(len(image), math.ceil((last - first + multiple / 4) / multiple) * multiple)
    top = int(random.integers(max(0, last - rows), min(first, len(image) - rows) + 1))
    boxes = objects.boxes - objects.boxes.new_tensor([0, top, 0, top])
    camera = objects.camera.grid.band(top, top + rows)
    return image[top : top + rows], replace(objects, camera=camera, boxes=boxes)


def random_zoom(strength: float, random: Generator) -> np.ndarray:
    """[2] factors along x and y, within about the share `strength` of 1, and a little uneven."""
    return np.exp(strength * (random.uniform(-1, 1) + random.uniform(-0.3, 0.3, 2)))


def zoom_randomly(
    image: np.ndarray, objects: Detections, strength: float, random: Generator
) -> tuple[np.ndarray, Detections]:
    """Scale `image` and its `objects` by a `random_zoom` of that `strength`.

    Both sides become multiples of any backbone's stride.
    """
    zoom = random_zoom(strength, random)
    cells = (zoom * image.shape[1::-1] / _COARSEST_STRIDE).round().clip(min=1)
    width, height = (int(count) * _COARSEST_STRIDE for count in cells)
    zoomed = cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)
    return zoomed, objects.stretched_to(objects.camera.resized(width, height))


def turn_upside_down(image: np.ndarray, objects: Detections) -> tuple[np.ndarray, Detections]:
    """Flip a flat `image` and the pixel boxes of its `objects` from top to bottom."""
    x1, y1, x2, y2 = objects.boxes.unbind(1)
    boxes = torch.stack([x1, len(image) - y2, x2, len(image) - y1], dim=1)
    return cv2.flip(image, 0), replace(objects, boxes=boxes, spherical=None)


def jitter_colors(image: np.ndarray, strength: float, random: Generator) -> np.ndarray:
    """The uint8 `image` with its gain, gamma and colour balance changed by up to `strength`."""
    if not strength:
        return image
    gain, gamma = np.exp(random.uniform(-strength, strength, 2))
    balance = np.exp(random.uniform(-strength, strength, 3) / 3)
    levels = np.linspace(0, 1, 256)[:, None] ** gamma * gain * balance
    return cv2.LUT(image, (255 * levels).clip(0, 255).round().astype(np.uint8)[None])
