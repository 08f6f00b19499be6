"""The cameras that are assumed for what was recognised. All are marked as guessed."""

import math

from ..geometry import KannalaBrandt, Lens, Unified
from .circles import Circle

FISHEYE_FOV = 180.0  # degrees across the circle
MIRROR_FOV = 210.0  # a mirror is made to see past the horizon
_FILM_DIAGONAL = 43.27  # millimetres


def pinhole(size: tuple[int, int], focal_length: float = 0) -> Lens:
    """A level lens for a photo of that (width, height).

    Args:
        focal_length: in millimetres on 35 mm film. Without it, a 4:3 photo is 60 degrees wide.
    """
    width, height = size
    if focal_length:
        focal = focal_length * math.hypot(width, height) / _FILM_DIAGONAL
    else:
        focal = math.sqrt(width * height)
    centre = width / 2, height / 2
    return Unified(*size, focal=(focal, focal), centre=centre, xi=0.0, guessed=True)


def fisheye(size: tuple[int, int], circle: Circle, fov: float = FISHEYE_FOV) -> Lens:
    """An equidistant lens with `fov` degrees across `circle`, in an image of that `size`."""
    focal = circle.radius / math.radians(fov / 2)
    centre, view = (circle.x, circle.y), (0.0, fov / 2)
    return KannalaBrandt(*size, focal=(focal, focal), centre=centre, view=view, guessed=True)


def mirror(size: tuple[int, int], circle: Circle) -> Lens:
    """A parabolic mirror whose rim is `circle`, in an image of that (width, height)."""
    focal = circle.radius / math.tan(math.radians(MIRROR_FOV / 4))
    centre, view = (circle.x, circle.y), (0.0, MIRROR_FOV / 2)
    return Unified(*size, focal=(focal, focal), centre=centre, xi=1.0, view=view, guessed=True)
