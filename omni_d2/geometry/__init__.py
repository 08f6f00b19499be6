"""Cameras, box types and overlaps, in plain PyTorch. Angles are degrees throughout."""

from .calibration.camera_file import load_camera, save_camera
from .calibration.rig import RigCamera, load_rig
from .camera import Camera, Mount
from .conversion import (
    enclose_outlines,
    fit_spherical_boxes,
    rectangle_outlines,
    spherical_to_wrapped,
    wrapped_to_spherical,
)
from .ground_boxes import enclose_ground_boxes, ground_corners, ground_outlines, ground_positions
from .ground_fitting import fit_to_polygons, fit_to_rectangles, fit_to_rotated_boxes
from .ground_overlap import ground_area, ground_intersection, ground_iou
from .image_cameras import image_camera
from .lenses import (
    DoubleSphere,
    ExtendedUnified,
    KannalaBrandt,
    Lens,
    RadialPolynomial,
    Rational,
    Scaramuzza,
    Unified,
)
from .nms import ground_nms, nms, spherical_nms, wrapped_nms
from .panoramas import Cylinder, Equirectangular, LonLatGrid, PanoramaPart
from .rotations import frames_to_angles, lonlat_to_rays, rays_to_lonlat, rotation_matrix
from .spherical_boxes import rotate_spherical_boxes, spherical_area, spherical_outlines
from .spherical_loss import spherical_giou_loss
from .spherical_overlap import spherical_intersection, spherical_iou
from .wrapped_boxes import cut_at_seam, join_at_seam, wrap_boxes, wrapped_iou

__all__ = [
    "Camera",
    "Cylinder",
    "DoubleSphere",
    "Equirectangular",
    "ExtendedUnified",
    "KannalaBrandt",
    "Lens",
    "LonLatGrid",
    "Mount",
    "PanoramaPart",
    "RadialPolynomial",
    "Rational",
    "RigCamera",
    "Scaramuzza",
    "Unified",
    "cut_at_seam",
    "enclose_ground_boxes",
    "enclose_outlines",
    "fit_spherical_boxes",
    "fit_to_polygons",
    "fit_to_rectangles",
    "fit_to_rotated_boxes",
    "frames_to_angles",
    "ground_area",
    "ground_corners",
    "ground_intersection",
    "ground_iou",
    "ground_nms",
    "ground_outlines",
    "ground_positions",
    "image_camera",
    "join_at_seam",
    "load_camera",
    "load_rig",
    "lonlat_to_rays",
    "nms",
    "rays_to_lonlat",
    "rectangle_outlines",
    "rotate_spherical_boxes",
    "rotation_matrix",
    "save_camera",
    "spherical_area",
    "spherical_giou_loss",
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
