"""detectron2's RPN, matching and suppressing in any box space."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling import ANCHOR_GENERATOR_REGISTRY, PROPOSAL_GENERATOR_REGISTRY
from detectron2.modeling.anchor_generator import RotatedAnchorGenerator
from detectron2.modeling.proposal_generator import RPN
from detectron2.structures import Instances, RotatedBoxes
from torch import Tensor

from ..data.structures import SphericalBoxes
from ..geometry import Equirectangular
from ..geometry.spherical_boxes import MAX_FOV
from .box_spaces import BoxSpaces, SphericalSpace
from .matching import match_boxes


@ANCHOR_GENERATOR_REGISTRY.register()
class SphericalAnchorGenerator(RotatedAnchorGenerator):
    """The same spherical boxes at every cell. SIZES are pixels at the equator; ANGLES are rolls."""

    @configurable
    def __init__(self, *, latitude: tuple[float, float] = (-90, 90), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.latitude = latitude

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: list[ShapeSpec]) -> dict[str, Any]:
        return super().from_config(cfg, input_shape) | {"latitude": tuple(cfg.INPUT.LATITUDE)}

    def forward(self, features: list[Tensor]) -> list[SphericalBoxes]:
        levels = []
        for maps, stride, boxes in zip(
            features, self.strides, super().forward(features), strict=True
        ):
            camera = Equirectangular(maps.shape[3] * stride, maps.shape[2] * stride, self.latitude)
            centres, sides, roll = boxes.tensor.split(2, dim=1)
            fov = (sides * (360 / camera.width)).clamp(max=MAX_FOV)
            levels.append(SphericalBoxes(torch.cat([camera.to_lonlat(centres), fov, roll], dim=1)))
        return levels


@PROPOSAL_GENERATOR_REGISTRY.register()
class PanoramaRPN(RPN):
    """`RPN`, with the same parameters.

    Args:
        spaces: the kind of its anchors and proposals.
        least_score: in testing, proposals with a lower chance of being an object are filtered out.
    """

    @configurable
    def __init__(self, *, spaces: BoxSpaces, least_score: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.spaces, self.least_score = spaces, least_score

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: dict[str, ShapeSpec]) -> dict[str, Any]:
        spaces = BoxSpaces.from_config(cfg)
        transform = spaces.type.transform(cfg.MODEL.RPN.BBOX_REG_WEIGHTS)
        if spaces.type is SphericalSpace:
            cfg = cfg.clone()
            cfg.defrost()
            cfg.MODEL.ANCHOR_GENERATOR.NAME = SphericalAnchorGenerator.__name__
        arguments = super().from_config(cfg, input_shape)
        return arguments | {
            "spaces": spaces,
            "box2box_transform": transform,
            "least_score": cfg.MODEL.RPN.SCORE_THRESH_TEST,
        }

    @torch.no_grad()
    def label_and_sample_anchors(
        self, anchors: list[Any], gt_instances: list[Instances]
    ) -> tuple[list[Tensor], list[Tensor]]:
        boxes = torch.cat([level.tensor for level in anchors])
        space = self.spaces(gt_instances[0].image_size)
        matched = [match_boxes(boxes, each, self.anchor_matcher, space) for each in gt_instances]
        return [self._subsample_labels(m.labels) for m in matched], [m.boxes for m in matched]

    def losses(self, anchors: list[Any], *predictions_and_targets: Any) -> dict[str, Tensor]:
        if isinstance(anchors[0], SphericalBoxes):  # detectron2 takes only its own containers
            anchors = [RotatedBoxes(level.tensor) for level in anchors]
        return super().losses(anchors, *predictions_and_targets)

    @torch.no_grad()
    def predict_proposals(
        self,
        anchors: list[Any],
        pred_objectness_logits: list[Tensor],
        pred_anchor_deltas: list[Tensor],
        image_sizes: list[tuple[int, int]],
        room: float = 1.0,
    ) -> list[Instances]:
        """As detectron2's, with `room` times as many proposals as the config allows."""
        return [
            self._propose(
                anchors,
                [level[image] for level in pred_objectness_logits],
                [level[image] for level in pred_anchor_deltas],
                size,
                room,
            )
            for image, size in enumerate(image_sizes)
        ]

    def proposer(
        self, features: dict[str, Tensor], image_sizes: list[tuple[int, int]]
    ) -> Callable[[float], list[Instances]]:
        """Score the anchors once, and give a function from `room` to each image's proposals.

        Args:
            features: the backbone's [N, C, H, W] maps, by name.
            image_sizes: the (height, width) of each of the N images.
        """
        return functools.partial(self.predict_proposals, *self.predict(features), image_sizes)

    def predict(self, features: dict[str, Tensor]) -> tuple[list[Any], list[Tensor], list[Tensor]]:
        """For each level of `features`: its A anchors, [N, A] logits, and [N, A, 4 or 5] deltas."""
        maps = [features[name] for name in self.in_features]
        logits, deltas = self.rpn_head(maps)  # [N, A, H, W] and [N, A * B, H, W] for each level
        box_dim = self.anchor_generator.box_dim
        logits = [level.permute(0, 2, 3, 1).flatten(1) for level in logits]
        deltas = [level.permute(0, 2, 3, 1).reshape(len(level), -1, box_dim) for level in deltas]
        return self.anchor_generator(maps), logits, deltas

    def _propose(
        self,
        anchors: list[Any],
        logits: list[Tensor],
        deltas: list[Tensor],
        size: tuple[int, int],
        room: float,
    ) -> Instances:
        before_nms = round(room * self.pre_nms_topk[self.training])
        after_nms = round(room * self.post_nms_topk[self.training])
        space, best = self.spaces(size), []
        for level, (boxes, scores, offsets) in enumerate(zip(anchors, logits, deltas, strict=True)):
            scores, top = scores.topk(min(len(scores), before_nms))
            best.append((boxes.tensor[top], scores, offsets[top], torch.full_like(top, level)))
        boxes, scores, offsets, levels = map(torch.cat, zip(*best, strict=True))
        if not self.training:
            likely = self._are_likely(scores.sigmoid()).nonzero()[:, 0]
            boxes, scores, offsets, levels = (x[likely] for x in (boxes, scores, offsets, levels))
        boxes = space.normalize(self.box2box_transform.apply_deltas(offsets, boxes))
        finite = boxes.isfinite().all(dim=1) & scores.isfinite()
        if self.training and not finite.all():
            raise FloatingPointError("The proposals are not finite. Training has diverged.")
        usable = finite & (space.pixel_sides(boxes) > self.min_box_size).all(dim=1)
        boxes, scores, levels = boxes[usable], scores[usable], levels[usable]
        kept = space.nms(boxes, scores, levels, self.nms_thresh, after_nms)
        return Instances(
            size, proposal_boxes=space.structure(boxes[kept]), objectness_logits=scores[kept]
        )

    def _are_likely(self, chances: Tensor) -> Tensor:
        """[N] bool: which of one image's anchors, with these [N] chances, are kept in testing."""
        return chances >= self.least_score
