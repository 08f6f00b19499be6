"""Generated scenes with exact labels: street panoramas, and people around any camera.

A street is in metres, with the camera at the origin: x across the street, y down, z along it.
"""

from .dataset import write_people_scenes, write_scenes
from .people import GENERIC_MIRROR
from .props import CLASSES
from .render import render_scene

__all__ = ["CLASSES", "GENERIC_MIRROR", "render_scene", "write_people_scenes", "write_scenes"]
