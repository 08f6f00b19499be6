"""Tells an ordinary photo's lens from all others."""

from .camera import Camera
from .lenses import Rational, Unified


def is_ordinary(camera: Camera) -> bool:
    """Whether `camera` is a pinhole, with or without distortion, so that lines stay straight."""
    return isinstance(camera, Rational) or (isinstance(camera, Unified) and camera.xi == 0)
