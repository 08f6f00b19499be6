"""The pixels that ground boxes cover and share, by quadrature.

A ground box spans an interval of azimuth, and at each azimuth an interval of elevation. So does
the part that two boxes share. It is cut into a few slices of azimuth, and a summed-area table of
the camera's visible pixels, over azimuth and elevation, counts the pixels of each slice.
"""

import functools

import torch
import torch.nn.functional as F
from torch import Tensor

from .camera import Camera
from .ground_boxes import to_sights, wrap_radians
from .rotations import lonlat_to_rays
from .wrapped_boxes import intersection_over_union

_CELLS_PER_DEGREE = 4
_SLICES = 6
_CHUNK = 4096  # boxes or pairs at a time, which keeps the work in the cache
_REACH = 1.5 * torch.pi  # the table runs a quarter turn past the seam, both ways


@functools.lru_cache(maxsize=8)
def _pixel_table(camera: Camera, device: torch.device) -> Tensor:
    """[1, 1, down, azimuth]: how many pixels lie above and to the left of each direction."""
    azimuths = torch.linspace(-180, 180, 360 * _CELLS_PER_DEGREE + 1)
    elevations = torch.linspace(90, -90, 180 * _CELLS_PER_DEGREE + 1)
    directions = torch.stack(torch.meshgrid(azimuths, elevations, indexing="xy"), dim=-1)
    pixels, seen = camera.project_level(lonlat_to_rays(directions))
    falling = camera.offsets(pixels[:-1, :-1], pixels[1:, 1:])
    rising = camera.offsets(pixels[1:, :-1], pixels[:-1, 1:])
    areas = (falling[..., 0] * rising[..., 1] - falling[..., 1] * rising[..., 0]).abs() / 2
    visible = F.avg_pool2d(seen[None].float(), 2, stride=1)[0]
    # A cell on the rim may have a corner that projects anywhere. It takes a whole neighbour's area.
    whole = areas.where(visible == 1, 0)
    areas = whole.where(visible == 1, F.max_pool2d(whole[None], 3, 1, 1)[0] * visible)
    quarter = 90 * _CELLS_PER_DEGREE
    areas = torch.cat([areas[:, -quarter:], areas, areas[:, :quarter]], dim=1).double()
    return F.pad(areas.cumsum(0).cumsum(1), (1, 0, 1, 0))[None, None].to(device)


def _shared_pixels(sights: Tensor, camera: Camera) -> Tensor:
    """[N]: the pixels inside all K boxes of [K, N, 4] sights, whose azimuths lie together."""
    beta, drop, width, height = sights[:, None].unbind(-1)  # [K, 1, N]
    half = (width / 2).atan()
    left, right = (beta - half).amax(dim=0), (beta + half).amin(dim=0)
    shares = torch.linspace(0, 1, _SLICES + 1, dtype=sights.dtype, device=sights.device)[:, None]
    edges = left + shares * (right - left).clamp(min=0)
    cosines = ((edges[1:] + edges[:-1]) / 2 - beta).cos()
    top, bottom = ((drop - height) * cosines).amax(dim=0), (drop * cosines).amin(dim=0)
    rows = torch.stack([top, bottom.maximum(top)]).atan() / (torch.pi / 2)
    columns = torch.stack([edges[:-1], edges[1:]]) / _REACH
    table = _pixel_table(camera, sights.device)
    corners = table.new_empty(2, 2, *top.shape, 2)
    corners[..., 0], corners[..., 1] = columns, rows[:, None]
    sums = F.grid_sample(table, corners.view(1, 1, -1, 2), "bilinear", "border", True)
    sums = sums.view(2, 2, *top.shape)
    return ((sums[1, 1] - sums[1, 0]) - (sums[0, 1] - sums[0, 0])).sum(dim=0).clamp(min=0)


def _count(sights: Tensor, camera: Camera) -> Tensor:
    parts = sights.split(_CHUNK, dim=1)
    return torch.cat([_shared_pixels(part, camera) for part in parts]).to(sights.dtype)


def _sights(boxes: Tensor, camera: Camera) -> Tensor:
    """A row of NaN, which stands for no box, gets no width."""
    sights = to_sights(boxes.to(torch.promote_types(boxes.dtype, torch.float32)), camera)
    sights[..., 0] = wrap_radians(sights[..., 0])
    return sights.nan_to_num(0)


def ground_area(boxes: Tensor, camera: Camera) -> Tensor:
    """How many pixels of the image each ground box covers.

    Args:
        boxes: [..., 4], as (rho, beta, w, h) in metres, with beta in degrees. NaN covers none.
        camera: that of the image, with a height above the ground.

    Returns:
        [...] pixels.
    """
    return _count(_sights(boxes, camera).reshape(1, -1, 4), camera).view(boxes.shape[:-1])


def ground_intersection(a: Tensor, b: Tensor, camera: Camera) -> Tensor:
    """How many pixels of the image two ground boxes share.

    Args:
        a, b: [..., 4] ground boxes, broadcast.
        camera: that of the image, with a height above the ground.

    Returns:
        [...] pixels.
    """
    first, second = _sights(a, camera), _sights(b, camera)
    turn = wrap_radians(second[..., 0] - first[..., 0])
    near = turn.abs() < (first[..., 2] / 2).atan() + (second[..., 2] / 2).atan()
    pairs = torch.stack([side[near] for side in torch.broadcast_tensors(first, second)])
    pairs[1, :, 0] = pairs[0, :, 0] + turn[near]
    return torch.zeros_like(turn).masked_scatter(near, _count(pairs, camera))


def ground_iou(a: Tensor, b: Tensor, camera: Camera, aligned: bool = False) -> Tensor:
    """The intersection over union of the pixels that the camera sees of ground boxes.

    Args:
        a: [N, 4], as (rho, beta, w, h) in metres, with beta in degrees.
        b: [M, 4], likewise.
        camera: that of the image, with a height above the ground.
        aligned: compare `a` and `b` row by row. They may then be any [..., 4], and are broadcast.

    Returns:
        [N, M], or [...] if aligned.
    """
    a = a if aligned else a[:, None]
    shared = ground_intersection(a, b, camera)
    areas = ground_area(torch.cat([a.reshape(-1, 4), b.reshape(-1, 4)]), camera)
    of_a, of_b = areas.split([a.numel() // 4, b.numel() // 4])
    return intersection_over_union(shared, of_a.view(a.shape[:-1]), of_b.view(b.shape[:-1]))
