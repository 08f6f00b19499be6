"""What the agent sees of a state."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...data.resampling import spacing
from ...geometry import Camera, enclose_ground_boxes
from ...geometry.ground_boxes import box_frames
from ...geometry.rotations import rotate
from .states import States


@dataclass(frozen=True)
class Cropper:
    """Cuts out the box's own plane if `upright`, and else the rectangle around its outline."""

    size: tuple[int, int]  # rows, columns
    margin: tuple[float, float]  # above and below, left and right, as shares of the box
    upright: bool

    def __call__(self, states: States) -> Tensor:
        """[N, rows, columns, 3] bytes."""
        crops = np.empty((len(states), *self.size, 3), np.uint8)
        if states:
            pixels = states.map(self._on_plane if self.upright else self._in_rectangle)
            seen = pixels[..., 0].isfinite()
            maps = zip(
                pixels.nan_to_num().numpy(), seen.numpy(), spacing(pixels, seen), strict=True
            )
            for crop, frame, (positions, mask, step) in zip(
                crops, states.frames, maps, strict=True
            ):
                crop[:] = frame.pyramid.sample(positions, mask, float(step))
        return torch.from_numpy(crops)

    def _grid(self) -> tuple[Tensor, Tensor]:
        """[rows, 1] and [columns], where the box runs from -1 to 1."""
        down, across = (
            ((torch.arange(count) + 0.5) / count * 2 - 1) * (1 + 2 * margin)
            for count, margin in zip(self.size, self.margin, strict=True)
        )
        return down[:, None], across

    def _on_plane(self, boxes: Tensor, camera: Camera) -> Tensor:
        frames = rotate(camera.mount.to_level.T.float(), box_frames(boxes, camera))
        right, down, centre = frames.permute(1, 2, 0).contiguous()[..., None, None]  # [3, N, 1, 1]
        y, x = self._grid()
        pixels, seen = camera.project(((centre + y * down) + x * right).movedim(0, -1))
        return pixels if seen.all() else pixels.masked_fill(~seen[..., None], torch.nan)

    def _in_rectangle(self, boxes: Tensor, camera: Camera) -> Tensor:
        low, high = enclose_ground_boxes(boxes, camera)[:, None, None].split(2, dim=-1)
        y, x = torch.broadcast_tensors(*self._grid())
        return low.lerp(high, (torch.stack([x, y], dim=-1) + 1) / 2)
