"""Cameras, box types and overlaps, in plain PyTorch. Angles are degrees throughout."""

from .camera import Camera, Equirectangular
from .conversion import (
    enclose_outlines,
    fit_spherical_boxes,
    rectangle_outlines,
    spherical_to_wrapped,
    wrapped_to_spherical,
)
from .nms import nms, spherical_nms, wrapped_nms
from .rotations import frames_to_angles, lonlat_to_rays, rays_to_lonlat, rotation_matrix
from .spherical_boxes import rotate_spherical_boxes, spherical_area, spherical_outlines
from .spherical_overlap import spherical_intersection, spherical_iou
from .wrapped_boxes import cut_at_seam, join_at_seam, wrap_boxes, wrapped_iou

__all__ = [
    "Camera",
    "Equirectangular",
    "cut_at_seam",
    "enclose_outlines",
    "fit_spherical_boxes",
    "frames_to_angles",
    "join_at_seam",
    "lonlat_to_rays",
    "nms",
    "rays_to_lonlat",
    "rectangle_outlines",
    "rotate_spherical_boxes",
    "rotation_matrix",
    "spherical_area",
    "spherical_intersection",
    "spherical_iou",
    "spherical_nms",
    "spherical_outlines",
    "spherical_to_wrapped",
    "wrap_boxes",
    "wrapped_iou",
    "wrapped_nms",
    "wrapped_to_spherical",
]
