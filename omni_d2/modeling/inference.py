"""Rewrites a trained model so that it predicts faster, and can no longer be trained or saved."""

from typing import Any

import torch
from detectron2 import layers
from detectron2.layers import ROIAlign
from detectron2.modeling import FPN
from torch import Tensor, nn

from . import winograd
from .batch_norm import fold_batch_norm
from .circular import wrapped_columns
from .poolers import SampledPooler, WrappedPooler
from .rcnn import PanoramaRCNN

_LEAST_CHANNELS = 64  # with fewer, Winograd's transforms cost more than they save


@torch.no_grad()
def prepare_for_inference(model: Any, precision: str) -> None:
    """Fold batch norm away and, on a CPU, put faster layers in. The model is changed in place.

    Args:
        model: any model, with its weights loaded and on its device.
        precision: "float32" or "bfloat16", which it is to run in.
    """
    fold_batch_norm(model.eval())
    model.to(memory_format=torch.channels_last)
    if not isinstance(model, PanoramaRCNN) or model.device.type != "cpu":
        return
    _sample_in_place_of_roi_align(model)
    if precision == "float32":
        _convolve_by_winograd(model.backbone)
        _convolve_by_winograd(model.proposal_generator)


def _sample_in_place_of_roi_align(model: PanoramaRCNN) -> None:
    """Where ROIAlign would choose its number of samples, two a side serve an FPN's levels."""
    wrapped = getattr(model.roi_heads, "box_pooler", None)
    if not isinstance(wrapped, WrappedPooler) or len(wrapped.pooler.level_poolers) == 1:
        return
    pooler, align = wrapped.pooler, wrapped.pooler.level_poolers[0]
    if isinstance(align, ROIAlign) and align.aligned:
        strides = [2**level for level in range(pooler.min_level, pooler.max_level + 1)]
        model.roi_heads.box_pooler = SampledPooler(
            model.spaces, pooler.output_size[0], strides, align.sampling_ratio or 2
        )


def _convolve_by_winograd(network: nn.Module) -> None:
    modules = list(network.modules())
    faster = {module: _WinogradConv(module) for module in modules if _suits_winograd(module)}
    for parent in modules:
        for name, child in list(parent.named_children()):
            if child in faster:
                parent.register_module(name, faster[child])
        if isinstance(parent, FPN):  # it calls its layers through a plain list
            parent.output_convs = [faster.get(conv, conv) for conv in parent.output_convs]


def _suits_winograd(module: nn.Module) -> bool:
    if type(module) not in (nn.Conv2d, layers.Conv2d):
        return False
    conv: Any = module
    shape = conv.kernel_size, conv.stride, conv.dilation, conv.groups
    keeps_size = conv.padding == (1, 1 - wrapped_columns(conv)) and conv.padding_mode == "zeros"
    wide = min(conv.in_channels, conv.out_channels) >= _LEAST_CHANNELS
    return wide and keeps_size and shape == ((3, 3), (1, 1), (1, 1), 1)


class _WinogradConv(nn.Module):
    """Stands in for a 3x3 convolution, with the norm and activation that detectron2's holds."""

    def __init__(self, conv: Any) -> None:
        super().__init__()
        self.weight, self.bias = conv.weight, conv.bias
        self.norm = getattr(conv, "norm", None)
        self.activation = getattr(conv, "activation", None)
        self.kernels = winograd.transform_kernels(conv.weight)
        self.wraps = wrapped_columns(conv) > 0

    def forward(self, maps: Tensor) -> Tensor:
        maps = winograd.convolve(maps, self.kernels, self.bias, self.wraps)
        if self.norm is not None:
            maps = self.norm(maps)
        if self.activation is not None:
            maps = self.activation(maps)
        return maps
