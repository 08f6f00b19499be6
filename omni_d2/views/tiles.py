"""Square tiles of a large panorama, at full size and at each half scale. They cross the seam.

Tiles overlap, so each object is whole in some tile: a small one at full size, and a larger one at
a smaller scale, where it is small again.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from .. import geometry
from ..detections import Detections
from ..geometry import Camera, Equirectangular, LonLatGrid, PanoramaPart
from ..geometry.wrapped_boxes import nearest_turn, rectangle_area
from ..limits import limit_for
from .resampling import resize
from .unwrapping import PanoramaViewer
from .viewer import Network, Shot, View

_AROUND_OBJECTS = 0.75  # the share of training tiles that are placed around an object
_LEAST_VISIBLE = 0.4  # the share of an object that a tile must show, or it is no target
_SMALLEST_TARGET = 6  # pixels, at a reduced scale


@dataclass(frozen=True)
class Tile:
    """A rectangle in the pixels of `level`, which is the panorama at one of its scales."""

    level: LonLatGrid
    left: int
    top: int
    width: int
    height: int

    @property
    def camera(self) -> PanoramaPart:
        """The camera of the tile's own picture."""
        return self.level.window(self.left, self.top, self.width, self.height)

    def cut(self, image: np.ndarray) -> np.ndarray:
        """The tile's picture, from the [height, width, 3] `image` of its level."""
        rows = image[self.top : self.top + self.height]
        past_seam = max(0, self.left + self.width - self.level.width)
        return np.hstack([rows[:, self.left : self.left + self.width], rows[:, :past_seam]])

    def carry_in(self, objects: Detections) -> Detections:
        """Clip the `objects` of the full-size panorama to the tile.

        One that lies mostly outside, or is tiny at a reduced scale, becomes ignored.
        """
        reduced = self.level.width < objects.camera.width
        boxes = objects.stretched_to(self.level).boxes
        frame = boxes.new_tensor([0, 0, self.width, self.height])
        nearest = nearest_turn(boxes - self._corner, frame, self.level.width)
        turn = boxes.new_tensor([self.level.width, 0] * 2)
        whole = torch.cat([nearest, nearest - turn, nearest + turn])  # both ends may show
        clipped = whole.clamp(min=0).minimum(frame[2:].repeat(2))

        weak = rectangle_area(clipped) < _LEAST_VISIBLE * rectangle_area(whole)
        weak |= reduced & ((clipped[:, 2:] - clipped[:, :2]).amin(dim=1) < _SMALLEST_TARGET)
        thrice = objects[torch.arange(len(objects)).repeat(3)]
        inside = replace(thrice, camera=self.camera, boxes=clipped, spherical=None)
        return inside.with_extras(ignored=thrice.ignored | weak)[rectangle_area(clipped) > 0]

    def carry_back(self, found: Detections, panorama: Camera) -> Detections:
        """Move what was `found` in the tile into the pixels of the full-size `panorama`."""
        boxes = geometry.wrap_boxes(found.boxes + self._corner, self.level.width)
        return replace(found, camera=self.level, boxes=boxes).stretched_to(panorama)

    @property
    def _corner(self) -> Tensor:
        return torch.tensor([self.left, self.top] * 2)


