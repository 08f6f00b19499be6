"""What detectron2's containers lack: spherical boxes, and the cameras of a batch."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from detectron2.structures import ImageList
from torch import Tensor

from ..geometry import Equirectangular


class Panoramas(ImageList):
    """A batch of images as one [N, 3, H, W] `tensor`, with the `cameras` of the unpadded ones."""

    def __init__(self, tensor: Tensor, cameras: list[Equirectangular]) -> None:
        super().__init__(tensor, [(camera.height, camera.width) for camera in cameras])
        self.cameras = cameras


class SphericalBoxes:
    """[N, 5] rows of (lon, lat, fov_x, fov_y, roll) in degrees, with the methods of `Boxes`."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor.float().reshape(-1, 5)

    def __len__(self) -> int:
        return len(self.tensor)

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.tensor[index])

    def __repr__(self) -> str:
        return f"SphericalBoxes({self.tensor})"

    def to(self, device: torch.device | str) -> Self:
        """The same boxes on `device`."""
        return type(self)(self.tensor.to(device))

    @classmethod
    def cat(cls, parts: Sequence[Self]) -> Self:
        """The boxes of all `parts`, in order."""
        return cls(torch.cat([part.tensor for part in parts]))
