"""Rewrites a trained model so that it predicts faster, and can no longer be trained or saved."""

from itertools import pairwise
from typing import Any

import torch
from detectron2 import layers
from detectron2.layers import ROIAlign
from torch import Tensor, nn

from . import winograd
from .circular import take_off_wrapping
from .poolers import SampledPooler, WrappedPooler
from .rcnn import PanoramaRCNN

_NORMS = (nn.BatchNorm2d, nn.SyncBatchNorm, layers.FrozenBatchNorm2d)
_LEAST_CHANNELS = 64  # with fewer, Winograd's transforms cost more than they save


@torch.no_grad()
def prepare_for_inference(model: Any, precision: str) -> None:
    _fold_batch_norm(model.eval())
    model.to(memory_format=torch.channels_last)
    if not isinstance(model, PanoramaRCNN) or model.device.type != "cpu":
        return
    _sample_in_place_of_roi_align(model)
    if precision == "float32":
        for module in (*model.backbone.modules(), *model.proposal_generator.modules()):
            if _suits_winograd(module):
                _WinogradConv.take_over(module)


def _fold_batch_norm(model: nn.Module) -> None:
    for module in model.modules():
        if isinstance(module, layers.Conv2d) and isinstance(module.norm, _NORMS):
            _fold(module, module.norm)
            module.norm = None
    # Of timm's models, only a ResNet is known to run each norm right after the layer before it.
    if any(type(module).__module__ == "timm.models.resnet" for module in model.modules()):
        for parent in list(model.modules()):
            for (_, conv), (name, norm) in pairwise(list(parent.named_children())):
                if type(conv) is nn.Conv2d and type(norm) is nn.BatchNorm2d:
                    _fold(conv, norm)
                    setattr(parent, name, nn.Identity())


def _fold(conv: nn.Conv2d, norm: Any) -> None:
    statistics = norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
    conv.weight, conv.bias = nn.utils.fuse_conv_bn_weights(conv.weight, conv.bias, *statistics)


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


def _suits_winograd(module: nn.Module) -> bool:
    if type(module) not in (nn.Conv2d, layers.Conv2d):
        return False
    conv: Any = module
    shape = conv.kernel_size, conv.stride, conv.dilation, conv.groups, conv.padding[0]
    wide = min(conv.in_channels, conv.out_channels) >= _LEAST_CHANNELS
    return wide and shape == ((3, 3), (1, 1), (1, 1), 1, 1)


class _WinogradConv(nn.Conv2d):
    kernels: Tensor
    wraps: bool

    @classmethod
    def take_over(cls, conv: Any) -> None:
        """In place, since an FPN also keeps its layers in plain lists."""
        conv.__class__, conv.wraps = cls, take_off_wrapping(conv)
        conv.kernels = winograd.transform_kernels(conv.weight)

    def forward(self, maps: Tensor) -> Tensor:
        maps = winograd.convolve(maps, self.kernels, self.bias, self.wraps)
        for name in ("norm", "activation"):  # of detectron2's layer
            maps = step(maps) if (step := getattr(self, name, None)) else maps
        return maps
