"""Drawing."""

from .drawing import draw_detections, draw_labels
from .people import draw_episode, draw_map

__all__ = ["draw_detections", "draw_episode", "draw_labels", "draw_map"]
