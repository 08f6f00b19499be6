"""Generated street panoramas with exact labels.

A scene is in metres, with the camera at the origin: x across the street, y down, z along it.
"""

from .dataset import write_scenes
from .props import CLASSES
from .render import render_scene

__all__ = ["CLASSES", "render_scene", "write_scenes"]
