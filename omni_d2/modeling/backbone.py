"""Convolutional backbones from timm, with or without FPN."""

import math
from collections.abc import Sequence
from typing import Any, Self

import torch
from detectron2.config import CfgNode
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, FPN, Backbone
from detectron2.modeling.backbone.fpn import LastLevelMaxPool
from torch import Tensor, nn

from ..errors import InputError


def _create(name: str, *arguments: Any, **options: Any) -> Any:
    import timm  # takes a second, which stock models need not wait

    return timm.create_model(name, *arguments, **options)


def timm_model(name: str, pretrained: bool, **options: Any) -> Any:
    try:
        return _create(name, pretrained, **options)
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"Cannot get the pretrained weights of {name}: {error}\n"
            "To start from random weights, set MODEL.TIMM.PRETRAINED False."
        ) from error


def wants_pretrained(cfg: CfgNode) -> bool:
    return cfg.MODEL.TIMM.PRETRAINED and not cfg.MODEL.WEIGHTS


class TimmBackbone(Backbone):
    """Feature "c<n>" is the model's last one at stride 2^n. Later stages are not built.

    Batch norm keeps its statistics, since a batch of panoramas is one or two images.
    """

    def __init__(
        self, name: str, out_features: Sequence[str], pretrained: bool = False, freeze_at: int = 0
    ) -> None:
        super().__init__()
        stages = _stages(name)
        if unknown := set(out_features) - stages.keys():
            raise InputError(f"{name} has the features {list(stages)}, and no {min(unknown)}")
        self._out_features = sorted(out_features)
        indices = [stages[feature]["index"] for feature in self._out_features]
        self.body = timm_model(name, pretrained, features_only=True, out_indices=indices)
        self._out_feature_channels = {key: stage["num_chs"] for key, stage in stages.items()}
        self._out_feature_strides = {key: stage["reduction"] for key, stage in stages.items()}
        if frozen := [stage for stage in stages.values() if stage["reduction"] <= 2**freeze_at]:
            self._freeze_through(frozen[-1]["module"])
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
        super().train(mode)
        for module in self.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.eval()
        return self

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        features = self.body(images.contiguous(memory_format=torch.channels_last))
        return dict(zip(self._out_features, features, strict=True))


def _stages(name: str) -> dict[str, dict]:
    try:
        with torch.device("meta"):
            model = _create(name, features_only=True)
    except (RuntimeError, AttributeError) as error:
        raise InputError(f"MODEL.TIMM.NAME {name} is no backbone of timm's: {error}") from error
    if getattr(model, "output_fmt", "NCHW") != "NCHW" or not hasattr(model, "feature_info"):
        raise InputError(f"{name} does not give convolutional feature maps")
    return {
        f"c{round(math.log2(stage['reduction']))}": stage | {"index": index}
        for index, stage in enumerate(model.feature_info.info)
    }


def timm_backbone(cfg: CfgNode, out_features: Sequence[str]) -> TimmBackbone:
    return TimmBackbone(
        cfg.MODEL.TIMM.NAME, out_features, wants_pretrained(cfg), cfg.MODEL.BACKBONE.FREEZE_AT
    )


@BACKBONE_REGISTRY.register()
def build_timm_backbone(cfg: CfgNode, input_shape: ShapeSpec) -> Backbone:
    return timm_backbone(cfg, cfg.MODEL.TIMM.OUT_FEATURES)


@BACKBONE_REGISTRY.register()
def build_timm_fpn_backbone(cfg: CfgNode, input_shape: ShapeSpec) -> Backbone:
    """Gives "p<n>" for each "c<n>" of MODEL.FPN.IN_FEATURES, and "p6" above "p5"."""
    fpn = cfg.MODEL.FPN
    top_block = LastLevelMaxPool() if "c5" in fpn.IN_FEATURES else None
    bottom_up = timm_backbone(cfg, fpn.IN_FEATURES)
    return FPN(bottom_up, fpn.IN_FEATURES, fpn.OUT_CHANNELS, fpn.NORM, top_block, fpn.FUSE_TYPE)
