"""Gives pretrained weights the colours that they were trained on, whatever the config says."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F
from detectron2.config import CfgNode
from torch import Tensor, nn

_NEGLIGIBLE = 1e-3  # in standard deviations


@dataclass(frozen=True)
class Normalization:
    """How pixels from 0 to 255 become a network's input: (pixel - mean) / std.

    Attributes:
        mean, std: one value for each channel, in the order of `channels`.
        channels: "RGB" or "BGR".
    """

    mean: Sequence[float]
    std: Sequence[float]
    channels: str = "RGB"

    @classmethod
    def from_config(cls, cfg: CfgNode) -> Self:
        """What the model does, by MODEL.PIXEL_MEAN, MODEL.PIXEL_STD and INPUT.FORMAT."""
        return cls(cfg.MODEL.PIXEL_MEAN, cfg.MODEL.PIXEL_STD, cfg.INPUT.FORMAT)

    @classmethod
    def from_timm(cls, model: Any) -> Self:
        """What the pretrained weights of a timm model expect, whether or not they are loaded."""
        mean, std = model.pretrained_cfg["mean"], model.pretrained_cfg["std"]
        return cls([255 * value for value in mean], [255 * value for value in std])

    def matrix(self) -> np.ndarray:
        """[4, 4]: takes a pixel's (red, green, blue, 1) to its three normalized channels and 1."""
        mean, std = np.broadcast_to(self.mean, 3), np.broadcast_to(self.std, 3)
        matrix = np.eye(4)
        matrix[:3] = matrix[["RGB".index(channel) for channel in self.channels]]
        matrix[:3, 3] = -mean
        matrix[:3] /= std[:, None]
        return matrix


def correct_input(
    network: nn.Module, given: Normalization, expected: Normalization, pretrained: bool
) -> None:
    """Where two normalizations differ, make a network convert its input from one to the other.

    The conversion is the buffer `input_map`, an affine map of colours of shape [3, 4]. It belongs
    to the weights, and is saved and loaded with them. Where nothing differs, nothing is added.

    Args:
        network: takes images of shape [N, 3, H, W].
        given: how those images are normalized.
        expected: what the network's pretrained weights were trained on.
        pretrained: whether it holds those weights. If not, the map starts as the identity.
    """
    conversion, identity = (expected.matrix() @ np.linalg.inv(given.matrix()))[:3], np.eye(3, 4)
    if np.abs(conversion - identity).max() < _NEGLIGIBLE:
        return
    input_map = torch.tensor(conversion if pretrained else identity, dtype=torch.float32)
    network.register_buffer("input_map", input_map)
    network.register_forward_pre_hook(_map_colours)
    network.register_load_state_dict_pre_hook(_identity_unless_stored)


def _identity_unless_stored(
    network: nn.Module, state: dict[str, Tensor], prefix: str, *_: Any
) -> None:
    """Weights that were saved without a map were trained without one."""
    if any(name.startswith(prefix) for name in state):
        state.setdefault(f"{prefix}input_map", torch.eye(3, 4))


def _map_colours(network: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    (images,), input_map = inputs, network.get_buffer("input_map")
    with torch.autocast(images.device.type, enabled=False):
        pixels = F.linear(images.permute(0, 2, 3, 1), input_map[:, :3], input_map[:, 3])
    return pixels.permute(0, 3, 1, 2)
