"""Ground boxes for the labels that people draw. Where none can stand for a label, its row is NaN.

That is so for a person right under the camera, and for one whose feet are not below the horizon.
"""

import torch
from torch import Tensor

from .camera import Camera
from .ground_boxes import (
    LEAST_SIGHT,
    MOST_SIGHT,
    enclose_ground_boxes,
    from_sights,
    shift_boxes,
    wrap_radians,
)
from .rectangle_fitting import match_edges

_USUAL_ASPECT = 0.37  # of a standing person


def subdivide(polygons: Tensor, parts: int) -> Tensor:
    """Cut each edge of closed [N, P, 2] `polygons` into equal `parts`: [N, P * parts, 2]."""
    shares = torch.arange(parts).to(polygons)[:, None] / parts
    return polygons[:, :, None].lerp(polygons.roll(-1, dims=1)[:, :, None], shares).flatten(1, 2)


def fit_to_polygons(polygons: Tensor, camera: Camera) -> Tensor:
    """The tight ground boxes around polygons.

    Args:
        polygons: [N, P, 2] pixels, as (x, y). To pad one to P points, repeat a corner.
        camera: that of the image, with a height above the ground.

    Returns:
        [N, 4] ground boxes, with NaN where there is none.
    """
    parts = max(1, 64 // polygons.shape[1])
    rays, seen = camera.unproject_level(subdivide(camera.unwrapped(polygons), parts))
    x, y, z = rays.masked_fill(~seen[..., None], torch.nan).unbind(-1)
    middle = x.nansum(dim=1, keepdim=True).atan2(z.nansum(dim=1, keepdim=True))
    turns = wrap_radians(x.atan2(z) - middle)
    left, right = _extremes(turns)
    beta = middle + (left + right) / 2
    top, drop = _extremes(y / (x * beta.sin() + z * beta.cos()))
    width = 2 * ((right - left) / 2).clamp(max=1.5).tan()
    sights = torch.cat([beta, drop, width, drop - top], dim=1)
    fits = (sights >= sights.new_tensor(LEAST_SIGHT)) & (sights <= sights.new_tensor(MOST_SIGHT))
    return from_sights(sights, camera).masked_fill(~fits.all(dim=1, keepdim=True), torch.nan)


def _extremes(values: Tensor) -> tuple[Tensor, Tensor]:
    low = values.nan_to_num(torch.inf).amin(dim=1, keepdim=True)
    return low, values.nan_to_num(-torch.inf).amax(dim=1, keepdim=True)


def ellipses(boxes: Tensor) -> Tensor:
    """The ellipses inside rotated boxes, which stand for the outlines of people.

    Args:
        boxes: [N, 5], as (cx, cy, w, h) in pixels, and degrees clockwise.

    Returns:
        [N, 64, 2] polygons, in pixels.
    """
    angles = torch.arange(64).to(boxes) * (torch.pi / 32)
    centre_x, centre_y, width, height, turn = boxes[..., None].unbind(1)
    points = torch.complex(width / 2 * angles.cos(), height / 2 * angles.sin())
    points = points * torch.polar(torch.ones_like(turn), turn.deg2rad())
    return torch.view_as_real(points + torch.complex(centre_x, centre_y))


def fit_to_rotated_boxes(boxes: Tensor, camera: Camera) -> Tensor:
    """The ground boxes around the ellipses inside rotated boxes.

    Args:
        boxes: [N, 5], as (cx, cy, w, h) in pixels, and degrees clockwise, as CEPDOF has them.
        camera: that of the image, with a height above the ground.

    Returns:
        [N, 4] ground boxes, with NaN where there is none.
    """
    return fit_to_polygons(ellipses(boxes), camera)


def fit_to_rectangles(rectangles: Tensor, camera: Camera) -> Tensor:
    """The ground boxes whose enclosing rectangles are the given ones.

    Args:
        rectangles: [N, 4] XYXY pixels.
        camera: that of the image, with a height above the ground.

    Returns:
        [N, 4] ground boxes, with NaN where there is none.
    """
    low, high = rectangles.double().split(2, dim=1)
    upright = torch.cat([(low + high) / 2, high - low, torch.zeros_like(low[:, :1])], dim=1)
    boxes = fit_to_rotated_boxes(upright, camera)
    fitted = boxes[:, 0].isfinite()
    if fitted.any():
        boxes[fitted] = match_edges(
            boxes[fitted],
            rectangles[fitted].double(),
            camera,
            enclose_ground_boxes,
            shift_boxes,
            _USUAL_ASPECT,
        )
    return boxes.to(rectangles.dtype)
