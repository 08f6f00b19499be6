"""Conversions between wrapped boxes, spherical boxes and outlines.

An outline is [N, P, 3] unit rays, in order around a shape smaller than a hemisphere. Outlines and
spherical boxes are in the level frame, and wrapped boxes are XYXY in the pixels of `camera`.
"""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from ..conventions import wrap_degrees
from .camera import Mount
from .panoramas import LonLatGrid
from .rotations import rays_to_lonlat, rotate, rotation_matrix
from .spherical_boxes import (
    MAX_FOV,
    boxes_from_frames,
    rotate_spherical_boxes,
    spherical_outlines,
    square_perimeter,
    with_roll,
)
from .wrapped_boxes import wrap_boxes


def boxes_to_level(boxes: Tensor, mount: Mount) -> Tensor:
    """Turn [N, 4 or 5] spherical `boxes` from the frame of a camera on `mount` to the level one."""
    return boxes if mount.is_level else _turned(boxes, mount.to_level)


def boxes_from_level(boxes: Tensor, mount: Mount) -> Tensor:
    """Turn [N, 4 or 5] spherical `boxes` from the level frame to that of a camera on `mount`."""
    return boxes if mount.is_level else _turned(boxes, mount.to_level.T)


def mirror_spherical_boxes(boxes: Tensor) -> Tensor:
    """Swap left and right: [N, 4 or 5] spherical `boxes` give [N, 5], with negated longitudes."""
    boxes = with_roll(boxes)
    return boxes * boxes.new_tensor([-1, 1, 1, 1, -1])


def _turned(boxes: Tensor, matrix: Tensor) -> Tensor:
    if matrix.det() < 0:  # a reflection is a mirroring and then a rotation
        boxes, matrix = mirror_spherical_boxes(boxes), matrix * matrix.new_tensor([-1, 1, 1])
    return rotate_spherical_boxes(boxes, matrix)


def rectangle_outlines(boxes: Tensor, camera: LonLatGrid, points_per_edge: int = 32) -> Tensor:
    """The [N, 4 * points_per_edge, 3] outlines of [N, 4] wrapped `boxes` of `camera`."""
    shares = (square_perimeter(points_per_edge).to(boxes) + 1) / 2
    return camera.unproject_level(torch.lerp(boxes[:, None, :2], boxes[:, None, 2:], shares))[0]


def enclose_outlines(outlines: Tensor, camera: LonLatGrid) -> Tensor:
    """The smallest [N, 4] wrapped boxes of a 360-degree `camera` around [N, P, 3] `outlines`.

    Around one of the image's poles, a box spans the full width.
    """
    lon, lat = rays_to_lonlat(camera.mount.rays_from_level(outlines)).unbind(-1)
    steps = wrap_degrees(lon.roll(-1, dims=1) - lon)
    unwrapped = lon[:, :1] + steps.cumsum(dim=1)
    around_pole, northern = steps.sum(dim=1).abs() > 180, lat.mean(dim=1) > 0
    west = unwrapped.amin(dim=1).masked_fill(around_pole, -180)
    east = unwrapped.amax(dim=1).masked_fill(around_pole, 180)
    north = lat.amax(dim=1).masked_fill(around_pole & northern, 90)
    south = lat.amin(dim=1).masked_fill(around_pole & ~northern, -90)
    corners = camera.to_pixels(torch.stack([west, north, east, south], dim=1).view(-1, 2, 2))
    corners[..., 1].clamp_(0, camera.height)
    return wrap_boxes(corners.flatten(1), camera.width)


def fit_spherical_boxes(rays: Tensor, up: Tensor | None = None) -> Tensor:
    """Tight [N, 5] spherical boxes around sets of rays, in the rays' frame.

    Args:
        rays: [N, P, 3] unit rays, in any order.
        up: [3] or [N, 3], the direction of each box's top. By default, boxes are upright.
    """
    centre = rays.mean(dim=1)
    for _ in range(6):
        lon, lat = rays_to_lonlat(centre).unbind(-1)
        frames = rotation_matrix(lon, lat, torch.zeros_like(lon))
        if up is not None:
            east, south, _ = rotate(frames.mT, up.to(rays)).unbind(-1)
            frames = rotation_matrix(lon, lat, east.atan2(-south).rad2deg())
        local = rotate(frames.mT[:, None], rays)
        angles = local[..., :2].atan2(local[..., 2:])
        middle = (angles.amin(dim=1) + angles.amax(dim=1)) / 2
        centre = rotate(frames, F.pad(middle.clamp(-1, 1).tan(), (0, 1), value=1.0))
    return boxes_from_frames(frames, (2 * angles.abs().amax(dim=1)).rad2deg().clamp(max=MAX_FOV))


def spherical_to_wrapped(boxes: Tensor, camera: LonLatGrid) -> Tensor:
    """The smallest [N, 4] wrapped boxes of a 360-degree `camera` around spherical `boxes`.

    Those are [N, 4 or 5] rows of (lon, lat, fov_x, fov_y[, roll]) in degrees.
    """
    return enclose_outlines(spherical_outlines(boxes), camera)


def wrapped_to_spherical(boxes: Tensor, camera: LonLatGrid) -> Tensor:
    """[N, 5] spherical boxes that touch all four sides of [N, 4] wrapped `boxes` of `camera`.

    They are upright in the image. This inverts `spherical_to_wrapped`. A wrapped box that no
    spherical box would give, such as one that reaches a pole, gets the spherical box around it.
    """
    as_seen = _inscribed(boxes, replace(camera, mount=Mount()))
    return boxes_to_level(as_seen, camera.mount)


def _inscribed(boxes: Tensor, camera: LonLatGrid) -> Tensor:
    west, north, east, south = camera.to_lonlat(boxes.reshape(-1, 2, 2)).flatten(1).deg2rad().T
    # Mirrored into the northern hemisphere, the top edge peaks at its middle. The box is widest
    # at its top corners, and lowest at its bottom corners if those lie north of the equator.
    side = torch.where(north + south >= 0, 1.0, -1.0)
    top, lowest = (side * north).maximum(side * south), (side * north).minimum(side * south)
    half_width = (east - west) / 2
    spread = half_width.tan() * top.cos()
    bottom = torch.where(lowest > 0, (lowest.sin() * (1 + spread**2).sqrt()).asin(), lowest)
    half_y = (top - bottom) / 2
    half_x = (spread / half_y.cos()).atan()
    lon = (west + half_width + torch.pi) % (2 * torch.pi) - torch.pi
    angles = [lon, side * (top - half_y), 2 * half_x, 2 * half_y, torch.zeros_like(lon)]
    spherical = torch.stack(angles, dim=1).rad2deg()
    inscribed = (half_width < torch.pi / 2) & (top < torch.pi / 2 - 1e-4)
    inscribed &= top - bottom >= 0.1 * (top - lowest)  # not a sliver, and not NaN
    if not inscribed.all():
        spherical[~inscribed] = fit_spherical_boxes(rectangle_outlines(boxes[~inscribed], camera))
    return spherical
