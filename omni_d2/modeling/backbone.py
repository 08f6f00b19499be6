"""Convolutional backbones from timm, with or without FPN."""

import math
import threading
from collections.abc import Sequence
from typing import Any, Self

import torch
from detectron2.config import CfgNode
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, FPN, Backbone
from detectron2.modeling.backbone.fpn import LastLevelMaxPool
from torch import Tensor, nn
from torch.nn.modules.module import register_module_parameter_registration_hook

from ..errors import InputError
from .batch_norm import call_folded
from .normalization import Normalization, correct_input


def _create(name: str, *arguments: Any, **options: Any) -> Any:
    import timm  # takes a second, which stock models need not wait

    return timm.create_model(name, *arguments, **options)


def timm_model(name: str, pretrained: bool, **options: Any) -> Any:
    """`timm.create_model`, with an InputError where the pretrained weights cannot be had."""
    try:
        return _create(name, pretrained, **options)
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"Cannot get the pretrained weights of {name}: {error}\n"
            "To start from random weights, set MODEL.TIMM.PRETRAINED False."
        ) from error


def wants_pretrained(cfg: CfgNode) -> bool:
    """Whether to load timm's weights, which MODEL.WEIGHTS would only overwrite."""
    return cfg.MODEL.TIMM.PRETRAINED and not cfg.MODEL.WEIGHTS


class TimmBackbone(Backbone):
    """A timm model's feature maps. "c<n>" is its last one at stride 2^n.

    Batch norm keeps its statistics, since a batch of panoramas is one or two images.

    Args:
        name: timm's name for the model, with or without the tag of its weights.
        out_features: the maps to give, such as ["c3", "c4"].
        pretrained: whether to load timm's weights.
        freeze_at: the stages up to stride 2^freeze_at are not trained.
        normalization: of the input. If timm's weights expect another, the buffer `input_map`
            converts to that: see `correct_input`. None takes the input as it is.
    """

    def __init__(
        self,
        name: str,
        out_features: Sequence[str],
        pretrained: bool = False,
        freeze_at: int = 0,
        normalization: Normalization | None = None,
    ) -> None:
        super().__init__()
        self.name, self.pretrained = name, pretrained
        stages = _stages(name)
        if unknown := set(out_features) - stages.keys():
            raise InputError(f"{name} has the features {list(stages)}, and no {min(unknown)}")
        self._out_features = sorted(out_features)
        indices = [stages[feature]["index"] for feature in self._out_features]
        self.body = timm_model(name, pretrained, features_only=True, out_indices=indices)
        self._out_feature_channels = {key: stage["num_chs"] for key, stage in stages.items()}
        self._out_feature_strides = {key: stage["reduction"] for key, stage in stages.items()}
        frozen = [stage for stage in stages.values() if stage["reduction"] <= 2**freeze_at]
        if frozen:
            self._freeze_through(frozen[-1]["module"])
        if normalization is not None:
            correct_input(self, normalization, Normalization.from_timm(self.body), pretrained)
        self.train()

    def _freeze_through(self, last: str) -> None:
        spellings = (last, last.replace(".", "_", 1))  # timm flattens some containers
        modules = list(self.body.named_modules())
        end = next(
            (i for i, (name, _) in enumerate(modules) if name in spellings), len(modules) - 1
        )
        for _, module in modules[:end]:
            for parameter in module.parameters(recurse=False):
                parameter.requires_grad = False
        modules[end][1].requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        """As `nn.Module.train`, but batch norm stays in evaluation mode."""
        super().train(mode)
        for module in self.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.eval()
        return self

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        """Normalized images [N, 3, H, W] to maps [N, C, H / 2^n, W / 2^n], named "c<n>"."""
        images = images.contiguous(memory_format=torch.channels_last)
        features = call_folded(self.body, images) if self.training else self.body(images)
        return dict(zip(self._out_features, features, strict=True))


def _without_weights(name: str) -> Any:
    """The model with its parameters on the meta device, where initializing them takes no time.

    Its other tensors are real, since some models compute their widths and rates with them.
    """
    thread = threading.current_thread()

    def to_meta(module: nn.Module, key: str, parameter: nn.Parameter) -> Any:
        if threading.current_thread() is not thread:  # the hook is global
            return None
        return nn.Parameter(parameter.to("meta"), parameter.requires_grad)

    with register_module_parameter_registration_hook(to_meta):
        return _create(name, features_only=True)


def _stages(name: str) -> dict[str, dict]:
    """timm's `feature_info` for each "c<n>", with its "index" in that list."""
    try:
        model = _without_weights(name)
    except (RuntimeError, AttributeError) as error:
        raise InputError(f"MODEL.TIMM.NAME {name} is no backbone of timm's: {error}") from error
    if getattr(model, "output_fmt", "NCHW") != "NCHW" or not hasattr(model, "feature_info"):
        raise InputError(f"{name} does not give convolutional feature maps")
    return {
        f"c{round(math.log2(stage['reduction']))}": stage | {"index": index}
        for index, stage in enumerate(model.feature_info.info)
    }


def timm_backbone(cfg: CfgNode, out_features: Sequence[str]) -> TimmBackbone:
    """The backbone that MODEL.TIMM describes, giving `out_features` such as ["c3", "c4"]."""
    return TimmBackbone(
        cfg.MODEL.TIMM.NAME,
        out_features,
        pretrained=wants_pretrained(cfg),
        freeze_at=cfg.MODEL.BACKBONE.FREEZE_AT,
        normalization=Normalization.from_config(cfg),
    )


@BACKBONE_REGISTRY.register()
def build_timm_backbone(cfg: CfgNode, input_shape: ShapeSpec) -> Backbone:
    """Gives the maps that MODEL.TIMM.OUT_FEATURES names. The input has three channels."""
    return timm_backbone(cfg, cfg.MODEL.TIMM.OUT_FEATURES)


@BACKBONE_REGISTRY.register()
def build_timm_fpn_backbone(cfg: CfgNode, input_shape: ShapeSpec) -> Backbone:
    """Gives "p<n>" for each "c<n>" of MODEL.FPN.IN_FEATURES, and "p6" above "p5"."""
    fpn = cfg.MODEL.FPN
    top_block = LastLevelMaxPool() if "c5" in fpn.IN_FEATURES else None
    bottom_up = timm_backbone(cfg, fpn.IN_FEATURES)
    return FPN(bottom_up, fpn.IN_FEATURES, fpn.OUT_CHANNELS, fpn.NORM, top_block, fpn.FUSE_TYPE)
