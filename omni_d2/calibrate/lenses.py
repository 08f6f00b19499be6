"""Changes the one number of a lens that its pictures do not show: its field of view."""

import math
from dataclasses import replace

import torch

from ..errors import InputError
from ..geometry import Camera, Equirectangular, Lens
from ..geometry.ordinary import is_ordinary

_LEAST_RADIUS = 1e-9  # pixels
_FOV_TOLERANCE = 0.02  # the share by which a lens may miss the field of view that is asked for


def varied(camera: Camera, amount: float) -> Camera:
    """A lens zoomed by exp(`amount`) in its image circle, or a strip raised by those radians."""
    if amount and isinstance(camera, Equirectangular):
        south, north = camera.latitude
        shift = min(max(math.degrees(amount), -90 - south), 90 - north)
        return replace(camera, latitude=(south + shift, north + shift))
    if not amount or not isinstance(camera, Lens):
        return camera
    focal = tuple(math.exp(amount) * each for each in camera.focal)
    whole = replace(camera, focal=focal, view=(0.0, 180.0))
    view = (_angle_at(whole, radius_at(camera, x)) if 0 < x < 180 else x for x in camera.view)
    return replace(whole, view=tuple(view))


def field_of_view(camera: Camera) -> float:
    """Degrees across an image circle, or else an image's width, or down a panorama's height."""
    if not isinstance(camera, Lens):
        south, north = camera.grid.latitude if camera.grid else (0, 0)
        return north - south
    if _has_circle(camera):
        return 2 * camera.view[1]
    left = camera.centre[0]
    return _angle_at(camera, left) + _angle_at(camera, camera.width - left)


def with_field_of_view(camera: Camera, fov: float) -> Camera:
    """`camera` with that `field_of_view` in degrees, and no longer `guessed`.

    Raises:
        InputError: if a camera of its kind cannot have it.
    """
    if isinstance(camera, Equirectangular) and field_of_view(camera) < 180 and fov < 180:
        return replace(camera, latitude=(-fov / 2, fov / 2), guessed=False)
    if not isinstance(camera, Lens):
        if math.isclose(fov, 360):
            return replace(camera, guessed=False)
        raise InputError(f"--fov {fov:g} does not apply to {camera.summary}")
    if is_ordinary(camera) and fov >= 180:
        raise InputError(f"--fov is {fov:g}, but an ordinary photo is less than 180 degrees wide")
    radius = radius_at(camera, camera.view[1]) if _has_circle(camera) else camera.width / 2
    lens = varied(camera, math.log(radius / max(radius_at(camera, fov / 2), _LEAST_RADIUS)))
    if abs(field_of_view(lens) - fov) > _FOV_TOLERANCE * fov:
        raise InputError(f"--fov is {fov:g}, which {camera.summary} cannot have")
    return replace(lens, guessed=False)


def _has_circle(lens: Lens) -> bool:
    return lens.view[1] < 180 and not is_ordinary(lens)


def radius_at(lens: Lens, angle: float) -> float:
    """The pixels from the centre to the right, at `angle` degrees from the axis."""
    turn = math.radians(angle)
    ray = torch.tensor([math.sin(turn), 0, math.cos(turn)], dtype=torch.float64)
    return float(lens.project(ray)[0][0]) - lens.centre[0]


def _angle_at(lens: Lens, radius: float) -> float:
    """The inverse of `radius_at`, also outside the picture. Past the lens's fold, it is 180."""
    unbounded = replace(lens, width=0, height=0, view=(0.0, 180.0))
    pixel = torch.tensor([lens.centre[0] + radius, lens.centre[1]], dtype=torch.float64)
    ray, is_valid = unbounded.unproject(pixel)
    return math.degrees(math.acos(ray[2])) if is_valid else 180.0
