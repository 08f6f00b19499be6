"""Shows any camera's image as a 360-degree panorama.

A lens is unwrapped in the level frame, so that what stands upright looks so. A panorama keeps its
own frame, and so its rectangles stay rectangles, also a cylinder's. If it is cropped, it gets black
around it.
"""

import functools
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from torch import Tensor

from .. import geometry
from ..detections import Detections
from ..geometry import Camera, Equirectangular, LonLatGrid
from ..geometry.rectangle_fitting import enclose_seen
from ..geometry.spherical_fitting import enclose_spherical_boxes
from ..geometry.wrapped_boxes import nearest_turn, rectangle_area
from .reprojection import Reprojection
from .resampling import resize
from .viewer import Viewer

_LEAST_IN_VIEW = 0.3  # the share of a detection that the camera must see

_reprojection = functools.lru_cache(maxsize=4)(Reprojection)


@dataclass(frozen=True)
class PanoramaViewer(Viewer):
    """For a network without a seam, which searches a panorama like `panorama`."""

    panorama: Equirectangular

    def view_camera(self, camera: Camera) -> Equirectangular:
        return replace(self.panorama, mount=camera.mount) if camera.grid else self.panorama

    def resample(self, image: np.ndarray, camera: Camera, view: Camera) -> np.ndarray:
        if _differ_in_size_alone(camera, view):
            return resize(image, view.width, view.height)
        camera = camera.resized(image.shape[1], len(image))
        if camera.grid and view.grid and camera.grid.has_even_rows:
            return _pasted(image, camera.grid, view.grid)
        return _reprojection(camera, view).image(image)

    def carry_in(self, objects: Detections) -> Detections:
        """Halves are joined, and objects that the view does not show are dropped."""
        objects = objects.joined()
        view = self.view_camera(objects.camera)
        if grid := objects.camera.grid:
            boxes = geometry.wrap_boxes(_regridded(objects.boxes, grid, view), view.width)
            boxes[:, 1::2].clamp_(0, view.height)
        else:
            objects = replace(objects, spherical=objects.spherical_boxes())
            boxes = enclose_spherical_boxes(objects.spherical_boxes(), view)
        return replace(objects, camera=view, boxes=boxes)[rectangle_area(boxes) > 0]

    def carry_back(self, found: Detections, camera: Camera) -> Detections:
        """Of what was `found`, what `camera` hardly sees is dropped. A lens adds `spherical`."""
        if _differ_in_size_alone(camera, found.camera):
            return found.stretched_to(camera)
        if camera.grid and found.camera.grid:
            boxes, in_view = _onto_grid(found.boxes, found.camera.grid, camera.grid)
            found = replace(found, camera=camera, boxes=boxes)
        else:
            spherical = found.spherical_boxes()
            pixels, seen = camera.project_level(geometry.spherical_outlines(spherical, 16))
            boxes, in_view = enclose_seen(pixels, seen, camera), seen.float().mean(dim=1)
            found = replace(found, camera=camera, boxes=boxes, spherical=spherical)
        return found[in_view >= _LEAST_IN_VIEW]


def _differ_in_size_alone(camera: Camera, view: Camera) -> bool:
    return camera.wraps and camera.resized(view.width, view.height) == view


def _regridded(boxes: Tensor, source: LonLatGrid, target: LonLatGrid) -> Tensor:
    return target.to_pixels(source.to_lonlat(boxes.view(-1, 2, 2))).flatten(1)


def _onto_grid(boxes: Tensor, view: LonLatGrid, camera: LonLatGrid) -> tuple[Tensor, Tensor]:
    """The boxes clipped to the camera's image, and the share of each that is left."""
    frame = boxes.new_tensor([0, 0, camera.width, camera.height])
    whole = nearest_turn(_regridded(boxes, view, camera), frame, camera.panorama_width)
    clipped = whole.clamp(min=0).minimum(frame[2:].repeat(2))
    if camera.wraps:
        clipped[:, ::2] = geometry.wrap_boxes(whole, camera.width)[:, ::2]
    return clipped, rectangle_area(clipped) / rectangle_area(whole)


def _pasted(image: np.ndarray, camera: LonLatGrid, view: LonLatGrid) -> np.ndarray:
    whole = torch.tensor([[0.0, 0, camera.width, camera.height]], dtype=torch.float64)
    left, top, right, bottom = _regridded(whole, camera, view)[0].round().long().tolist()
    first, last = max(top, 0), min(bottom, view.height)
    picture = np.zeros((view.height, view.width, 3), np.uint8)
    if first < last and left < right:
        scaled = cv2.resize(image, (right - left, bottom - top), interpolation=cv2.INTER_AREA)
        picture[first:last, np.arange(left, right) % view.width] = scaled[first - top : last - top]
    return picture
