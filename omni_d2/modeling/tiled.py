"""Detection in a panorama of any size, a few tiles at a time."""

from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np
import torch
from detectron2.structures import Boxes, Instances
from torch import Tensor

from ..data.tiles import Tiling
from ..views.resampling import resize
from .box_spaces import BoxSpace, WrappedSpace

Detect = Callable[[list[dict[str, Any]]], list[Instances]]


def detect_in_tiles(
    detect: Detect, image: Tensor, space: BoxSpace, tiling: Tiling, batch_size: int
) -> Instances:
    """The trusted detections of all tiles, in the pixels of the [3, H, W] image, before NMS."""
    panorama, pixels = space.camera, np.ascontiguousarray(image.cpu().permute(1, 2, 0).numpy())
    size, parts = (panorama.height, panorama.width), []
    for level in tiling.levels(panorama):
        pixels, tiles = resize(pixels, level.width, level.height), tiling.tiles(level)
        while batch := list(islice(tiles, batch_size)):
            crops = (torch.from_numpy(tile.cut(pixels)).permute(2, 0, 1) for tile in batch)
            inputs = [
                {"image": crop, "latitude": tile.camera.latitude}
                for crop, tile in zip(crops, batch, strict=True)
            ]
            for tile, found in zip(batch, detect(inputs), strict=True):
                found = found[tiling.trusted(found.pred_boxes.tensor, tile, level == panorama)]
                boxes = found.pred_boxes.tensor + tile.corner(found.pred_boxes.tensor)
                boxes = WrappedSpace(level).scaled(boxes, panorama.width, panorama.height)
                parts.append(Instances(size, **found.get_fields() | {"pred_boxes": Boxes(boxes)}))
    return Instances.cat(parts)
