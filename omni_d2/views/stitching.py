"""Blends the images of a rig into one, as in section 3.4 of the G-SCNN paper."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
import torch

from ..errors import InputError
from ..geometry import Camera
from ..geometry.calibration.rig import RigCamera
from .reprojection import pixel_map
from .resampling import Pyramid, sample, spacing

_WEIGHT_SIDE = 512
_SHARPNESS = 3  # the power of the distance from its rim by which a lens is weighted


class Stitcher:
    """Blends set after set of a rig's images, with maps that it makes once.

    Args:
        rig: the cameras, each with its position in metres.
        target: the camera of the result, which stands at the rig's centre.
        radius: in metres from that centre. Things at this distance line up exactly.
    """

    def __init__(self, rig: Sequence[RigCamera], target: Camera, radius: float) -> None:
        check_radius(rig, radius)
        self.rig, self.target = rig, target
        total, self._parts = np.full((target.height, target.width), 1e-30, np.float32), []
        for each in rig:
            pixels, seen = pixel_map(each.camera, target, radius, torch.tensor(each.position))
            weights = _weights(each.camera, pixels.numpy()) * seen.numpy()
            total += weights
            windows = [
                (
                    window,
                    pixels[window].contiguous().numpy(),
                    seen[window].contiguous().numpy(),
                    weights[window].copy(),
                )
                for window in _windows(seen.numpy())
            ]
            self._parts.append((float(spacing(pixels, seen)), windows))
        for _, windows in self._parts:
            for window, _, _, weights in windows:
                weights /= total[window]

    def __call__(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """Blend one uint8 BGR image for each camera, in the rig's order and at that camera's size.

        Returns:
            uint8 [target.height, target.width, 3], black where no camera sees.
        """
        blend = np.zeros((self.target.height, self.target.width, 3), np.float32)
        for each, image, (step, windows) in zip(self.rig, images, self._parts, strict=True):
            pyramid = Pyramid(image, each.camera.wraps)
            for window, pixels, seen, weights in windows:
                blend[window] += pyramid.sample(pixels, seen, step) * weights[..., None]
        return cv2.convertScaleAbs(blend)


def check_radius(rig: Sequence[RigCamera], radius: float) -> None:
    """Raise an `InputError` unless a sphere of `radius` metres holds the cameras of `rig`."""
    if not max(math.hypot(*each.position) for each in rig) < radius < math.inf:
        raise InputError(f"The radius is {radius:g} m, but the sphere must hold all cameras")


def _weights(camera: Camera, pixels: np.ndarray) -> np.ndarray:
    """They fall to 0 at the rim of the camera's picture, so no join shows."""
    scale = min(1, _WEIGHT_SIDE / max(camera.width, camera.height))
    coarse = camera.resized(math.ceil(camera.width * scale), math.ceil(camera.height * scale))
    valid = np.pad(coarse.pixel_rays()[1].numpy(), 1).view(np.uint8)
    depth = cv2.distanceTransform(valid, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    zoom = np.array([coarse.width / camera.width, coarse.height / camera.height], np.float32)
    return (sample(depth / depth.max(), pixels * zoom, wraps=False) + 1e-4) ** _SHARPNESS


def _windows(seen: np.ndarray) -> list[tuple[slice, slice]]:
    """Rectangles that cover all that is seen: one for each run of columns."""
    edges = np.flatnonzero(np.diff(seen.any(axis=0), prepend=False, append=False)).reshape(-1, 2)
    rows = (np.flatnonzero(seen[:, left:right].any(axis=1)) for left, right in edges)
    return [
        (slice(r[0], r[-1] + 1), slice(*columns)) for r, columns in zip(rows, edges, strict=True)
    ]
