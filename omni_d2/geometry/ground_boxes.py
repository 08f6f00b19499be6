"""Ground boxes: upright rectangles that stand on the ground and face the camera.

A box is (rho, beta, w, h): metres along the ground from under the camera, the azimuth in degrees,
and its width and height in metres. Points are in the camera's level frame, so a camera 2 m up sees
the feet of the box (3, 90, w, h) at (3, 2, 0).

Scaled to a distance of 1, a box is its *sight*: (beta in radians, the feet's drop below the
horizon, width, height). The image shows only the sight; the camera's height gives the scale.
"""

import torch
from torch import Tensor

from .camera import Camera
from .rectangle_fitting import enclose_seen
from .spherical_boxes import square_perimeter

# The sights that count as ground boxes: feet from 0.6 degrees below the horizon to 6 degrees from
# straight down, and at most 127 degrees of azimuth.
LEAST_SIGHT = (-torch.inf, 0.01, 0.002, 0.005)
MOST_SIGHT = (torch.inf, 10.0, 4.0, 30.0)
_LATTICE = 33


def wrap_radians(angles: Tensor) -> Tensor:
    return (angles + torch.pi) % (2 * torch.pi) - torch.pi


def to_sights(boxes: Tensor, camera: Camera) -> Tensor:
    rho, beta, width, height = boxes.unbind(-1)
    drop = camera.height_above_ground / rho
    return torch.stack([beta.deg2rad(), drop, width / rho, height / rho], dim=-1)


def from_sights(sights: Tensor, camera: Camera) -> Tensor:
    """The nearest ground boxes."""
    sights = sights.clamp(sights.new_tensor(LEAST_SIGHT), sights.new_tensor(MOST_SIGHT))
    beta, drop, width, height = sights.unbind(-1)
    rho = camera.height_above_ground / drop
    return torch.stack([rho, wrap_radians(beta).rad2deg(), width * rho, height * rho], dim=-1)


def shift_sights(sights: Tensor, deltas: Tensor) -> Tensor:
    """Deltas are: right in widths, feet down in heights, log width and log height."""
    place, size = sights[..., :2], sights[..., 2:]
    return torch.cat([place + deltas[..., :2] * size, size * deltas[..., 2:].exp()], dim=-1)


def sight_deltas(sights: Tensor, targets: Tensor) -> Tensor:
    """The inverse of `shift_sights`."""
    offsets, size = (targets - sights)[..., :2], sights[..., 2:]
    offsets[..., 0] = wrap_radians(offsets[..., 0])
    return torch.cat([offsets / size, (targets[..., 2:] / size).log()], dim=-1)


def shift_boxes(boxes: Tensor, deltas: Tensor, camera: Camera) -> Tensor:
    return from_sights(shift_sights(to_sights(boxes, camera), deltas), camera)


def box_deltas(boxes: Tensor, targets: Tensor, camera: Camera) -> Tensor:
    return sight_deltas(to_sights(boxes, camera), to_sights(targets, camera))


def ground_positions(boxes: Tensor) -> Tensor:
    """[..., 2] metres from under the camera, towards azimuth 90 and towards azimuth 0."""
    rho, beta = boxes[..., 0], boxes[..., 1].deg2rad()
    return torch.stack([rho * beta.sin(), rho * beta.cos()], dim=-1)


def box_frames(boxes: Tensor, camera: Camera) -> Tensor:
    """[N, 3, 3]: the vectors from a box's centre to its right and lower edges, and the centre."""
    rho, beta, width, height = boxes.unbind(-1)
    sin, cos, zero = beta.deg2rad().sin(), beta.deg2rad().cos(), torch.zeros_like(rho)
    right = [width / 2 * cos, zero, -width / 2 * sin]
    centre = [rho * sin, camera.height_above_ground - height / 2, rho * cos]
    return torch.stack([*right, zero, height / 2, zero, *centre], dim=-1).unflatten(-1, (3, 3))


def ground_outlines(boxes: Tensor, camera: Camera, points_per_edge: int = 32) -> Tensor:
    """[N, P, 3] points from the top left corner round, clockwise. See `Camera.project_level`."""
    return _on_boxes(boxes, square_perimeter(points_per_edge), camera)


def _on_boxes(boxes: Tensor, places: Tensor, camera: Camera) -> Tensor:
    """[N, P, 3] points at [P, 2] places, which run from -1 to 1 across a box."""
    right, down, centre = box_frames(boxes, camera)[:, None].unbind(-2)
    x, y = places.to(boxes)[..., None].unbind(-2)
    return centre + x * right + y * down


def ground_corners(boxes: Tensor, camera: Camera) -> Tensor:
    """[N, 4, 3], clockwise from the top left."""
    return ground_outlines(boxes, camera, points_per_edge=1)


def enclose_ground_boxes(boxes: Tensor, camera: Camera) -> Tensor:
    """[N, 4] pixel rectangles around what the camera sees of each box, or zeros if nothing."""
    pixels, seen = camera.project_level(ground_outlines(boxes, camera))
    rectangles = enclose_seen(pixels, seen, camera)
    if (cut := ~seen.all(dim=1)).any():  # the picture's edge runs through these
        steps = torch.linspace(-1, 1, _LATTICE)
        inside = _on_boxes(boxes[cut], torch.cartesian_prod(steps, steps), camera)
        rectangles[cut] = enclose_seen(*camera.project_level(inside), camera)
    return rectangles
