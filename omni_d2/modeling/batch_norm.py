"""Batch norm with fixed statistics is a scale and a shift, which a convolution can take over."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import torch
from detectron2 import layers
from torch import Tensor, nn

_NORMS = (nn.BatchNorm2d, nn.SyncBatchNorm, layers.FrozenBatchNorm2d)
_USUAL_EPSILON = 1e-5


@torch.no_grad()
def fold_batch_norm(model: nn.Module) -> None:
    """Fold each batch norm of `model` that is known to follow a convolution into that layer."""
    for module in model.modules():
        if isinstance(module, layers.Conv2d) and isinstance(module.norm, _NORMS):
            module.weight, module.bias = map(nn.Parameter, _folded(module, module.norm))
            module.norm = None
    for conv_name, norm_name in list(_resnet_pairs(model)):
        conv: Any = model.get_submodule(conv_name)
        conv.weight, conv.bias = map(nn.Parameter, _folded(conv, model.get_submodule(norm_name)))
        model.set_submodule(norm_name, nn.Identity())


def call_folded(model: nn.Module, images: Tensor) -> Any:
    """`model(images)` with the batch norms of a timm ResNet folded for this call alone.

    They must be in evaluation mode. Every parameter gets its usual gradient, but the feature maps
    are read and written less often.
    """
    norms, weights = {}, {}
    for conv_name, norm_name in _resnet_pairs(model):
        norms[norm_name] = model.get_submodule(norm_name)
        folded = _folded(model.get_submodule(conv_name), norms[norm_name])
        weights[f"{conv_name}.weight"], weights[f"{conv_name}.bias"] = folded
    try:
        for name in norms:
            model.set_submodule(name, nn.Identity())
        return torch.func.functional_call(model, weights, images, tie_weights=False)
    finally:
        for name, norm in norms.items():
            model.set_submodule(name, norm)


def _resnet_pairs(model: nn.Module) -> Iterator[tuple[str, str]]:
    """The names of each convolution and its norm.

    Of timm's models, only a ResNet is known to run each norm right after the layer before it.
    """
    if not any(type(module).__module__ == "timm.models.resnet" for module in model.modules()):
        return
    for path, parent in model.named_modules():
        start = f"{path}." if path else ""
        for (conv_name, conv), (norm_name, norm) in pairwise(parent.named_children()):
            if type(conv) is nn.Conv2d and _is_batch_norm(norm):
                yield start + conv_name, start + norm_name


def _is_batch_norm(layer: nn.Module) -> bool:
    """Each family of `transformers` has a frozen one of its own."""
    return type(layer) is nn.BatchNorm2d or type(layer).__name__.endswith("FrozenBatchNorm2d")


def _folded(conv: Any, norm: Any) -> tuple[Tensor, Tensor]:
    """The weight and the bias of one convolution that does the work of `conv` and then `norm`."""
    scale = norm.weight * (norm.running_var + getattr(norm, "eps", _USUAL_EPSILON)).rsqrt()
    mean = norm.running_mean if conv.bias is None else norm.running_mean - conv.bias
    return conv.weight * scale[:, None, None, None], norm.bias - mean * scale
