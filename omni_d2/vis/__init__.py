"""Drawing."""

from .drawing import draw_detections, draw_objects

__all__ = ["draw_detections", "draw_objects"]
