"""Where objects stand on flat ground, from their boxes and the camera's height.

A box is reduced to two rays, through the middles of its lower and upper edges. A person is an
upright segment whose ends touch those edges, and whose middle lies between the box's sides. That
also holds if they lean in the box, as in the corner of a photo that looks down.
"""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from .camera import Camera
from .ground_boxes import LEAST_SIGHT
from .ordinary import is_ordinary
from .rotations import rays_to_lonlat
from .spherical_boxes import box_frames, half_angles, spherical_outlines
from .spherical_fitting import spherical_within_rectangles

PERSON_HEIGHT = 1.75  # metres, in shoes
UNDER_CAMERA = 0.35  # metres from the point under it, within which a body hides its own feet

_SHOULDERS = 0.83  # as a share of a person's height. From above, a box is centred on them
_SHORTEST, _TALLEST = 0.85, 1.25  # shares of the usual height, between which a box is a person's
_SLENDER = 2.6  # height over width, from which a short person is taken for a whole child
_LEAST_CLEARANCE = 0.4  # metres between the camera's height and a head's, for it to give a distance
_MOST_LEAN = 25.0  # degrees, up to which a pixel rectangle counts as upright
_BODY_SHAPE = 0.37  # width over height
_BODY_POWER = 1.5  # by which those add up along a slant: 1 for a rectangle, and 2 for an ellipse
_LEAST_ROLL = 0.1  # degrees, from which a spherical box is not one of a level panorama
_EDGE_PIXELS, _EDGE_SHARE = 2.0, 0.015  # a box that ends this near the picture's edge is cut


@dataclass(frozen=True)
class Extents:
    """What N boxes span. Rays are float64 unit vectors in the level frame.

    Attributes:
        feet, head: [N, 3] rays through the middles of the lower and upper edges, or a little
            inside those of a box that leans.
        middle: [N, 3] rays through the centres.
        width: [N] radians across the centres.
        feet_cut, head_cut: [N], whether the picture ends at that edge.
    """

    feet: Tensor
    head: Tensor
    middle: Tensor
    width: Tensor
    feet_cut: Tensor
    head_cut: Tensor

    @property
    def height(self) -> Tensor:
        """[N] radians from the lower edges to the upper ones."""
        return _angle_between(self.feet, self.head)


def box_extents(boxes: Tensor, spherical: Tensor | None, camera: Camera) -> Extents:
    """The extents of N objects in an image of `camera`.

    Args:
        boxes: [N, 4] XYXY pixels.
        spherical: [N, 5] boxes of the same objects in the level frame, if the detector gave them.
    """
    if spherical is not None:
        rays = _spherical_edges(spherical.double())
    else:
        rays = _rectangle_edges(boxes.double(), camera)
        is_upright = _lean(rays) < math.radians(_MOST_LEAN)
        is_upright &= rays[:, 0, 1] > rays[:, 1, 1]
        is_upright &= bool(camera.grid) or is_ordinary(camera)
        if not is_upright.all():
            fitted = spherical_within_rectangles(boxes[~is_upright].double(), camera)
            rays[~is_upright] = _spherical_edges(fitted)

    feet, head, left, right, middle = rays.unbind(1)
    least_margin = _EDGE_PIXELS * 2 * math.pi / camera.panorama_width
    margin = (least_margin + _EDGE_SHARE * _angle_between(feet, head))[:, None]
    past_feet, past_head = (
        feet - margin * _towards(feet, head),
        head - margin * _towards(head, feet),
    )
    cut = [~camera.project_level(ray)[1] for ray in (past_feet, past_head)]

    # The corners of a body that leans reach past its ends.
    corners = (_BODY_SHAPE * _lean(rays).tan().clamp(max=1)) ** _BODY_POWER
    share = (1 - (1 + corners) ** (-1 / _BODY_POWER))[:, None] / 2
    ends = F.normalize(feet.lerp(head, share)), F.normalize(head.lerp(feet, share))
    return Extents(*ends, middle, _angle_between(left, right), *cut)


def _lean(rays: Tensor) -> Tensor:
    """[N] radians by which the vertical leans in boxes with the [N, 5, 3] `rays` of their edges."""
    across = _sideways(rays[:, 0], rays[:, 1])[:, 1].abs()
    return (across / rays[:, 4, ::2].norm(dim=1).clamp(min=1e-9)).clamp(max=1).asin()


