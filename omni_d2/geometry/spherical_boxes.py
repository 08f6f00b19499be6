"""Spherical boxes: (lon, lat, fov_x, fov_y[, roll]), bounded by four great circles.

A box is what a pinhole camera with those fields of view sees when it looks at (lon, lat) and is
rolled clockwise. So (0, 0, 90, 90) is one face of a cube, and covers a sixth of the sphere.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from .rotations import compose, frames_to_angles, rotate, rotation_matrix

MAX_FOV = 179.9  # at 180 degrees a box has no corners


def with_roll(boxes: Tensor) -> Tensor:
    """Give [..., 4] boxes a roll of 0. Returns [..., 5], in float32 or better."""
    if boxes.shape[-1:] not in ((4,), (5,)):
        raise ValueError(
            f"Expected rows of (lon, lat, fov_x, fov_y[, roll]), got shape {tuple(boxes.shape)}"
        )
    boxes = boxes.to(torch.promote_types(boxes.dtype, torch.float32))
    return F.pad(boxes, (0, 1)) if boxes.shape[-1] == 4 else boxes


def half_angles(fov: Tensor) -> Tensor:
    """Half of each field of view in radians, from degrees that are clamped to 0 to `MAX_FOV`."""
    return torch.deg2rad(fov.clamp(0, MAX_FOV)) / 2


def spherical_area(boxes: Tensor) -> Tensor:
    """The [...] areas of [..., 4 or 5] spherical boxes, in steradians."""
    sines = half_angles(with_roll(boxes)[..., 2:4]).sin()
    return 4 * (sines[..., 0] * sines[..., 1]).asin()


def box_frames(boxes: Tensor) -> Tensor:
    """[..., 3, 3] rotations, whose columns point right, down and at the centre of each box."""
    lon, lat, _, _, roll = with_roll(boxes).unbind(-1)
    return rotation_matrix(lon, lat, roll)


def boxes_from_frames(frames: Tensor, fov: Tensor) -> Tensor:
    """Build spherical boxes from their frames. This is the inverse of `box_frames`.

    Args:
        frames: [..., 3, 3] rotations.
        fov: [..., 2] degrees, along each frame's right and down directions.

    Returns:
        [..., 5] boxes with a roll of -45 to 45. A quarter turn only swaps the fields of view.
    """
    lon, lat, roll = frames_to_angles(frames)
    quarters = (roll / 90).round()
    fov_x, fov_y = torch.where(quarters[..., None] % 2 == 0, fov, fov.flip(-1)).unbind(-1)
    return torch.stack([lon, lat, fov_x, fov_y, roll - 90 * quarters], dim=-1)


def rotate_spherical_boxes(boxes: Tensor, rotation: Tensor) -> Tensor:
    """Turn boxes with the sphere.

    Args:
        boxes: [..., 4 or 5] spherical boxes.
        rotation: [..., 3, 3], broadcast. It moves a ray r to `rotation @ r`.

    Returns:
        [..., 5] boxes, with a roll of -45 to 45 degrees.
    """
    boxes = with_roll(boxes)
    return boxes_from_frames(compose(rotation.to(boxes), box_frames(boxes)), boxes[..., 2:4])


def box_rays(boxes: Tensor, positions: Tensor) -> Tensor:
    """The rays through the same places in each box.

    Args:
        boxes: [N, 4 or 5] spherical boxes.
        positions: [P, 2] places, right and down. They run from -1 to 1 across a box, evenly in
            angle so that wide boxes stay usable.

    Returns:
        [N, P, 3] unit rays, in the frame of the boxes' longitude and latitude.
    """
    boxes = with_roll(boxes)
    on_plane = (half_angles(boxes[:, None, 2:4]) * positions.to(boxes)).tan()
    local = F.normalize(F.pad(on_plane, (0, 1), value=1.0), dim=-1)
    return rotate(box_frames(boxes)[:, None], local)


def square_perimeter(points_per_edge: int) -> Tensor:
    """[4 * points_per_edge, 2] points around [-1, 1]^2, clockwise from the top left corner."""
    along = torch.linspace(-1, 1, points_per_edge + 1, dtype=torch.float64)[:-1]
    one = torch.ones_like(along)
    x, y = torch.cat([along, one, -along, -one]), torch.cat([-one, along, one, -along])
    return torch.stack([x, y], dim=-1)


def spherical_outlines(boxes: Tensor, points_per_edge: int = 32) -> Tensor:
    """Sample the edges of boxes, clockwise from the top left corner.

    Args:
        boxes: [N, 4 or 5] spherical boxes.
        points_per_edge: 1 gives the corners alone.

    Returns:
        [N, 4 * points_per_edge, 3] unit rays, in the frame of the boxes' longitude and latitude.
    """
    return box_rays(boxes, square_perimeter(points_per_edge))
