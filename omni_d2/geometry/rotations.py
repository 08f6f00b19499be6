"""Directions and rotations in OpenCV's camera frame: x right, y down, z forward.

Longitude 0, latitude 0 is +z. Longitude grows towards +x, and latitude towards -y.
"""

import torch
from torch import Tensor


def cos_latitude(latitude: Tensor) -> Tensor:
    """The cosine of latitudes in degrees, of any shape, with full precision near the poles."""
    return torch.deg2rad(90 - latitude.abs()).sin()


def lonlat_to_rays(lonlat: Tensor) -> Tensor:
    """Turn [..., 2] (lon, lat) in degrees into [..., 3] unit vectors."""
    lon, lat = torch.deg2rad(lonlat).unbind(-1)
    radius = lat.cos()
    return torch.stack([radius * lon.sin(), -lat.sin(), radius * lon.cos()], dim=-1)


def rays_to_lonlat(rays: Tensor) -> Tensor:
    """Turn [..., 3] vectors of any length into [..., 2] (lon, lat) in degrees."""
    x, y, z = rays.movedim(-1, 0).contiguous()
    return torch.rad2deg(torch.stack([x.atan2(z), (-y).atan2(x.hypot(z))], dim=-1))


def rotation_matrix(lon: Tensor, lat: Tensor, roll: Tensor) -> Tensor:
    """The frame of a view that looks at (lon, lat) and is rolled about that direction.

    Args:
        lon, lat: in degrees. All three angles are broadcast to one shape [...].
        roll: in degrees, clockwise as the viewer sees it.

    Returns:
        [..., 3, 3], whose columns are the view's right, down and forward directions.
    """
    lon, lat, roll = (torch.deg2rad(angle) for angle in torch.broadcast_tensors(lon, lat, roll))
    sin_lon, cos_lon, sin_lat, cos_lat = lon.sin(), lon.cos(), lat.sin(), lat.cos()
    east = torch.stack([cos_lon, torch.zeros_like(lon), -sin_lon], dim=-1)
    south = torch.stack([sin_lat * sin_lon, cos_lat, sin_lat * cos_lon], dim=-1)
    forward = torch.stack([cos_lat * sin_lon, -sin_lat, cos_lat * cos_lon], dim=-1)
    sin, cos = roll.sin()[..., None], roll.cos()[..., None]
    return torch.stack([cos * east + sin * south, cos * south - sin * east, forward], dim=-1)


def frames_to_angles(frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The inverse of `rotation_matrix`.

    Args:
        frames: [..., 3, 3] rotations.

    Returns:
        lon, lat and roll, each [...] in degrees. At a pole, the longitude is arbitrary, and the
        roll makes up for it.
    """
    lon, lat = rays_to_lonlat(frames[..., 2]).unbind(-1)
    upright = rotation_matrix(lon, lat, torch.zeros_like(lon))
    along_east, along_south, _ = rotate(upright.mT, frames[..., 0]).unbind(-1)
    return lon, lat, torch.rad2deg(along_south.atan2(along_east))


def rotate(rotations: Tensor, vectors: Tensor) -> Tensor:
    """Apply [..., 3, 3] `rotations` to [..., 3] `vectors`, broadcast, and return [..., 3].

    It uses no matrix product, which autocast would round.
    """
    x, y, z = vectors[..., None].unbind(-2)
    return rotations[..., 0] * x + rotations[..., 1] * y + rotations[..., 2] * z


def compose(first: Tensor, second: Tensor) -> Tensor:
    """`first @ second` for [..., 3, 3] rotations, broadcast, at full precision under autocast."""
    return rotate(first[..., None, :, :], second.mT).mT
