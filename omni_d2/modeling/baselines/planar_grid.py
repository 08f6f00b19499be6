"""Faster R-CNN+: G-SCNN's head, with planar convolutions in place of the spherical ones."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch.nn.functional as F
from detectron2.config import CfgNode
from detectron2.modeling import ROI_HEADS_REGISTRY
from torch import Tensor, nn

from ...data.structures import Panoramas
from ...spherical.tables import PATCH_SIZE
from ..gscnn import GSCNNROIHeads

_KERNEL = 5


class PlanarGridNet(nn.Module):
    """5x5 convolutions with ReLU on an empty square map that holds one patch, and then its mean.

    The map's edges meet, so the patch's place does not matter. Away from the patch the map is one
    value for each channel, and only the rest is convolved.

    Args:
        channels: of the patch, and after each convolution.
        side: of the map, in cells.
    """

    def __init__(self, channels: Sequence[int], side: int) -> None:
        super().__init__()
        if PATCH_SIZE + (_KERNEL - 1) * (len(channels) - 1) > side:
            raise ValueError(f"A map of side {side} is too small for {len(channels) - 1} layers")
        self.channels, self.side = tuple(channels), side
        self.convs = nn.ModuleList(nn.Conv2d(*pair, _KERNEL) for pair in pairwise(channels))
        for conv in self.convs:
            nn.init.kaiming_normal_(conv.get_parameter("weight"))

    def forward(self, patches: Tensor) -> Tensor:
        """Pooled patches [N, channels[0], 7, 7] to the maps' means, [N, channels[-1]]."""
        elsewhere = patches.new_zeros(1, patches.shape[1], 1, 1)
        for conv in self.convs:
            flat = conv(elsewhere.expand(-1, -1, _KERNEL, _KERNEL))
            local = F.conv2d(patches - elsewhere, conv.get_parameter("weight"), padding=_KERNEL - 1)
            patches, elsewhere = (local + flat).relu(), flat.relu()
        return (patches - elsewhere).sum(dim=(2, 3)) / self.side**2 + elsewhere.flatten(1)


@ROI_HEADS_REGISTRY.register()
class PlanarGridROIHeads(GSCNNROIHeads):
    """G-SCNN's ROI heads with a `PlanarGridNet`, whose sizes come from MODEL.GSCNN."""

    @staticmethod
    def _build_net(channels: list[int], gscnn: CfgNode) -> nn.Module:
        return PlanarGridNet(channels, side=2 * gscnn.BANDWIDTHS[0])

    def _net_inputs(self, images: Panoramas, boxes: list[Any], pooled: Tensor) -> tuple:
        return (pooled,)
