"""From any camera's image and labels to the panorama that a network sees, and detections back.

A lens is unwrapped in its level frame, so that what stands upright looks so. A cropped panorama
gets black around it.
"""

import functools
from dataclasses import replace

import cv2
import numpy as np
import torch
from detectron2.structures import Boxes, Instances
from torch import Tensor

from .. import geometry
from ..geometry import Camera, Equirectangular, LonLatGrid
from ..geometry.spherical_fitting import enclose_spherical_boxes
from ..geometry.wrapped_boxes import nearest_turn, rectangle_area
from ..views.reprojection import Reprojection
from ..views.resampling import resize
from .objects import ImageObjects, Objects

_LEAST_IN_VIEW = 0.3  # of a detection
_reprojection = functools.lru_cache(maxsize=4)(Reprojection)


def is_resized_to(camera: Camera, panorama: Equirectangular) -> bool:
    return isinstance(camera, Equirectangular) and camera.latitude == panorama.latitude


def full_width(camera: Camera) -> int:
    """The width of a panorama that keeps the camera's detail."""
    if isinstance(camera, LonLatGrid):
        return round(camera.width * 360 / camera.west_and_span[1])
    return 2 * max(camera.width, camera.height)


def unwrap_image(image: np.ndarray, camera: Camera, panorama: Equirectangular) -> np.ndarray:
    """`image` may have any size."""
    if is_resized_to(camera, panorama):
        return resize(image, panorama.width, panorama.height)
    camera = camera.resized(image.shape[1], len(image))
    if not isinstance(camera, LonLatGrid):
        return _reprojection(camera, panorama).image(image)
    whole = torch.tensor([[0.0, 0, camera.width, camera.height]], dtype=torch.float64)
    left, top, right, bottom = _regridded(whole, camera, panorama)[0].round().long().tolist()
    unwrapped = np.zeros((panorama.height, panorama.width, 3), np.uint8)
    if (first := max(top, 0)) < (last := min(bottom, panorama.height)) and left < right:
        scaled = cv2.resize(image, (right - left, bottom - top), interpolation=cv2.INTER_AREA)
        columns = np.arange(left, right) % panorama.width
        unwrapped[first:last, columns] = scaled[first - top : last - top]
    return unwrapped


def unwrap_objects(objects: ImageObjects, panorama: Equirectangular) -> Objects:
    """Those that the panorama does not show are dropped."""
    if isinstance(camera := objects.camera, LonLatGrid):
        boxes = geometry.wrap_boxes(_regridded(objects.boxes, camera, panorama), panorama.width)
        boxes[:, 1::2].clamp_(0, panorama.height)
    else:
        boxes = geometry.spherical_to_wrapped(objects.spherical_boxes(), panorama)
    unwrapped = Objects(**vars(replace(objects, camera=panorama, boxes=boxes)))
    return unwrapped[rectangle_area(boxes) > 0]


def wrap_detections(found: Instances, panorama: Equirectangular, camera: Camera) -> Instances:
    """In the camera's pixels. With a lens, they get `pred_spherical_boxes` and `pred_outlines`."""
    fields, boxes = found.get_fields(), found.pred_boxes.tensor
    size = boxes.new_tensor([camera.width, camera.height] * 2)
    if isinstance(camera, LonLatGrid):
        whole = _regridded(boxes, panorama, camera)
        whole = nearest_turn(whole, size * size.new_tensor([0, 0, 1, 1]), full_width(camera))
        boxes = whole.clamp(min=0).minimum(size)
        if camera.wraps:
            boxes[:, ::2] = geometry.wrap_boxes(whole, camera.width)[:, ::2]
        in_view = rectangle_area(boxes) / rectangle_area(whole)
    else:
        spherical = ImageObjects.from_detections(found, panorama).spherical_boxes().to(boxes)
        pixels, seen = camera.project_level(geometry.spherical_outlines(spherical, 16))
        outlines = pixels.masked_fill(~seen[..., None], torch.nan)
        fields = fields | {"pred_spherical_boxes": spherical, "pred_outlines": outlines}
        boxes, in_view = enclose_spherical_boxes(spherical, camera), seen.float().mean(dim=1)
    wrapped = Instances((camera.height, camera.width), **fields | {"pred_boxes": Boxes(boxes)})
    return wrapped[in_view >= _LEAST_IN_VIEW]


def _regridded(boxes: Tensor, source: LonLatGrid, target: LonLatGrid) -> Tensor:
    return target.to_pixels(source.to_lonlat(boxes.view(-1, 2, 2))).flatten(1)
