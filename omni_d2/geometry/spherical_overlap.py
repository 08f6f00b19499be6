"""The exact overlap of spherical boxes, batched and differentiable.

In the frame of box a, take the azimuth phi = atan2(x, z) and the height s = y of a unit ray. The
area element is dphi ds, and box a is |phi| <= half_x, |s| <= S(phi). By Green's theorem, the
shared area is the integral of clamp(s, -S, S) dphi along the four edges of box b, over the part
of them with |phi| <= half_x. Each edge is at most three pieces (past one side of a, inside it,
past a side again), and each piece has a closed form. The integrand is continuous, so edges that
coincide need no special case.

Boxes are held as [5, K] rows and edges as [4, K], for K pairs.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from .rotations import cos_latitude, lonlat_to_rays
from .spherical_boxes import half_angles, spherical_area, with_roll
from .wrapped_boxes import intersection_over_union

Vector = tuple[Tensor, Tensor, Tensor]

_CPU_PAIRS_PER_CHUNK = 2**15  # keeps the intermediate values in the cache
_PAIRS_PER_BLOCK = 2**21  # bounds the memory of finding the pairs that can overlap


def spherical_iou(a: Tensor, b: Tensor, aligned: bool = False) -> Tensor:
    """The exact intersection over union of spherical boxes.

    Args:
        a: [N, 4 or 5], as (lon, lat, fov_x, fov_y[, roll]) in degrees.
        b: [M, 4 or 5], in the same frame.
        aligned: compare only row i of `a` with row i of `b`, so M must equal N.

    Returns:
        [N, M], or [N] if aligned, in float32 or better.
    """
    return _over_near_pairs(_paired_iou, a, b, aligned)


def spherical_intersection(a: Tensor, b: Tensor, aligned: bool = False) -> Tensor:
    """The exact area that spherical boxes share.

    Args:
        a: [N, 4 or 5], as (lon, lat, fov_x, fov_y[, roll]) in degrees.
        b: [M, 4 or 5], in the same frame.
        aligned: compare only row i of `a` with row i of `b`, so M must equal N.

    Returns:
        [N, M] steradians, or [N] if aligned.
    """
    return _over_near_pairs(lambda a, b: _paired_areas(a, b)[0], a, b, aligned)


def _over_near_pairs(
    function: Callable[[Tensor, Tensor], Tensor], a: Tensor, b: Tensor, aligned: bool
) -> Tensor:
    """`function` of the pairs whose bounding caps meet, and 0 for the others."""
    a, b = with_roll(a), with_roll(b)
    if a.ndim != 2 or b.ndim != 2 or (aligned and len(a) != len(b)):
        raise ValueError(
            f"Expected two lists of boxes{' of one length' if aligned else ''}, "
            f"got shapes {tuple(a.shape)} and {tuple(b.shape)}"
        )
    dtype = torch.promote_types(a.dtype, b.dtype)
    a, b = a.to(dtype), b.to(dtype)
    chunk = _CPU_PAIRS_PER_CHUNK if a.is_cpu else _PAIRS_PER_BLOCK

    def evaluate(near: Tensor, a: Tensor, b: Tensor) -> Tensor:
        pairs = near.flatten().nonzero()[:, 0]
        values = []
        for part in pairs.split(chunk):
            i, j = (part, part) if aligned else (part // len(b), part % len(b))
            values.append(function(a.index_select(0, i).T, b.index_select(0, j).T))
        return a.new_zeros(near.numel()).index_copy_(0, pairs, torch.cat(values)).view(near.shape)

    with torch.autocast(a.device.type, enabled=False):
        if aligned:
            blocks = zip(a.split(4 * chunk), b.split(4 * chunk), strict=True)
            return torch.cat([evaluate(_near_aligned(*block), *block) for block in blocks])
        rows = max(1, _PAIRS_PER_BLOCK // max(1, len(b)))
        return torch.cat([evaluate(_near_pairwise(part, b), part, b) for part in a.split(rows)])


def _cap_radius(fov_x: Tensor, fov_y: Tensor) -> Tensor:
    return (half_angles(fov_x).tan().square() + half_angles(fov_y).tan().square()).sqrt().atan()


def _caps_meet(cos_distance: Tensor, reach: Tensor) -> Tensor:
    # Written as a negation so that NaN input gives NaN output, not 0.
    return ~(cos_distance < reach.clamp(max=math.pi).cos() - 1e-6)


@torch.no_grad()
def _near_aligned(a: Tensor, b: Tensor) -> Tensor:
    a, b = a.T.contiguous(), b.T.contiguous()
    (lon_a, lat_a), (lon_b, lat_b) = a[:2].deg2rad(), b[:2].deg2rad()
    cos_distance = lat_a.sin() * lat_b.sin() + lat_a.cos() * lat_b.cos() * (lon_a - lon_b).cos()
    return _caps_meet(cos_distance, _cap_radius(a[2], a[3]) + _cap_radius(b[2], b[3]))


@torch.no_grad()
def _near_pairwise(a: Tensor, b: Tensor) -> Tensor:
    # In float64, which no setting trades for speed in a matrix product.
    cos_distance = lonlat_to_rays(a[:, :2].double()) @ lonlat_to_rays(b[:, :2].double()).T
    reach = _cap_radius(a[:, 2:3], a[:, 3:4]) + _cap_radius(b[:, 2], b[:, 3])
    return _caps_meet(cos_distance.to(a.dtype), reach)


def _paired_iou(a: Tensor, b: Tensor) -> Tensor:
    return intersection_over_union(*_paired_areas(a, b))


def _paired_areas(a: Tensor, b: Tensor) -> Vector:
    """The shared area, and the area of each box."""
    a, b = a.contiguous(), b.contiguous()
    area_a, area_b = spherical_area(a.T), spherical_area(b.T)
    shared = _green_integral(*_edges(a, b), half_angles(a[2:4]))
    return shared.clamp(min=0).minimum(area_a.minimum(area_b)), area_a, area_b


def _relative_frame(a: Tensor, b: Tensor) -> Vector:
    """The right, down and forward directions of b in the frame of a, each [3, K].

    Built from differences of angles, so that tiny boxes keep their precision in float32.
    """
    half_turns = 180 * ((b[0] - a[0]).detach() / 360).round()
    lon = torch.deg2rad((b[0] - half_turns) - (a[0] + half_turns))
    lat = torch.deg2rad(b[1] - a[1])
    sin_lon, versine = lon.sin(), 2 * (lon / 2).sin().square()
    sin_lat, cos_lat = lat.sin(), lat.cos()
    sin_a, cos_a = a[1].deg2rad().sin(), cos_latitude(a[1])
    sin_b, cos_b = b[1].deg2rad().sin(), cos_latitude(b[1])
    sin_term, cos_term = sin_a * versine, cos_a * versine
    # Rows are b's east, south and forward; x, y and z are a's.
    x = torch.stack([1 - versine, sin_b * sin_lon, cos_b * sin_lon])
    y = torch.stack([-sin_a * sin_lon, cos_lat - sin_term * sin_b, -sin_lat - sin_term * cos_b])
    z = torch.stack([-cos_a * sin_lon, sin_lat - cos_term * sin_b, cos_lat - cos_term * cos_b])
    east, south, forward = torch.stack([*_rolled(x, y, a[4]), z], dim=1)
    return *_rolled(east, south, b[4]), forward


def _rolled(right: Tensor, down: Tensor, roll: Tensor) -> tuple[Tensor, Tensor]:
    angle = roll.deg2rad()
    sin, cos = angle.sin(), angle.cos()
    return (cos * right).addcmul(sin, down), (cos * down).addcmul(sin, right, value=-1)


def _edges(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """The edges of b in the frame of a: `middle + t * step` for |t| <= 1, each [3, 4, K]."""
    right, down, forward = _relative_frame(a, b)
    tan_x, tan_y = half_angles(b[2:4]).tan()
    right, down = right * tan_x, down * tan_y
    sides = torch.stack([down, right, -down, -right], dim=1)
    return forward[:, None] + sides, sides.roll(-1, dims=1)


def _between_planes(middle: Tensor, step: Tensor, axis: int, half: Tensor) -> tuple[Tensor, Tensor]:
    """The range of t in which |coordinate| <= z tan(half). It is empty where start > end."""
    tangent, starts, ends = half.tan(), [], []
    for side in (1, -1):
        value = (side * middle[axis]).addcmul(middle[2], tangent)
        slope = (side * step[axis]).addcmul(step[2], tangent)
        slope = slope.abs().clamp(min=1e-12).copysign(slope)
        crossing = (-value / slope).clamp(-1, 1)
        if crossing.requires_grad:
            # Along a plane, the crossing's place has no bearing on the area, and no derivative.
            along = slope.abs() < 1e-4 * step.abs().amax(dim=0)
            crossing = torch.where(along, crossing.detach(), crossing)
        direction = slope.sign()
        starts.append(crossing.minimum(direction))
        ends.append(crossing.maximum(direction))
    return torch.maximum(*starts), torch.minimum(*ends)


def _green_integral(middle: Tensor, step: Tensor, half: Tensor) -> Tensor:
    start, end = _between_planes(middle, step, 0, half[0])
    end = end.maximum(start)
    enter, leave = _between_planes(middle, step, 1, half[1])
    enter = enter.clamp(start, end)
    leave = leave.clamp(enter, end)

    sin_x, sin_y = half.sin()
    points, under_side = [], []
    for t in (start, enter, leave, end):
        x, y, z = middle.addcmul(step, t)
        radius_squared = (x * x).addcmul(z, z).clamp(min=1e-20)
        radius = radius_squared.sqrt()
        sin_phi = (x / radius).clamp(-sin_x, sin_x)
        points.append((sin_phi, y, z, radius, radius_squared))
        under_side.append((sin_y * sin_phi).asin())  # the antiderivative of S

    before = (under_side[1] - under_side[0]) * points[0][1].sign()
    after = (under_side[3] - under_side[2]) * points[3][1].sign()
    inside = _under_arc(points[1], points[2]) * (leave - enter).sign()
    # Not 0 only if b contains a pole of this frame, where the meridians end inside it.
    around_pole = (under_side[3] - under_side[0]).sum(dim=0).abs()
    return (before + inside + after).sum(dim=0) + around_pole


def _arc_end(sin_phi: Tensor, y: Tensor, z: Tensor, radius: Tensor, squared: Tensor) -> Vector:
    """The sine and cosine of a point's azimuth, and the tangent of half its elevation."""
    return sin_phi, z / radius, y / (radius + squared.addcmul(y, y).sqrt())


def _under_arc(first: tuple[Tensor, ...], second: tuple[Tensor, ...]) -> Tensor:
    """The signed area between a great-circle arc and the equator y = 0."""
    sin_1, cos_1, rise_1 = _arc_end(*first)
    sin_2, cos_2, rise_2 = _arc_end(*second)
    denominator = ((cos_1 + cos_2) * (1 + rise_1 * rise_2)).clamp(min=1e-7)
    return 2 * ((sin_2 - sin_1) * (rise_1 + rise_2) / denominator).atan()
