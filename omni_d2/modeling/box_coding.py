"""Regression targets for spherical boxes, with the interface of detectron2's `Box2BoxTransform`."""

import math

import torch
from torch import Tensor

from ..geometry.rotations import compose, rotation_matrix
from ..geometry.spherical_boxes import MAX_FOV, box_frames, boxes_from_frames

_LARGEST_LOG_SCALE = math.log(1000 / 16)  # as in detectron2


class SphericalBoxTransform:
    """Codes a box as its direction, log size and roll in the frame of a reference box.

    Boxes are (lon, lat, fov_x, fov_y, roll) in degrees. The five deltas are the offsets to the
    right and down in the reference's fields of view, the logs of the two size ratios, and the roll
    in radians.

    Args:
        weights: multiply the deltas. If there are four, the roll takes the last.
    """

    def __init__(self, weights: tuple[float, ...]) -> None:
        self.weights = (*weights, weights[-1])[:5]

    def get_deltas(self, references: Tensor, targets: Tensor) -> Tensor:
        """The [N, 5] deltas that take [N, 5] reference boxes to their [N, 5] targets."""
        frames = compose(box_frames(references).mT, box_frames(targets))
        relative, fov = boxes_from_frames(frames, targets[:, 2:4]), references[:, 2:4]
        offset = relative[:, :2] / fov * fov.new_tensor([1, -1])  # y runs down, as in the image
        deltas = [offset, (relative[:, 2:4] / fov).log(), relative[:, 4:].deg2rad()]
        return torch.cat(deltas, dim=1) * fov.new_tensor(self.weights)

    def apply_deltas(self, deltas: Tensor, references: Tensor) -> Tensor:
        """The [N, 5K] boxes that K sets of deltas, [N, 5K], make of [N, 5] reference boxes."""
        deltas = deltas.float().unflatten(1, (-1, 5)) / references.new_tensor(self.weights)
        fov = references[:, None, 2:4]
        east, south = (deltas[..., :2] * fov).unbind(-1)
        relative = rotation_matrix(east, -south, deltas[..., 4].rad2deg())
        size = (fov * deltas[..., 2:4].clamp(max=_LARGEST_LOG_SCALE).exp()).clamp(max=MAX_FOV)
        frames = compose(box_frames(references)[:, None], relative)
        return boxes_from_frames(frames, size).flatten(1)
