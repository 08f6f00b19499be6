"""Square tiles of a large panorama and of its halvings, which run across the seam.

Tiles overlap, so each object is whole in some tile: a small one at full size, and a larger one in
a halving, where it is small again.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ..geometry import Equirectangular
from ..geometry.wrapped_boxes import nearest_turn, rectangle_area
from .objects import Objects

_AROUND_OBJECTS = 0.75  # of the training tiles
_LEAST_VISIBLE = 0.4  # of an object, or it is no target
_SMALLEST_TARGET = 6  # pixels, in a halving


@dataclass(frozen=True)
class Tile:
    level: Equirectangular  # the panorama or a halving
    left: int
    top: int
    width: int
    height: int

    @property
    def camera(self) -> Equirectangular:
        """Right in its latitudes alone."""
        return self.level.band(self.top, self.top + self.height).resized(self.width, self.height)

    def cut(self, image: np.ndarray) -> np.ndarray:
        """From the image of its level."""
        rows = image[self.top :][: self.height]
        past_seam = self.left + self.width - self.level.width
        return np.hstack([rows[:, self.left :][:, : self.width], rows[:, : max(0, past_seam)]])

    def corner(self, like: Tensor) -> Tensor:
        return like.new_tensor([self.left, self.top] * 2)


@dataclass(frozen=True)
class Tiling:
    size: int

    @property
    def overlap(self) -> int:
        return self.size // 4

    def levels(self, panorama: Equirectangular) -> list[Equirectangular]:
        """Down to one that is no wider than a tile."""
        levels = [panorama]
        while (last := levels[-1]).width > self.size:
            levels.append(last.resized(last.width // 2, max(1, last.height // 2)))
        return levels

    def tiles(self, level: Equirectangular) -> Iterator[Tile]:
        step, spare_rows = self.size - self.overlap, max(0, level.height - self.size)
        columns = max(2, math.ceil(level.width / step))
        for top in np.linspace(0, spare_rows, math.ceil(spare_rows / step) + 1):
            for column in range(columns):
                yield self._tile(level, column * level.width / columns, top)

    def _tile(self, level: Equirectangular, left: float, top: float) -> Tile:
        width, height = min(self.size, level.width), min(self.size, level.height)
        top = min(max(round(top), 0), level.height - height)
        return Tile(level, round(left) % level.width, top, width, height)

    def trusted(self, boxes: Tensor, tile: Tile, finest: bool) -> Tensor:
        """Which boxes of a tile touch no cut edge, and are too large for the level before."""
        margin = self.overlap / 16
        x1, y1, x2, y2 = boxes.T
        clear = (x1 > margin) & (x2 < tile.width - margin) & ((y1 > margin) | (tile.top == 0))
        clear &= (y2 < tile.height - margin) | (tile.top + tile.height == tile.level.height)
        return clear & (finest | ((x2 - x1).maximum(y2 - y1) >= self._least_in_halving))

    @property
    def _least_in_halving(self) -> float:
        return 0.375 * self.overlap

    def random_tile(self, objects: Objects, random: np.random.Generator) -> Tile:
        """Mostly around an object, at a level where prediction looks for one of its size."""
        levels, targets = self.levels(objects.camera), objects.boxes[~objects.ignored]
        if not len(targets) or random.random() > _AROUND_OBJECTS:
            shares = np.array([level.width for level in levels]) / sum(x.width for x in levels)
            level = levels[random.choice(len(levels), p=shares)]
            left, top = random.random(2) * (level.width, level.height)
            return self._tile(level, left, top - self.size / 2)
        box = targets[random.integers(len(targets))].numpy()
        side = max(box[2:] - box[:2])
        finest = max(0, math.ceil(math.log2(side / (2 * self.overlap))))
        coarsest = max(finest, math.floor(math.log2(side / self._least_in_halving)))
        level = levels[min(int(random.integers(finest, coarsest + 1)), len(levels) - 1)]
        low, high = box.reshape(2, 2) * level.width / objects.camera.width
        share = random.random(2)
        return self._tile(
            level, *(share * low + (1 - share) * (high - min(self.size, level.width)))
        )


def objects_in(tile: Tile, objects: Objects) -> Objects:
    """Clipped to it. One that is mostly outside, or tiny in a halving, becomes ignored."""
    halved = tile.level.width < objects.camera.width
    objects = objects.resized(tile.level.width, tile.level.height)
    frame = objects.boxes.new_tensor([0, 0, tile.width, tile.height])
    whole = nearest_turn(objects.boxes - tile.corner(frame), frame, tile.level.width)
    turn = frame.new_tensor([tile.level.width, 0] * 2)
    whole = torch.cat([whole, whole - turn, whole + turn])  # a tile may show both ends of an object
    boxes = whole.clamp(min=0).minimum(frame[2:].repeat(2))
    weak = rectangle_area(boxes) < _LEAST_VISIBLE * rectangle_area(whole)
    weak |= halved & ((boxes[:, 2:] - boxes[:, :2]).amin(dim=1) < _SMALLEST_TARGET)
    thrice = objects[torch.arange(len(objects)).repeat(3)]
    clipped = replace(
        thrice, camera=tile.camera, boxes=boxes, ignored=thrice.ignored | weak, spherical=None
    )
    return clipped[rectangle_area(boxes) > 0]