@dataclass(frozen=True)
class Tiling:
    """Where tiles of `size` pixels a side lie, and which of their detections count."""

    size: int

    @property
    def overlap(self) -> int:
        """The least number of pixels that neighbouring tiles share."""
        return self.size // 4

    def levels(self, panorama: LonLatGrid) -> list[LonLatGrid]:
        """`panorama` and its half scales, down to one that is no wider than a tile."""
        levels = [panorama]
        while (last := levels[-1]).width > self.size:
            levels.append(last.resized(last.width // 2, max(1, last.height // 2)))
        return levels

    def tiles(self, level: LonLatGrid) -> Iterator[Tile]:
        """Evenly spaced tiles that cover `level`."""
        step, spare_rows = self.size - self.overlap, max(0, level.height - self.size)
        columns = max(2, math.ceil(level.width / step))
        for top in np.linspace(0, spare_rows, math.ceil(spare_rows / step) + 1):
            for column in range(columns):
                yield self._tile(level, column * level.width / columns, top)

    def trusted(self, boxes: Tensor, tile: Tile, full_size: bool) -> Tensor:
        """[N] bool: the [N, 4] XYXY `boxes` of `tile` that no other tile sees better.

        They touch no cut edge and, unless the tile is at `full_size`, are too large for the level
        before it.
        """
        margin = self.overlap / 16
        x1, y1, x2, y2 = boxes.T
        clear = (x1 > margin) & (x2 < tile.width - margin) & ((y1 > margin) | (tile.top == 0))
        clear &= (y2 < tile.height - margin) | (tile.top + tile.height == tile.level.height)
        return clear & (full_size | ((x2 - x1).maximum(y2 - y1) >= self._least_when_reduced))

    def random_tile(
        self, panorama: LonLatGrid, targets: Tensor, random: np.random.Generator
    ) -> Tile:
        """A tile of `panorama` to train on.

        Most lie around one of the [N, 4] XYXY `targets`, at a level where prediction looks for
        an object of its size.
        """
        levels = self.levels(panorama)
        if not len(targets) or random.random() > _AROUND_OBJECTS:
            widths = np.array([level.width for level in levels])
            level = levels[random.choice(len(levels), p=widths / widths.sum())]
            left, top = random.random(2) * (level.width, level.height)
            return self._tile(level, left, top - self.size / 2)

        box = targets[random.integers(len(targets))].numpy()
        side = max(box[2:] - box[:2])
        finest = max(0, math.ceil(math.log2(side / (2 * self.overlap))))
        coarsest = max(finest, math.floor(math.log2(side / self._least_when_reduced)))
        level = levels[min(int(random.integers(finest, coarsest + 1)), len(levels) - 1)]
        low, high = box.reshape(2, 2) * level.width / panorama.width
        earliest, share = high - min(self.size, level.width), random.random(2)
        return self._tile(level, *(share * low + (1 - share) * earliest))

    @property
    def _least_when_reduced(self) -> float:
        return 0.375 * self.overlap

    def _tile(self, level: LonLatGrid, left: float, top: float) -> Tile:
        width, height = min(self.size, level.width), min(self.size, level.height)
        top = min(max(round(top), 0), level.height - height)
        return Tile(level, round(left) % level.width, top, width, height)


@dataclass(frozen=True)
class TiledViewer(PanoramaViewer):
    """Shows a planar network a panorama in tiles, and merges what it finds in them.

    Attributes:
        panorama: the largest view. A camera with less detail gets a smaller one.
        nms_iou: of two detections of one class that overlap by more, the weaker goes.
        limit: how many detections an image may have, as `limit_for` takes it.
        batch_size: how many tiles the network gets at once.
    """

    tiling: Tiling
    nms_iou: float = 0.5
    limit: int = -1
    batch_size: int = 1

    one_at_a_time = True

    def view_camera(self, camera: Camera) -> Equirectangular:
        largest = super().view_camera(camera)
        width = min(largest.width, camera.panorama_width)
        return largest.resized(width, max(1, round(largest.height * width / largest.width)))

    def search(self, shot: Shot, network: Network) -> Detections:
        view = shot.view
        parts, pieces = [Detections.empty(view.camera)], self._pieces(view)
        while batch := list(islice(pieces, self.batch_size)):
            tiles, views = zip(*batch, strict=True)
            for tile, found in zip(tiles, network(views), strict=True):
                trusted = self.tiling.trusted(found.boxes, tile, tile.level == view.camera)
                parts.append(tile.carry_back(found[trusted], view.camera))
        found = Detections.cat(parts)
        iou = functools.partial(geometry.wrapped_iou, width=view.camera.width)
        most = limit_for(found.scores, self.limit)
        found = found[
            geometry.nms(found.boxes, found.scores, self.nms_iou, iou, found.classes, most)
        ]
        return found[: limit_for(found.scores, self.limit)]

    def _pieces(self, view: View) -> Iterator[tuple[Tile, View]]:
        """Black tiles, of which a narrow lens leaves many, are passed over."""
        assert view.camera.grid is not None
        image = view.image
        for level in self.tiling.levels(view.camera.grid):
            image = resize(image, level.width, level.height)
            for tile in self.tiling.tiles(level):
                picture = tile.cut(image)
                if picture.any():
                    yield tile, View(picture, tile.camera)
