"""From a box head's features to losses and detections, in any box space."""

from typing import Any

import torch
import torch.nn.functional as F
from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling.roi_heads import FastRCNNOutputLayers
from detectron2.structures import Instances
from torch import Tensor

from ..geometry import spherical_giou_loss
from ..limits import limit_for
from .box_spaces import BoxSpace, BoxSpaces, SphericalSpace

_WORTHLESS_IOU, _PERFECT_IOU = 0.3, 0.85  # a graded score rises from 0 to 1 between these


class PanoramaOutputLayers(FastRCNNOutputLayers):
    """detectron2's box predictor, with the decoding, NMS and IoU loss of a box space.

    Args:
        input_shape: of the box head's features.
        spaces: the kind of box.
        vote_iou: after NMS, a detection becomes the score-weighted mean of the boxes of its class
            that overlap it by more than this. 1 turns that off.
        graded_scores: whether an object's class learns a chance that rises with the IoU of its box.
        proposal_share: a score is the class's chance to the power of 1 minus this, times the
            proposal's to the power of this.
        kwargs: the arguments of `FastRCNNOutputLayers`.
    """

    @configurable
    def __init__(
        self,
        input_shape: ShapeSpec,
        *,
        spaces: BoxSpaces,
        vote_iou: float = 1.0,
        graded_scores: bool = False,
        proposal_share: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(input_shape, **kwargs)
        self.spaces, self.vote_iou = spaces, vote_iou
        self.graded_scores, self.proposal_share = graded_scores, proposal_share

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: ShapeSpec) -> dict[str, Any]:
        """detectron2's arguments, with the box space and its transform."""
        spaces = BoxSpaces.from_config(cfg)
        transform = spaces.type.transform(cfg.MODEL.ROI_BOX_HEAD.BBOX_REG_WEIGHTS)
        return super().from_config(cfg, input_shape) | {
            "spaces": spaces,
            "box2box_transform": transform,
            "vote_iou": cfg.MODEL.ROI_HEADS.VOTE_IOU,
            "graded_scores": cfg.MODEL.ROI_HEADS.GRADED_SCORES,
            "proposal_share": cfg.MODEL.ROI_HEADS.PROPOSAL_SHARE,
        }

    def losses(
        self, predictions: tuple[Tensor, Tensor], proposals: list[Instances]
    ) -> dict[str, Tensor]:
        """detectron2's losses of the sampled `proposals`, with any graded scores as targets."""
        losses = super().losses(predictions, proposals)
        logits, deltas = predictions
        if self.graded_scores and len(logits):
            loss = F.cross_entropy(logits, self._graded_targets(deltas, proposals))
            losses["loss_cls"] = loss * self.loss_weight.get("loss_cls", 1.0)
        return losses

    @torch.no_grad()
    def _graded_targets(self, deltas: Tensor, proposals: list[Instances]) -> Tensor:
        """[R, classes + 1] chances. What an object's class does not get is the background's."""
        classes = torch.cat([each.gt_classes for each in proposals])
        rows = (classes < self.num_classes).nonzero()[:, 0]
        references = torch.cat([each.proposal_boxes.tensor for each in proposals])[rows]
        wanted = torch.cat([each.gt_boxes.tensor for each in proposals])[rows]
        sureness = torch.cat([each.gt_scores for each in proposals])[rows]
        deltas = self._by_class(deltas)[rows, classes[rows]]
        boxes = self.box2box_transform.apply_deltas(deltas, references)
        ious = self.spaces(proposals[0].image_size).paired_iou(boxes, wanted)
        targets = deltas.new_zeros(len(classes), self.num_classes + 1)
        grades = (ious - _WORTHLESS_IOU) / (_PERFECT_IOU - _WORTHLESS_IOU)
        targets[rows, classes[rows]] = grades.clamp(0, 1) * sureness
        targets[:, -1] = 1 - targets.sum(dim=1)
        return targets

    def box_reg_loss(
        self, proposal_boxes: Tensor, gt_boxes: Tensor, pred_deltas: Tensor, gt_classes: Tensor
    ) -> Tensor:
        """The regression loss of the foreground, divided by all R proposals.

        Spherical boxes take `spherical_giou_loss` for any of detectron2's IoU losses.

        Args:
            proposal_boxes, gt_boxes: [R, 4] XYXY in pixels, or [R, 5] spherical in degrees.
            pred_deltas: [R, 4 or 5], or that many columns for each class.
            gt_classes: [R], where `num_classes` is the background.
        """
        if self.spaces.type is not SphericalSpace or self.box_reg_loss_type == "smooth_l1":
            return super().box_reg_loss(proposal_boxes, gt_boxes, pred_deltas, gt_classes)
        rows = (gt_classes < self.num_classes).nonzero()[:, 0]
        deltas = self._by_class(pred_deltas)[rows, gt_classes[rows]]
        boxes = self.box2box_transform.apply_deltas(deltas, proposal_boxes[rows])
        return spherical_giou_loss(boxes, gt_boxes[rows]).sum() / max(1, len(gt_classes))

    def _by_class(self, values: Tensor) -> Tensor:
        """[N, classes, 4 or 5] boxes or deltas, whether or not the classes share them."""
        values = values.unflatten(1, (-1, len(self.box2box_transform.weights)))
        return values.expand(-1, self.num_classes, -1)

    def inference(
        self, predictions: tuple[Tensor, Tensor], proposals: list[Instances]
    ) -> tuple[list[Instances], list[Tensor]]:
        """Decode, filter and suppress the predictions of a batch.

        Args:
            predictions: the class logits and the deltas of all proposals, as `forward` gives them.
            proposals: those of each image, with `proposal_boxes`.

        Returns:
            For each image, `Instances` with `pred_boxes`, `scores` and `pred_classes`; and for each
                image, the index of the proposal that each detection came from.
        """
        boxes = self.predict_boxes(predictions, proposals)
        scores = self.predict_probs(predictions, proposals)
        if share := self.proposal_share:
            scores = [
                own ** (1 - share) * each.objectness_logits.sigmoid()[:, None] ** share
                for own, each in zip(scores, proposals, strict=True)
            ]
        sizes = [each.image_size for each in proposals]
        selected = list(map(self._select, boxes, scores, sizes))
        return [each[0] for each in selected], [each[1] for each in selected]

    def _select(
        self, boxes: Tensor, scores: Tensor, size: tuple[int, int]
    ) -> tuple[Instances, Tensor]:
        space = self.spaces(size)
        boxes = self._by_class(boxes)
        likely = (scores[:, :-1] > self.test_score_thresh) & boxes.isfinite().all(dim=-1)
        rows, classes = likely.nonzero().T
        boxes, scores = space.normalize(boxes[rows, classes]), scores[rows, classes]
        limit = self.test_topk_per_image
        kept = space.nms(boxes, scores, classes, self.test_nms_thresh, limit_for(scores, limit))
        kept = kept[: limit_for(scores[kept], limit)]
        winners = boxes[kept]
        if self.vote_iou < 1:
            votes = scores * (classes[kept, None] == classes)
            winners = self._voted(winners, boxes, votes, space)
        detections = Instances(
            size,
            pred_boxes=space.structure(winners),
            scores=scores[kept],
            pred_classes=classes[kept],
        )
        return detections, rows[kept]

    def _voted(self, winners: Tensor, boxes: Tensor, votes: Tensor, space: BoxSpace) -> Tensor:
        """Move each winner to the mean of the boxes near it, weighted by [winner, box] votes."""
        votes = votes * (space.iou(winners, boxes) > self.vote_iou)
        winner, voter = votes.nonzero().T
        targets = space.regression_targets(boxes[voter], winners[winner])
        deltas = self.box2box_transform.get_deltas(winners[winner], targets)
        shares = votes[winner, voter] / votes.sum(dim=1)[winner]
        mean = torch.zeros_like(winners).index_add_(0, winner, shares[:, None] * deltas)
        return space.normalize(self.box2box_transform.apply_deltas(mean, winners))
