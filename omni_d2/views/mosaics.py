"""One training picture, pieced together from the surroundings of objects in many images.

Most of a panorama or a fisheye image is sky, floor or wall. A mosaic shows a network several times
as many objects for the same cost, each at a random distance.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator

from ..detections import Detections
from ..geometry import Camera
from ..geometry.wrapped_boxes import rectangle_area

_MARGIN = (24, 72)  # pixels around an object in its cell, both sides together
_CONTEXT = (1.1, 1.7)  # a cell's sides before that margin, over those of its object
_OVERHANG = 0.1  # the share of an object that its cell may cut off
_LEAST_SIDE = 48  # of a cell, in pixels
_LEAST_SHOWN = 0.5  # an object of which a cell shows a smaller share is ignored
_TRIES = 3  # to find an object that fits what is left of a column
_OUTSIDE = (104, 116, 124)  # ImageNet's mean in BGR, which is what a network pads with


class Scene(NamedTuple):
    """A BGR `image` at the scale of its view, and its `objects`.

    Attributes:
        rows, view_rows: rising rows of the image, from its top to its bottom, and where the view
            has them. They differ if the view is squeezed.
    """

    image: np.ndarray
    objects: Detections
    rows: np.ndarray
    view_rows: np.ndarray


@dataclass(frozen=True)
class Focus:
    """A place in a `scene`, as the view would show it from another distance.

    Attributes:
        box: [4] XYXY pixels of the scene's image.
        zoom: [2] factors along x and y.
        pivot: the row that the zoom leaves in place, as it would the horizon.
    """

    scene: Scene
    box: np.ndarray
    zoom: np.ndarray
    pivot: float

    def moved(self, boxes: np.ndarray) -> np.ndarray:
        """[N, 4] XYXY `boxes` of the scene after the zoom. In x, 0 is the middle of the place."""
        offset = (boxes[:, 0] + boxes[:, 2] - self.box[0] - self.box[2]) / 2
        if self.scene.objects.camera.wraps:
            width = self.scene.image.shape[1]
            offset = (offset + width / 2) % width - width / 2
        half = (boxes[:, 2] - boxes[:, 0]) / 2
        rows = self.pivot + (boxes[:, 1::2] - self.pivot) * self.zoom[1]
        top, bottom = np.interp(rows, self.scene.rows, self.scene.view_rows).T
        left, right = (offset - half) * self.zoom[0], (offset + half) * self.zoom[0]
        return np.column_stack([left, top, right, bottom])

    def picture(self, corner: np.ndarray, width: int, height: int) -> np.ndarray:
        """The [height, width, 3] window with that [2] `corner`, in the coordinates of `moved`."""
        (image, objects, rows, view_rows), (left, top) = self.scene, corner
        x = (left + np.arange(width) + 0.5) / self.zoom[0] + self.box[::2].mean() - 0.5
        if objects.camera.wraps:
            x = (x % image.shape[1]).clip(max=image.shape[1] - 1)
        far = len(image) * (1 + self.zoom[1])  # a row that no zoom brings into the image
        y = np.interp(top + np.arange(height) + 0.5, view_rows, rows, -far, far)
        y = self.pivot + (y - self.pivot) / self.zoom[1] - 0.5
        map_x, map_y = np.meshgrid(x.astype(np.float32), y.astype(np.float32))
        return cv2.remap(image, map_x, map_y, cv2.INTER_LINEAR, borderValue=_OUTSIDE)


class _Cell(NamedTuple):
    focus: Focus
    left: int
    top: int
    width: int
    height: int


def piece_together(
    draw: Callable[[], Focus],
    recolour: Callable[[np.ndarray], np.ndarray],
    camera: Camera,
    random: Generator,
) -> tuple[np.ndarray, Detections]:
    """A BGR mosaic of the size of `camera`, and its objects. Those that are mostly cut are ignored.

    Args:
        draw: gives a new place to show at each call.
        recolour: changes the picture of one cell.
    """
    image, parts = np.empty((camera.height, camera.width, 3), np.uint8), []
    for cell in _cells(draw, camera.width, camera.height, random):
        corner = _window(cell, random)
        picture = cell.focus.picture(corner, cell.width, cell.height)
        image[cell.top :, cell.left :][: cell.height, : cell.width] = recolour(picture)
        parts.append(_objects_in(cell, corner, camera))
    return image, Detections.cat(parts)


def _cells(draw: Callable[[], Focus], width: int, height: int, random: Generator) -> list[_Cell]:
    """Columns from left to right. The first place drawn for each one sets its width."""

    def sized() -> tuple[Focus, int, int]:
        focus = draw()
        box = focus.moved(focus.box[None])[0]
        sides = (box[2:] - box[:2]) * random.uniform(*_CONTEXT, 2) + random.uniform(*_MARGIN, 2)
        return focus, max(round(sides[0]), _LEAST_SIDE), max(round(sides[1]), _LEAST_SIDE)

    cells, left = [], 0
    while left < width:
        focus, column_width, rows = sized()
        if left + column_width > width - _LEAST_SIDE:
            column_width = width - left
        stack, used = [(focus, rows)], rows
        misses = 0
        while misses < _TRIES and used <= height - _LEAST_SIDE:
            focus, columns, rows = sized()
            if columns <= column_width + _MARGIN[0] and used + rows <= height + _MARGIN[0]:
                stack.append((focus, rows))
                used += rows
            else:
                misses += 1
        edges = np.cumsum([0, *(rows for _, rows in stack)]) * height // used
        for (focus, _), top, bottom in zip(stack, edges, edges[1:], strict=False):
            cells.append(_Cell(focus, left, int(top), column_width, int(bottom - top)))
        left += column_width
    return cells


def _window(cell: _Cell, random: Generator) -> np.ndarray:
    """The [2] corner of a window around the place, which stays within the view if it can."""
    focus, size = cell.focus, np.array([cell.width, cell.height])
    box = focus.moved(focus.box[None])[0]
    overhang = _OVERHANG * (box[2:] - box[:2])
    first, last = box[2:] - overhang - size, box[:2] + overhang
    corner = first + random.random(2) * (last - first)
    image = focus.scene.image
    frame = focus.moved(np.array([[0, 0, image.shape[1], len(image)]]))[0]
    limits = np.sort([frame[:2], frame[2:] - size], axis=0)
    inside = corner.clip(*limits)
    return np.array([corner[0], inside[1]]) if focus.scene.objects.camera.wraps else inside


def _objects_in(cell: _Cell, corner: np.ndarray, mosaic: Camera) -> Detections:
    focus, objects = cell.focus, cell.focus.scene.objects
    whole = torch.from_numpy(focus.moved(objects.boxes.numpy()) - np.tile(corner, 2))
    turn = float(objects.camera.width * focus.zoom[0])
    if objects.camera.wraps and cell.width > turn / 4:  # it may show the far side, or show it twice
        reach = math.ceil(cell.width / turn)
        shifts = torch.arange(-reach, reach + 1)[:, None, None] * whole.new_tensor([turn, 0] * 2)
        whole, objects = (whole + shifts).flatten(0, 1), Detections.cat([objects] * len(shifts))
    shown = whole.clamp(min=0).minimum(whole.new_tensor([cell.width, cell.height] * 2))
    area = rectangle_area(shown)
    extras = {"ignored": objects.ignored | (area < _LEAST_SHOWN * rectangle_area(whole))}
    boxes = shown + shown.new_tensor([cell.left, cell.top] * 2)
    return Detections(mosaic, boxes, objects.classes, objects.scores, extras=extras)[area > 0]
