"""Fits two fisheyes that look opposite ways, from the ring of the scene that both see."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..geometry import Lens, Mount, RigCamera
from ..views.rigs import SharedRig
from .circles import Circle
from .lenses import fisheye

_USUAL_FOV = 195.0
_FOVS = np.arange(183, 226.0)
_OVERLAP = np.linspace(-1, 1, 9)  # across the part of that ring that is compared
_MOST_TWIST = 4  # degrees by which the lenses may be rolled against each other, or against 180
_LEAST_MATCH, _LEAST_DEVIATIONS = 0.25, 5  # the best correlation, also against all the others
_BAND_SHARE, _WIDEST_BAND = (
    0.6,
    4,
)  # compared on each side of 90 degrees: of the overlap, in degrees


def fit_lenses(
    pictures: Sequence[np.ndarray], size: tuple[int, int], circles: Sequence[Circle]
) -> tuple[Lens, Lens]:
    """The front and the back lens. They are guessed only if their overlap could not be matched.

    Args:
        pictures: uint8 BGR images of the camera, at any one scale.
        size: their width and height at full size.
        circles: the two lenses', at full size. The first is taken for the front.
    """
    sharp = (cv2.cvtColor(each, cv2.COLOR_BGR2GRAY).astype(np.float32) for each in pictures)
    greys = [cv2.GaussianBlur(each, (0, 0), 1) for each in sharp]
    small = [each.scaled(greys[0].shape[1] / size[0]) for each in circles]
    matches = np.array([np.mean([_match(x, small, fov) for x in greys], axis=0) for fov in _FOVS])
    near = np.arange(-_MOST_TWIST, _MOST_TWIST + 1)
    twists = np.r_[near, near + 180]
    row, column = np.unravel_index(matches[:, twists].argmax(), (len(_FOVS), len(twists)))
    fov, twist = float(_FOVS[row]), float(twists[column])
    is_fitted = matches[row, twists[column]] > max(_LEAST_MATCH, _LEAST_DEVIATIONS * matches.std())
    if not is_fitted:
        fov, twist = _USUAL_FOV, 0.0
    front, back = (replace(fisheye(size, each, fov), guessed=not is_fitted) for each in circles)
    return front, replace(back, mount=Mount(yaw=180.0, roll=twist))


def rig_of(front: Lens, back: Lens, roll: float) -> SharedRig:
    """The two lenses, once the camera is turned by `roll` degrees about the front one's axis."""
    back = replace(back, mount=replace(back.mount, roll=back.mount.roll - roll))
    front = replace(front, mount=Mount(roll=roll))
    return SharedRig((RigCamera("front", front), RigCamera("back", back)))


def _match(picture: np.ndarray, circles: Sequence[Circle], fov: float) -> np.ndarray:
    """[360]: the correlation of the two lenses' rings, for each roll of the back one."""
    angles = 90 + _OVERLAP * min(_BAND_SHARE * (fov / 2 - 90), _WIDEST_BAND)
    front = _detail(circles[0].rings(picture, angles / (fov / 2)))
    back = _detail(circles[1].rings(picture, (180 - angles) / (fov / 2)))
    # The back lens shows at 180 - a - roll what the front one shows at a.
    sums = np.fft.irfft(np.fft.rfft(front) * np.fft.rfft(back)).sum(axis=0)
    energy = np.sqrt(np.square(front).sum() * np.square(back).sum()) + 0.05 * front.size
    return sums[(180 - np.arange(360)) % 360] / energy


def _detail(rings: np.ndarray) -> np.ndarray:
    """What changes along the rings, which vignetting does not. It is 0 outside the picture."""
    steps = np.nan_to_num(np.roll(rings, 2, axis=1) - 2 * rings + np.roll(rings, -2, axis=1))
    return steps / np.sqrt(np.abs(steps) + 1)