def _rectangle_edges(boxes: Tensor, camera: Camera) -> Tensor:
    """[N, 5, 3] rays: the middles of the lower, upper, left and right edges, and the centre."""
    x1, y1, x2, y2 = boxes.T
    y1, y2 = y1.clamp(min=0), y2.clamp(max=camera.height)
    if not camera.wraps:
        x1, x2 = x1.clamp(min=0), x2.clamp(max=camera.width)
    x, y = (x1 + x2) / 2, (y1 + y2) / 2
    pixels = torch.stack([x, y2, x, y1, x1, y, x2, y, x, y], dim=1).view(-1, 5, 2)
    return camera.unproject_level(pixels)[0]


def _spherical_edges(boxes: Tensor) -> Tensor:
    """As `_rectangle_edges`. An upright box spans the latitudes that its corners do."""
    half_x, half_y = half_angles(boxes[:, 2:4]).T
    corners = rays_to_lonlat(spherical_outlines(boxes, points_per_edge=1))[..., 1]
    drops = (boxes[:, 1:2] - corners).deg2rad() * (boxes[:, 4:].abs() < _LEAST_ROLL)
    down, up, zero = half_y.maximum(drops[:, 2]), half_y.maximum(-drops[:, 0]), 0 * half_x
    across = torch.stack([zero, zero, -half_x, half_x, zero], dim=1)
    along = torch.stack([down, -up, zero, zero, zero], dim=1)
    local = torch.stack([across.sin(), along.sin(), across.cos() * along.cos()], dim=2)
    return local @ box_frames(boxes).mT


def _angle_between(first: Tensor, second: Tensor) -> Tensor:
    """The [...] radians between [..., 3] rays."""
    return torch.linalg.cross(first, second).norm(dim=-1).atan2((first * second).sum(dim=-1))


def _towards(start: Tensor, end: Tensor) -> Tensor:
    """The [..., 3] unit directions in which great circles leave unit rays `start` for `end`."""
    return F.normalize(end - start * (start * end).sum(dim=-1, keepdim=True), dim=-1)


def _sideways(feet: Tensor, head: Tensor) -> Tensor:
    return F.normalize(torch.linalg.cross(feet, head), dim=-1)


def floor_positions(
    extents: Extents, is_person: Tensor, height: float, person_height: float = PERSON_HEIGHT
) -> tuple[Tensor, Tensor]:
    """Place N objects by their lower edges, or people by their heads where that is better.

    Args:
        extents: of their boxes.
        is_person: [N] bool.
        height: the camera's, in metres above the floor.
        person_height: the usual one, in metres.

    Returns:
        [N, 2] metres from under the camera, towards azimuth 90 and towards azimuth 0, with NaN
        where they are not known. And [N] bools that say which rest on the head.
    """
    feet, head, clearance = extents.feet, extents.head, height - person_height
    sideways = _sideways(feet, head)
    lean = is_person[:, None] * person_height / 2 * sideways[:, 1:2] * sideways
    by_feet = _on_level(feet, height, lean)
    by_head = _on_level(head, clearance, -lean)

    # Hidden feet put a person too far off, where the ray to the head is no longer at head height.
    distance = by_feet.norm(dim=1)
    stature = height - distance * head[:, 1] / head[:, ::2].norm(dim=1)
    width = extents.width * by_feet.norm(dim=1).hypot(height - stature / 2)
    if clearance > 0:
        is_part = (stature < _SHORTEST * person_height) & (stature < _SLENDER * width)
    else:
        is_part = stature > _TALLEST * person_height
    is_hidden = extents.feet_cut | distance.isnan() | (is_person & is_part & ~extents.head_cut)
    has_head = is_person & ~extents.head_cut & (abs(clearance) >= _LEAST_CLEARANCE)
    positions = by_feet.masked_fill(is_hidden[:, None], torch.nan)
    positions = by_head.where((is_hidden & has_head)[:, None], positions)

    is_past_nadir = (feet[:, ::2] * extents.middle[:, ::2]).sum(dim=1) <= 0
    is_under = (is_past_nadir & distance.isfinite()) | (is_person & (distance < UNDER_CAMERA))
    is_under &= ~extents.feet_cut & ~(is_person & (clearance <= 0))
    drop = height - is_person * _SHOULDERS * person_height
    from_above = _on_level(extents.middle, drop, torch.zeros_like(lean))
    positions = from_above.where(is_under[:, None], positions)
    return positions, is_person & (is_hidden | is_under) & positions[:, 0].isfinite()


def _on_level(rays: Tensor, drop: Tensor | float, offsets: Tensor) -> Tensor:
    """[N, 2]: where `rays`, moved by `offsets`, are `drop` metres below the camera, or NaN."""
    reach = (drop - offsets[:, 1]) / rays[:, 1]
    meets = (reach > 0) & (rays[:, 1].abs() >= LEAST_SIGHT[1])
    points = reach[:, None] * rays + offsets
    return points[:, ::2].masked_fill(~meets[:, None], torch.nan)
