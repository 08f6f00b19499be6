"""Horizontal circular padding for existing networks. Parameter names stay as they are."""

from typing import Any

import torch
from detectron2.layers import CNNBlockBase
from detectron2.modeling.backbone.resnet import BasicStem
from torch import Tensor, nn
from torch.autograd.function import Function

from ..errors import InputError
from .backbone import TimmBackbone

_PROBE_SHAPE, _PROBE_ROLL = (1, 3, 64, 192), 64  # the roll is a multiple of every stride
_ROUNDING = 1e-4  # as a share of how much a feature map varies over the image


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


def _wrap_input(layer: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    (maps,), columns = inputs, wrapped_columns(layer)
    width = maps.shape[-1]
    if columns > width:
        return maps[..., torch.arange(-columns, width + columns) % width]
    return _WrapColumns.apply(maps, columns)


class _LayeredStem(CNNBlockBase):
    """detectron2's `BasicStem`, which pools by a function, with a layer for that."""

    def __init__(self, stem: BasicStem) -> None:
        super().__init__(stem.in_channels, stem.out_channels, stem.stride)
        self.conv1, self.pool = stem.conv1, nn.MaxPool2d(kernel_size=3, stride=2, padding=1)

    def forward(self, images: Tensor) -> Tensor:
        return self.pool(self.conv1(images).relu_())


def pad_circularly(network: nn.Module) -> None:
    """Make every convolution and pooling layer read across the seam, in place of zeros.

    The network is changed in place. Above and below the maps, it still pads as it did.

    Raises:
        InputError: if it holds a backbone of timm's that would keep a seam.
    """
    for parent in list(network.modules()):
        for name, child in list(parent.named_children()):
            if type(child) is BasicStem:
                parent.register_module(name, _LayeredStem(child))
    for module in network.modules():
        if type(module).__name__ in ("Conv2dSame", "MaxPool2dSame", "AvgPool2dSame"):
            raise InputError(
                "This backbone pads as TensorFlow does, which leaves a seam. Choose one whose "
                "name does not start with tf_, or set MODEL.BOX_TYPE planar."
            )
        if isinstance(module, nn.Conv2d | nn.MaxPool2d | nn.AvgPool2d):
            _wrap_layer(module)
    # Only trained weights show every seam: random ones start residual branches at zero.
    for module in network.modules():
        if isinstance(module, TimmBackbone) and module.pretrained and _keeps_a_seam(module):
            raise InputError(
                f"{module.name} keeps a seam: it pads outside its layers, or depends on positions "
                "in the image. Choose another MODEL.TIMM.NAME, such as a ResNet, RegNet, ConvNeXt "
                "or EfficientNet, or set MODEL.BOX_TYPE planar."
            )


@torch.no_grad()
def _keeps_a_seam(backbone: TimmBackbone) -> bool:
    """Whether rolling an image does anything to its features but roll them."""
    image = torch.randn(_PROBE_SHAPE, generator=torch.Generator().manual_seed(0))
    was_training = backbone.training
    try:
        features = backbone.eval()(torch.cat([image, image.roll(_PROBE_ROLL, dims=3)]))
    except (AssertionError, RuntimeError):  # its windows or positions fit only certain sizes
        return True
    finally:
        backbone.train(was_training)
    for name, shape in backbone.output_shape().items():
        plain, rolled = features[name]
        difference = plain.roll(_PROBE_ROLL // shape.stride, dims=2) - rolled
        variation = plain - plain.mean(dim=(1, 2), keepdim=True)
        if difference.norm() > _ROUNDING * variation.norm():
            return True
    return False


def _wrap_layer(layer: Any) -> None:
    padding = layer.padding
    rows, columns = (padding, padding) if isinstance(padding, int) else padding
    if columns:
        layer.padding, layer.wrapped_columns = (rows, 0), columns
        layer.register_forward_pre_hook(_wrap_input)


def wrapped_columns(layer: nn.Module) -> int:
    """How many columns a layer reads across the seam on each side: 0 before `pad_circularly`."""
    return getattr(layer, "wrapped_columns", 0)
