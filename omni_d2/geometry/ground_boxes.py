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
    """Bring angles in radians, of any shape, into [-pi, pi)."""
    return (angles + torch.pi) % (2 * torch.pi) - torch.pi


def to_sights(boxes: Tensor, camera: Camera) -> Tensor:
    """The [..., 4] sights of [..., 4] ground boxes, from the height at which `camera` stands."""
    rho, beta, width, height = boxes.unbind(-1)
    drop = camera.height_above_ground / rho
    return torch.stack([beta.deg2rad(), drop, width / rho, height / rho], dim=-1)


def from_sights(sights: Tensor, camera: Camera) -> Tensor:
    """The inverse of `to_sights`. Sights are first clamped to `LEAST_SIGHT` and `MOST_SIGHT`."""
    sights = sights.clamp(sights.new_tensor(LEAST_SIGHT), sights.new_tensor(MOST_SIGHT))
    beta, drop, width, height = sights.unbind(-1)
    rho = camera.height_above_ground / drop
    return torch.stack([rho, wrap_radians(beta).rad2deg(), width * rho, height * rho], dim=-1)


def shift_sights(sights: Tensor, deltas: Tensor) -> Tensor:
    """Move and scale sights.

    Args:
        sights: [..., 4].
        deltas: [..., 4], broadcast: the step to the right in widths, that of the feet downwards
            in heights, and the logarithms of the factors for width and height.

    Returns:
        [..., 4] sights, not clamped.
    """
    place, size = sights[..., :2], sights[..., 2:]
    return torch.cat([place + deltas[..., :2] * size, size * deltas[..., 2:].exp()], dim=-1)


def sight_deltas(sights: Tensor, targets: Tensor) -> Tensor:
    """The [..., 4] deltas with which `shift_sights` takes [..., 4] `sights` to `targets`."""
    offsets, size = (targets - sights)[..., :2], sights[..., 2:]
    offsets[..., 0] = wrap_radians(offsets[..., 0])
    return torch.cat([offsets / size, (targets[..., 2:] / size).log()], dim=-1)


def shift_boxes(boxes: Tensor, deltas: Tensor, camera: Camera) -> Tensor:
    """Move and scale ground boxes, as `shift_sights` does their sights.

    Args:
        boxes: [..., 4] ground boxes.
        deltas: [..., 4], broadcast. See `shift_sights`.
        camera: gives the height above the ground.

    Returns:
        [..., 4] ground boxes, whose sights lie between `LEAST_SIGHT` and `MOST_SIGHT`.
    """
    return from_sights(shift_sights(to_sights(boxes, camera), deltas), camera)


def box_deltas(boxes: Tensor, targets: Tensor, camera: Camera) -> Tensor:
    """The inverse of `shift_boxes`.

    Args:
        boxes, targets: [..., 4] ground boxes, broadcast.
        camera: gives the height above the ground.

    Returns:
        The [..., 4] deltas that take `boxes` to `targets`.
    """
    return sight_deltas(to_sights(boxes, camera), to_sights(targets, camera))


def ground_positions(boxes: Tensor) -> Tensor:
    """Where [..., 4] ground boxes stand.

    Returns:
        [..., 2] metres from the point under the camera, towards azimuth 90 and towards azimuth 0.
    """
    rho, beta = boxes[..., 0], boxes[..., 1].deg2rad()
    return torch.stack([rho * beta.sin(), rho * beta.cos()], dim=-1)


def box_frames(boxes: Tensor, camera: Camera) -> Tensor:
    """The planes of ground boxes, in metres in the level frame.

    Args:
        boxes: [N, 4] ground boxes.
        camera: gives the height above the ground.

    Returns:
        [N, 3, 3]. Its rows are the vectors from a box's centre to its right edge and to its lower
        edge, and the centre itself.
    """
    rho, beta, width, height = boxes.unbind(-1)
    sin, cos, zero = beta.deg2rad().sin(), beta.deg2rad().cos(), torch.zeros_like(rho)
    right = [width / 2 * cos, zero, -width / 2 * sin]
    centre = [rho * sin, camera.height_above_ground - height / 2, rho * cos]
    return torch.stack([*right, zero, height / 2, zero, *centre], dim=-1).unflatten(-1, (3, 3))


def ground_outlines(boxes: Tensor, camera: Camera, points_per_edge: int = 32) -> Tensor:
    """Sample the edges of ground boxes, clockwise from the top left corner.

    Args:
        boxes: [N, 4] ground boxes.
        camera: gives the height above the ground.
        points_per_edge: 1 gives the corners alone.

    Returns:
        [N, 4 * points_per_edge, 3] metres in the level frame, which `Camera.project_level` takes.
    """
    return _on_boxes(boxes, square_perimeter(points_per_edge), camera)


def _on_boxes(boxes: Tensor, places: Tensor, camera: Camera) -> Tensor:
    """[N, P, 3] points at [P, 2] places, which run from -1 to 1 across a box."""
    right, down, centre = box_frames(boxes, camera)[:, None].unbind(-2)
    x, y = places.to(boxes)[..., None].unbind(-2)
    return centre + x * right + y * down


def ground_corners(boxes: Tensor, camera: Camera) -> Tensor:
    """The [N, 4, 3] corners of [N, 4] ground boxes, in the order and frame of `ground_outlines`."""
    return ground_outlines(boxes, camera, points_per_edge=1)


def enclose_ground_boxes(boxes: Tensor, camera: Camera) -> Tensor:
    """The rectangle around what the camera sees of each ground box.

    Args:
        boxes: [N, 4] ground boxes.
        camera: that of the image, with a height above the ground.

    Returns:
        [N, 4] XYXY pixels, wrapped on a panorama, with zeros for a box that is out of view.
    """
    pixels, seen = camera.project_level(ground_outlines(boxes, camera))
    rectangles = enclose_seen(pixels, seen, camera)
    cut = ~seen.all(dim=1)  # the picture's edge runs through these
    if cut.any():
        steps = torch.linspace(-1, 1, _LATTICE)
        inside = _on_boxes(boxes[cut], torch.cartesian_prod(steps, steps), camera)
        rectangles[cut] = enclose_seen(*camera.project_level(inside), camera)
    return rectangles
