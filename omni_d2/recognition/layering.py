"""Which way is up, by pixels alone: a scene comes in layers of ground, horizon and sky."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..geometry import Camera

_SIDE = 48  # samples each way across a picture
_LAYER = 15  # degrees of latitude


def layering(pictures: Sequence[np.ndarray], cameras: Sequence[Camera]) -> tuple[float, float]:
    """How well the mounts of `cameras` sort a scene into level layers.

    Args:
        pictures: uint8 BGR images, at any scale.
        cameras: the one of those images, or the lenses that share each of them.

    Returns:
        The share of the variance of colour and texture that latitude explains, from 0 to 1. And the
        correlation of brightness with latitude, which the sky and lamps tend to make positive.
    """
    features = np.mean([_features(each) for each in pictures], axis=0)
    latitudes, values = [], []
    for camera in cameras:
        small = camera.resized(_SIDE, _SIDE)
        centres = small.pixel_centres()
        rays, valid = small.unproject_level(centres)
        inside = cv2.erode(valid.numpy().view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
        latitudes.append(np.degrees(np.arcsin(-rays.numpy()[inside, 1].clip(-1, 1))))
        values.append(features[inside])
    latitude, value = np.concatenate(latitudes), np.concatenate(values)
    value = (value - value.mean(axis=0)) / (value.std(axis=0) + 1)
    layers = ((latitude + 90) // _LAYER).astype(int)
    means = np.array([value[layers == each].mean(axis=0) for each in np.unique(layers)])
    explained = np.unique(layers, return_counts=True)[1] @ np.square(means).sum(axis=1)
    brightness = (value[:, 0] * latitude).mean() / (latitude.std() + 1)
    return float(explained / (np.square(value).sum() + 1)), float(brightness)


def _features(picture: np.ndarray) -> np.ndarray:
    """[_SIDE, _SIDE, 4]: lightness, two of colour, and texture."""
    lab = cv2.cvtColor(picture, cv2.COLOR_BGR2Lab).astype(np.float32)
    texture = 10 * np.sqrt(np.abs(cv2.Laplacian(lab[..., 0], -1)))
    return cv2.resize(np.dstack([lab, texture]), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
