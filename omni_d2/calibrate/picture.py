"""The picture by which a person checks a calibration."""

import math

import cv2
import numpy as np
import torch
from torch import Tensor

from ..geometry import Camera, Lens, lonlat_to_rays
from ..views.resampling import resize
from ..vis.marks import Caption, Colour, closed_curve, draw_curve, with_captions

_SIDES = (1000, 2000)  # pixels, between which the picture's longer side is brought
_CIRCLE, _HORIZON, _RING = (255, 120, 255), (255, 220, 60), (60, 220, 255)
_USED, _LEFT_OUT = (80, 255, 80), (90, 90, 255)
_METRES = (1, 2, 3, 4, 5, 7, 10, 15, 20, 25, 30, 40, 50, 70, 100)
_AZIMUTHS = torch.arange(-180, 180, 0.25, dtype=torch.float64)
_MOST_PEOPLE = 200  # more would hide the scene
_FONT = 1 / 70  # the height of a caption, as a share of the picture's longer side
_LEAST_GAP = 1.5  # between two rings, in heights of a caption


def draw_calibration(
    image: np.ndarray, camera: Camera, ends: np.ndarray, used: np.ndarray
) -> np.ndarray:
    """A BGR copy of `image`, with the image circle, the horizon, rings of metres and the people.

    Args:
        camera: that of `image`. There are rings only if it has a height.
        ends: [N, 2, 2] pixels of the feet and heads of the people of all frames.
        used: [N] bool, which of them the fit rests on.
    """
    longest = max(camera.width, camera.height)
    scale = np.clip(longest, *_SIDES) / longest
    camera = camera.resized(round(camera.width * scale), max(1, round(camera.height * scale)))
    picture = resize(image, camera.width, camera.height).copy()
    font = round(longest * scale * _FONT)
    legend = {}
    if isinstance(camera, Lens) and _draw_circles(picture, camera):
        legend["image circle"] = _CIRCLE
    horizon = _ring(camera, 0)
    if horizon.isfinite().any():
        _draw(picture, horizon, _HORIZON, 2)
        legend["horizon"] = _HORIZON

    captions: list[Caption] = []
    for metres in _METRES if camera.mount.height else ():
        latitude = -math.degrees(math.atan2(camera.height_above_ground, metres))
        last = captions[-1][1:3] if captions else (math.inf, math.inf)
        pixels = _ring(camera, latitude)
        ahead = pixels[_AZIMUTHS.abs().argsort()]
        seen = ahead[ahead[:, 0].isfinite()]
        if not len(seen):
            continue
        x, y = seen[0].tolist()
        if math.dist((x, y), last) > _LEAST_GAP * font:
            _draw(picture, pixels, _RING, 1)
            captions.append((f"{metres} m{'?' * camera.guessed}", x, y + font / 2, _RING))

    stride = 1 + len(ends) // _MOST_PEOPLE
    for name, colour, chosen in (("left out", _LEFT_OUT, ~used), ("people used", _USED, used)):
        for feet, head in torch.from_numpy(ends[chosen][::stride] * scale):
            draw_curve(picture, np.stack([feet, feet + camera.offsets(feet, head)]), colour, 1)
            cv2.circle(picture, feet.int().tolist(), 3, colour, cv2.FILLED, cv2.LINE_AA)
        if chosen.any():
            legend[name] = colour
    for row, (name, colour) in enumerate(legend.items(), start=1):
        captions.append((name, 0, 1.3 * font * row, colour))
    return with_captions(picture, captions, font)


def _rays_at(latitude: float) -> Tensor:
    return lonlat_to_rays(torch.stack([_AZIMUTHS, torch.full_like(_AZIMUTHS, latitude)], dim=1))


def _ring(camera: Camera, latitude: float) -> Tensor:
    """[P, 2] pixels of a level `latitude`, with NaN where it is not seen."""
    pixels, seen = camera.project_level(_rays_at(latitude))
    return pixels.masked_fill(~seen[:, None], torch.nan)


def _draw_circles(picture: np.ndarray, lens: Lens) -> bool:
    """Draws where the picture of `lens` begins and ends, and returns whether it has such edges."""
    angles = [angle for angle in lens.view if 0 < angle < 180]
    for angle in angles:
        around_axis = _rays_at(angle - 90)[:, [0, 2, 1]]
        _draw(picture, lens.project(around_axis)[0], _CIRCLE, 2)
    return bool(angles)


def _draw(picture: np.ndarray, pixels: Tensor, colour: Colour, thickness: int) -> None:
    draw_curve(picture, closed_curve(pixels.numpy(), picture.shape[1]), colour, thickness)
