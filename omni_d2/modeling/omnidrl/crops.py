"""What the agent sees of a state."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...views.resampling import spacing
from .spaces import Space
from .states import States


@dataclass(frozen=True)
class Cropper:
    """Cuts each state's box out of its image.

    Attributes:
        space: says which pixels a box covers.
        size: the rows and columns of a crop.
        margin: how far a crop reaches above and below the box, and to its left and right, as shares
            of the box's sides.
    """

    space: Space
    size: tuple[int, int]
    margin: tuple[float, float]

    def __call__(self, states: States) -> Tensor:
        """The BGR crops of N states: uint8 [N, rows, columns, 3], black where nothing is seen."""
        crops = np.empty((len(states), *self.size, 3), np.uint8)
        if not states:
            return torch.from_numpy(crops)
        reach_y, reach_x = (1 + 2 * margin for margin in self.margin)
        if self.space.crops_rectangles and not any(frame.camera.wraps for frame in states.frames):
            x, y = (torch.tensor([-reach, reach]) for reach in (reach_x, reach_y))
            corners = self._pixels(states, x, y).flatten(1, 2)[:, [0, 3]].flatten(1)
            for crop, frame, rectangle in zip(crops, states.frames, corners.tolist(), strict=True):
                crop[:] = frame.pyramid.cut(rectangle, *self.size)
            return torch.from_numpy(crops)
        y, x = ((torch.arange(count) + 0.5) / count * 2 - 1 for count in self.size)
        pixels = self._pixels(states, x * reach_x, y * reach_y)
        seen = ~pixels[..., 0].isnan()
        maps = pixels.nan_to_num().numpy(), seen.numpy(), spacing(pixels, seen).tolist()
        for crop, frame, *each in zip(crops, states.frames, *maps, strict=True):
            crop[:] = frame.pyramid.sample(*each)
        return torch.from_numpy(crops)

    def _pixels(self, states: States, x: Tensor, y: Tensor) -> Tensor:
        return states.map(
            lambda boxes, camera: self.space.crop_pixels(boxes, x, y[:, None], camera)
        )
