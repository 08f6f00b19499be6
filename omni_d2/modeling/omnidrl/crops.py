"""What the agent sees of a state."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...data.resampling import spacing
from .spaces import Space
from .states import States


@dataclass(frozen=True)
class Cropper:
    space: Space
    size: tuple[int, int]  # rows, columns
    margin: tuple[float, float]  # above and below, left and right, as shares of the box

    def __call__(self, states: States) -> Tensor:
        """[N, rows, columns, 3] bytes."""
        crops = np.empty((len(states), *self.size, 3), np.uint8)
        if states:
            y, x = (
                ((torch.arange(count) + 0.5) / count * 2 - 1) * (1 + 2 * margin)
                for count, margin in zip(self.size, self.margin, strict=True)
            )
            pixels = states.map(
                lambda boxes, camera: self.space.crop_pixels(boxes, x, y[:, None], camera)
            )
            seen = ~pixels[..., 0].isnan()
            maps = pixels.nan_to_num().numpy(), seen.numpy(), spacing(pixels, seen).tolist()
            for crop, frame, *each in zip(crops, states.frames, *maps, strict=True):
                crop[:] = frame.pyramid.sample(*each)
        return torch.from_numpy(crops)
