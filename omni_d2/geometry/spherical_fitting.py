"""Spherical boxes, in the level frame, for shapes in the pixels of any camera, and the reverse."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..conventions import wrap_degrees
from .camera import Camera
from .conversion import fit_spherical_boxes, spherical_to_wrapped, wrapped_to_spherical
from .ground_fitting import subdivide
from .rectangle_fitting import enclose_seen, match_edges
from .rotations import rays_to_lonlat, rotate
from .spherical_boxes import MAX_FOV, box_frames, spherical_outlines
from .wrapped_boxes import wrapped_iou

_UP = (0.0, -1.0, 0.0)
_USUAL_ASPECT = 0.5
_LEAST_MATCH = 0.85  # the IoU of an upright box's rectangle with the given one


def enclose_spherical_boxes(boxes: Tensor, camera: Camera) -> Tensor:
    """The [N, 4] XYXY pixels around what `camera` sees of [N, 4 or 5] spherical `boxes`.

    On a 360-degree panorama they are wrapped boxes. Elsewhere, a box out of view gives zeros.
    """
    if camera.grid and camera.wraps:
        return spherical_to_wrapped(boxes, camera.grid)
    return enclose_seen(*camera.project_level(spherical_outlines(boxes, 16)), camera)


def rectangle_centres(rectangles: Tensor, camera: Camera) -> Tensor:
    """[N, 2] level longitudes and latitudes: the middles of `camera`'s [N, 4] XYXY `rectangles`."""
    middles = (rectangles[:, :2] + rectangles[:, 2:]) / 2
    if not (camera.grid and camera.mount.is_level):
        return rays_to_lonlat(camera.unproject_level(middles)[0])
    lon, lat = camera.grid.to_lonlat(middles).T  # exact, so that a band's edge stays its edge
    return torch.stack([wrap_degrees(lon), lat], dim=1)


def spherical_around_polygons(polygons: Tensor, camera: Camera) -> Tensor:
    """The [N, 5] spherical boxes around [N, P, 2] `polygons` in the pixels of `camera`.

    A box is upright, or turned as a polygon of four corners is. The box of a polygon that lies
    outside the picture has no size.
    """
    rays, seen = camera.unproject_level(subdivide(polygons, max(1, 32 // polygons.shape[1])))
    middle = F.normalize((rays * seen[..., None]).sum(dim=1) + 1e-9, dim=-1)
    rays, up = rays.where(seen[..., None], middle[:, None]), rays.new_tensor(_UP)
    if polygons.shape[1] == 4:
        towards_edge = polygons.mean(dim=1).lerp(polygons[:, :2].mean(dim=1), 0.1)
        up = camera.unproject_level(towards_edge)[0] - camera.unproject_level(polygons.mean(1))[0]
    boxes = fit_spherical_boxes(rays, up)
    boxes[~seen.any(dim=1)] = 0
    return boxes


def spherical_within_rectangles(rectangles: Tensor, camera: Camera) -> Tensor:
    """The [N, 5] spherical boxes that [N, 4] XYXY `rectangles` of `camera` enclose.

    On a panorama they are upright in the image. Through a lens they are upright in the level
    frame, or where no such box fits, turned like the rectangle.
    """
    if camera.grid:
        return wrapped_to_spherical(rectangles, camera.grid)
    rectangles = rectangles.double()
    boxes = spherical_around_polygons(rectangles[:, [[0, 1], [2, 1], [2, 3], [0, 3]]], camera)
    if not len(rows := boxes[:, 2:4].all(dim=1).nonzero()[:, 0]):
        return boxes
    turned, wanted = boxes[rows], rectangles[rows].repeat(2, 1)
    both = torch.cat([turned * boxes.new_tensor([1, 1, 0.8, 0.8, 0]), turned])
    both = match_edges(both, wanted, camera, enclose_spherical_boxes, _shifted, _USUAL_ASPECT)
    ious = wrapped_iou(enclose_spherical_boxes(both, camera), wanted, camera.width, aligned=True)
    fits = ious[: len(rows)] >= ious[len(rows) :].clamp(max=_LEAST_MATCH)
    boxes[rows] = both[: len(rows)].where(fits[:, None], both[len(rows) :])
    return boxes


def _shifted(boxes: Tensor, deltas: Tensor, camera: Camera) -> Tensor:
    """Moved by shares of their sides, and scaled by logarithms."""
    fov = boxes[..., 2:4]
    offsets = F.pad(deltas[..., :2] * fov.deg2rad(), (0, 1), value=1.0)
    centres = rays_to_lonlat(rotate(box_frames(boxes), offsets))
    fov = (fov * deltas[..., 2:].exp()).clamp(max=MAX_FOV)
    return torch.cat([centres, fov, boxes[..., 4:].expand_as(fov[..., :1])], dim=-1)
