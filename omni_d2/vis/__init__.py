"""Drawing."""

from .drawing import draw_detections, draw_objects
from .people import draw_episode, draw_map

__all__ = ["draw_detections", "draw_episode", "draw_map", "draw_objects"]
