"""torchvision's SSD at 512x512, as a detectron2 model."""

from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY, detector_postprocess
from detectron2.structures import Boxes, Instances
from torch import Tensor, nn
from torchvision.models.detection.anchor_utils import DefaultBoxGenerator
from torchvision.models.detection.ssd import SSD, SSDFeatureExtractorVGG

from ..backbone import TimmBackbone, timm_backbone, timm_model, wants_pretrained
from ..normalization import Normalization, correct_input

_SIZE = 512
# The default boxes of SSD512 for COCO, on maps of 64 to 1 cells a side.
_ASPECTS = [[2], [2, 3], [2, 3], [2, 3], [2, 3], [2], [2]]
_SCALES = [0.04, 0.1, 0.26, 0.42, 0.58, 0.74, 0.9, 1.06]


class _Pyramid(nn.Module):
    """A timm backbone's maps at strides 8 and 16, and five more from SSD's kind of extra layers."""

    def __init__(self, body: TimmBackbone, width: int = 256) -> None:
        super().__init__()
        self.body, self.extra = body, nn.ModuleList()
        self.out_channels = [shape.channels for shape in body.output_shape().values()]
        for _ in _ASPECTS[2:]:
            reduce = nn.Conv2d(self.out_channels[-1], width // 2, 1)
            halve = nn.Conv2d(width // 2, width, 3, 2, 1)
            for conv in (reduce, halve):
                nn.init.kaiming_normal_(conv.weight)
            self.extra.append(nn.Sequential(reduce, nn.ReLU(), halve, nn.ReLU()))
            self.out_channels.append(width)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        maps = list(self.body(images).values())
        for block in self.extra:
            maps.append(block(maps[-1]))
        return {str(level): each for level, each in enumerate(maps)}


def _build_features(cfg: CfgNode) -> nn.Module:
    if not cfg.MODEL.TIMM.NAME.startswith(("vgg16.", "vgg19.")):
        return _Pyramid(timm_backbone(cfg, ["c3", "c4"]))
    pretrained = wants_pretrained(cfg)
    vgg = timm_model(cfg.MODEL.TIMM.NAME, pretrained)
    layers = vgg.features
    pools = [index for index, layer in enumerate(layers) if isinstance(layer, nn.MaxPool2d)]
    if (stage := cfg.MODEL.BACKBONE.FREEZE_AT) > 0:
        layers[: pools[min(stage, 4)]].requires_grad_(False)
    features = SSDFeatureExtractorVGG(layers, highres=True)
    features.out_channels = [512, 1024, 512, 256, 256, 256, 256]
    given, expected = Normalization.from_config(cfg), Normalization.from_timm(vgg)
    correct_input(features, given, expected, pretrained)
    return features


@META_ARCH_REGISTRY.register()
class SSD512(SSD):
    """A planar detector that resizes every image to 512x512. Ignored objects are background to it.

    Args:
        backbone: gives seven maps, of 64 to 1 cells a side, and lists their `out_channels`.
        num_classes: without the background.
        options: further arguments of torchvision's `SSD`.
    """

    @configurable
    def __init__(self, *, backbone: nn.Module, num_classes: int, **options: Any) -> None:
        boxes = DefaultBoxGenerator(_ASPECTS, scales=_SCALES)
        super().__init__(backbone, boxes, (_SIZE, _SIZE), num_classes + 1, **options)
        self.head.register_forward_hook(_in_float32)
        self.anchor_generator.register_forward_pre_hook(_with_float32_maps)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        """The arguments, from MODEL.TIMM and the test settings in MODEL.ROI_HEADS."""
        return {
            "backbone": _build_features(cfg),
            "num_classes": cfg.MODEL.ROI_HEADS.NUM_CLASSES,
            "image_mean": cfg.MODEL.PIXEL_MEAN,
            "image_std": cfg.MODEL.PIXEL_STD,
            "score_thresh": cfg.MODEL.ROI_HEADS.SCORE_THRESH_TEST,
            "nms_thresh": cfg.MODEL.ROI_HEADS.NMS_THRESH_TEST,
            "detections_per_img": cfg.TEST.DETECTIONS_PER_IMAGE,
        }

    def forward(self, batched_inputs: list[dict[str, Any]]) -> Any:
        """Train on a batch or detect in it, as detectron2's models do.

        Args:
            batched_inputs: each has an `image` [3, H, W] from 0 to 255, and either its `instances`
                in training, or the `height` and `width` to give detections at.

        Returns:
            In training, the losses by name. Otherwise {"instances": Instances} for each image.
        """
        device = next(self.parameters()).device
        images = [given["image"].to(device, torch.float32) for given in batched_inputs]
        if self.training:
            labels = (given["instances"].to(device) for given in batched_inputs)
            labels = (each[each.gt_boxes.nonempty()] for each in labels)
            targets = [{"boxes": x.gt_boxes.tensor, "labels": x.gt_classes + 1} for x in labels]
            return {f"loss_{name}": loss for name, loss in super().forward(images, targets).items()}
        results = []
        for given, found in zip(batched_inputs, super().forward(images), strict=True):
            instances = Instances(
                tuple(given["image"].shape[1:]),
                pred_boxes=Boxes(found["boxes"]),
                scores=found["scores"],
                pred_classes=found["labels"] - 1,
            )
            results.append(
                {"instances": detector_postprocess(instances, given["height"], given["width"])}
            )
        return results


def _in_float32(head: nn.Module, inputs: tuple, outputs: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: values.float() for name, values in outputs.items()}


def _with_float32_maps(module: nn.Module, inputs: tuple) -> tuple:
    """torchvision makes the default boxes in the maps' type, and reads only their sizes."""
    images, maps = inputs
    return images, [each[:, :0].float() for each in maps]
