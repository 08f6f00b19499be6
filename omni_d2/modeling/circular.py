"""Horizontal circular padding for existing networks. Parameter names stay as they are."""

from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from detectron2.modeling.backbone.resnet import BasicStem
from torch import Tensor, nn
from torch.autograd.function import Function

from ..errors import InputError


class _WrapColumns(Function):
    """`F.pad(mode="circular")`, but it keeps the memory format and copies once each way."""

    @staticmethod
    def forward(ctx: Any, maps: Tensor, columns: int) -> Tensor:
        ctx.columns = columns
        return torch.cat([maps[..., -columns:], maps, maps[..., :columns]], dim=-1)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        columns = ctx.columns
        inner = gradient[..., columns:-columns].clone()
        inner[..., :columns] += gradient[..., -columns:]
        inner[..., -columns:] += gradient[..., :columns]
        return inner, None


def _wrap_input(columns: int, module: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    (maps,) = inputs
    width = maps.shape[-1]
    if columns > width:
        return maps[..., torch.arange(-columns, width + columns) % width]
    return _WrapColumns.apply(maps, columns)


class _CircularStem(BasicStem):
    """detectron2's stem pools by a function, which no hook reaches."""

    def forward(self, images: Tensor) -> Tensor:
        maps = _WrapColumns.apply(self.conv1(images).relu_(), 1)
        return F.max_pool2d(maps, kernel_size=3, stride=2, padding=(1, 0))


def pad_circularly(network: nn.Module) -> None:
    """Make every convolution and pooling layer read across the seam, in place of zeros."""
    for module in network.modules():
        if type(module) is BasicStem:
            module.__class__ = _CircularStem
        if type(module).__name__ in ("Conv2dSame", "MaxPool2dSame", "AvgPool2dSame"):
            raise InputError(
                "This backbone pads as TensorFlow does, which leaves a seam. Choose one whose "
                "name does not start with tf_, or set MODEL.BOX_TYPE planar."
            )
        if isinstance(module, nn.Conv2d | nn.MaxPool2d | nn.AvgPool2d):
            padding: Any = module.padding
            rows, columns = (padding, padding) if isinstance(padding, int) else padding
            if columns:
                module.padding = (rows, 0)
                module.register_forward_pre_hook(partial(_wrap_input, columns))


def take_off_wrapping(module: nn.Module) -> bool:
    """For a layer that is to wrap by itself. Returns whether it did wrap."""
    hooks = module._forward_pre_hooks
    own = [key for key, hook in hooks.items() if getattr(hook, "func", None) is _wrap_input]
    return bool([hooks.pop(key) for key in own])
