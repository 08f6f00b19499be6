"""Regression targets for spherical boxes, with the interface of detectron2's `Box2BoxTransform`."""

import math

import torch
from torch import Tensor

from ..geometry.rotations import compose, rotation_matrix
from ..geometry.spherical_boxes import MAX_FOV, box_frames, boxes_from_frames

_LARGEST_LOG_SCALE = math.log(1000 / 16)  # as in detectron2


class SphericalBoxTransform:
    """Codes a box as its direction, log size and roll in the frame of a reference box."""

    def __init__(self, weights: tuple[float, ...]) -> None:
        self.weights = (*weights, weights[-1])[:5]

    def get_deltas(self, references: Tensor, targets: Tensor) -> Tensor:
        frames = compose(box_frames(references).mT, box_frames(targets))
        relative, fov = boxes_from_frames(frames, targets[:, 2:4]), references[:, 2:4]
        offset = relative[:, :2] / fov * fov.new_tensor([1, -1])  # y runs down, as in the image
        deltas = [offset, (relative[:, 2:4] / fov).log(), relative[:, 4:].deg2rad()]
        return torch.cat(deltas, dim=1) * fov.new_tensor(self.weights)

    def apply_deltas(self, deltas: Tensor, references: Tensor) -> Tensor:
        """[N, 5K] deltas and [N, 5] references -> [N, 5K] boxes."""
        deltas = deltas.float().unflatten(1, (-1, 5)) / references.new_tensor(self.weights)
        fov = references[:, None, 2:4]
        east, south = (deltas[..., :2] * fov).unbind(-1)
        relative = rotation_matrix(east, -south, deltas[..., 4].rad2deg())
        size = (fov * deltas[..., 2:4].clamp(max=_LARGEST_LOG_SCALE).exp()).clamp(max=MAX_FOV)
        return boxes_from_frames(compose(box_frames(references)[:, None], relative), size).flatten(
            1
        )
