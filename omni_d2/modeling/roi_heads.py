"""detectron2's ROI heads, matching, pooling and suppressing in any box space."""

from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.layers import ShapeSpec
from detectron2.modeling import ROI_HEADS_REGISTRY, ROIHeads, StandardROIHeads, build_box_head
from detectron2.modeling.poolers import ROIPooler
from detectron2.modeling.roi_heads import Res5ROIHeads
from detectron2.modeling.sampling import subsample_labels
from detectron2.structures import Instances
from detectron2.utils.events import get_event_storage
from torch import nn

from .box_spaces import BoxSpaces, SphericalSpace
from .matching import IGNORED, match_boxes
from .output_layers import PanoramaOutputLayers
from .poolers import SampledPooler, WrappedPooler


def build_pooler(cfg: CfgNode, input_shape: dict[str, ShapeSpec]) -> nn.Module:
    """The ROI pooler of `cfg` for features of `input_shape`. Spherical boxes are always sampled."""
    head, spaces = cfg.MODEL.ROI_BOX_HEAD, BoxSpaces.from_config(cfg)
    strides = [input_shape[name].stride for name in cfg.MODEL.ROI_HEADS.IN_FEATURES]
    if head.POOLER_TYPE == "Sampled" or spaces.type is SphericalSpace:
        return SampledPooler(
            spaces, head.POOLER_RESOLUTION, strides, head.POOLER_SAMPLING_RATIO or 2
        )
    scales = [1 / stride for stride in strides]
    pooler = ROIPooler(head.POOLER_RESOLUTION, scales, head.POOLER_SAMPLING_RATIO, head.POOLER_TYPE)
    return WrappedPooler(pooler) if spaces.type.wraps else pooler


class PanoramaSampling(ROIHeads):
    """Matches proposals to targets in the box space of `box_predictor`, and samples them."""

    @torch.no_grad()
    def label_and_sample_proposals(
        self, proposals: list[Instances], targets: list[Instances]
    ) -> list[Instances]:
        sampled = list(map(self._sample, proposals, targets))
        foreground = sum(int((each.gt_classes < self.num_classes).sum()) for each in sampled)
        get_event_storage().put_scalar("roi_head/num_fg_samples", foreground / len(sampled))
        return sampled

    def _sample(self, proposals: Instances, targets: Instances) -> Instances:
        space = self.box_predictor.spaces(proposals.image_size)
        boxes = proposals.proposal_boxes.tensor
        if self.proposal_append_gt:
            boxes = torch.cat([boxes, targets.gt_boxes.tensor[targets.gt_classes != IGNORED]])
        labels, classes, scores, matched = match_boxes(boxes, targets, self.proposal_matcher, space)
        classes = classes.masked_fill(labels == 0, self.num_classes)
        classes = classes.masked_fill(labels == IGNORED, IGNORED)
        counts = (self.batch_size_per_image, self.positive_fraction)
        chosen = torch.cat(subsample_labels(classes, *counts, self.num_classes))
        return Instances(
            proposals.image_size,
            proposal_boxes=space.structure(boxes[chosen]),
            gt_boxes=space.structure(matched[chosen]),
            gt_classes=classes[chosen],
            gt_scores=scores[chosen],
        )


@ROI_HEADS_REGISTRY.register()
class PanoramaROIHeads(PanoramaSampling, StandardROIHeads):
    """`StandardROIHeads`, with the same parameters."""

    @classmethod
    def _init_box_head(cls, cfg: CfgNode, input_shape: dict[str, ShapeSpec]) -> dict[str, Any]:
        names, side = cfg.MODEL.ROI_HEADS.IN_FEATURES, cfg.MODEL.ROI_BOX_HEAD.POOLER_RESOLUTION
        pooled = ShapeSpec(channels=input_shape[names[0]].channels, height=side, width=side)
        head = build_box_head(cfg, pooled)
        return {
            "box_in_features": names,
            "box_pooler": build_pooler(cfg, input_shape),
            "box_head": head,
            "box_predictor": cls._build_predictor(cfg, head.output_shape),
        }

    @classmethod
    def _build_predictor(cls, cfg: CfgNode, input_shape: ShapeSpec) -> nn.Module:
        return PanoramaOutputLayers(cfg, input_shape)


@ROI_HEADS_REGISTRY.register()
class PanoramaRes5ROIHeads(PanoramaSampling, Res5ROIHeads):
    """`Res5ROIHeads` of the C4 models, with the same parameters."""

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: dict[str, ShapeSpec]) -> dict[str, Any]:
        arguments = super().from_config(cfg, input_shape)
        features = ShapeSpec(channels=arguments["box_predictor"].cls_score.in_features)
        predictor = PanoramaOutputLayers(cfg, features)
        return arguments | {"pooler": build_pooler(cfg, input_shape), "box_predictor": predictor}
