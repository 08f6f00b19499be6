"""An RPN whose scores say how well its boxes fit, so that few proposals are enough.

It follows Feng et al., "TOOD: Task-aligned One-stage Object Detection". G: objects,
K: candidate anchors for each.
"""

from typing import Any

import torch
import torch.nn.functional as F
from detectron2.modeling import PROPOSAL_GENERATOR_REGISTRY
from detectron2.structures import ImageList, Instances
from torch import Tensor, nn

from .box_spaces import BoxSpace
from .matching import IGNORED
from .rpn import PanoramaRPN

_CANDIDATES, _POSITIVES = 32, 9  # anchors for each object
_SCORE_POWER, _IOU_POWER = 0.5, 4.0  # in the measure of how well an anchor serves its object
_GOOD_IOU = 0.6  # a candidate that predicts its object better than this is never background
_FIRST_LOGIT = -4.6  # a chance of 0.01, so that the background does not swamp the first steps
_LEAST_TOTAL = 10.0  # divides the losses of a batch with hardly any objects
_NEGLIGIBLE = 0.02  # a score whose loss as background does not matter
_BOX_WEIGHT = 2.0


@PROPOSAL_GENERATOR_REGISTRY.register()
class AlignedRPN(PanoramaRPN):
    """Has the parameters of `RPN`, and learns them in another way.

    Each object goes to the anchors that already predict it best, however badly they fit it
    themselves. Their scores learn the IoU of their boxes, and all that miss are background.
    So it needs no thresholds, and samples nothing.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        nn.init.constant_(self.rpn_head.objectness_logits.bias, _FIRST_LOGIT)

    def forward(
        self,
        images: ImageList,
        features: dict[str, Tensor],
        gt_instances: list[Instances] | None = None,
    ) -> tuple[list[Instances], dict[str, Tensor]]:
        """Each image's proposals, and in training the losses for its `gt_instances`."""
        anchors, logits, deltas = self.predict(features)
        proposals = self.predict_proposals(anchors, logits, deltas, images.image_sizes)
        if not self.training:
            return proposals, {}
        boxes = torch.cat([level.tensor for level in anchors])
        by_image = zip(torch.cat(logits, 1), torch.cat(deltas, 1), gt_instances or [], strict=True)
        sums = torch.stack([self._sums(boxes, *each) for each in by_image]).sum(dim=0)
        score_loss, box_loss = sums[:2] / sums[2].detach().clamp(min=_LEAST_TOTAL)
        losses = {"loss_rpn_cls": score_loss, "loss_rpn_loc": _BOX_WEIGHT * box_loss}
        return proposals, {name: loss * self.loss_weight[name] for name, loss in losses.items()}

    def _are_likely(self, chances: Tensor) -> Tensor:
        """The best few always are, since a short training leaves all scores low."""
        best = chances.topk(min(_CANDIDATES, len(chances))).indices
        return super()._are_likely(chances).index_fill_(0, best, True)

    def _sums(self, anchors: Tensor, logits: Tensor, deltas: Tensor, targets: Instances) -> Tensor:
        """[3]: one image's loss of scores and of boxes, and the sum of its target scores."""
        space, is_ignored = self.spaces(targets.image_size), targets.gt_classes == IGNORED
        objects, scores = targets[~is_ignored], logits.detach().sigmoid()
        decode = self.box2box_transform.apply_deltas

        candidates, ious = self._candidates(anchors, deltas, objects.gt_boxes.tensor, space)
        merit = scores[candidates] ** _SCORE_POWER * ious**_IOU_POWER
        best = merit.topk(min(_POSITIVES, merit.shape[1])).indices
        is_positive = torch.zeros_like(ious, dtype=torch.bool).scatter_(1, best, True) & (ious > 0)
        positives, owners = candidates[is_positive], is_positive.nonzero()[:, 0]
        quality = ious[is_positive] * objects.gt_scores[owners]

        boxes = decode(deltas[positives], anchors[positives])
        wanted = space.regression_targets(objects.gt_boxes.tensor[owners], anchors[positives])
        box_loss = (quality * space.giou_loss(boxes, wanted)).sum()

        counts = torch.ones_like(scores)
        counts[candidates[ious > _GOOD_IOU]] = 0
        if is_ignored.any():
            raised = (scores > _NEGLIGIBLE).nonzero()[:, 0]
            found = space.normalize(decode(deltas[raised].detach(), anchors[raised]))
            counts[raised[space.mostly_inside(found, targets.gt_boxes.tensor[is_ignored])]] = 0
        counts[positives] = 1
        wanted_scores = torch.zeros_like(scores).index_put_((positives,), quality)
        weights = counts * (scores - wanted_scores).square()  # as in the quality focal loss
        score_loss = F.binary_cross_entropy_with_logits(
            logits, wanted_scores, weights, reduction="sum"
        )
        return torch.stack([score_loss, box_loss, quality.sum()])

    @torch.no_grad()
    def _candidates(
        self, anchors: Tensor, deltas: Tensor, objects: Tensor, space: BoxSpace
    ) -> tuple[Tensor, Tensor]:
        """The [G, K] anchors that fit each object best, and the IoUs of their predicted boxes.

        An anchor of several objects has an IoU of 0 with all but the one that it predicts best.
        """
        count = min(_CANDIDATES, len(anchors))
        fit, candidates = space.iou(objects, anchors).topk(count, sorted=False)
        rows = candidates.flatten()
        boxes = self.box2box_transform.apply_deltas(deltas[rows], anchors[rows])
        wanted = space.regression_targets(objects.repeat_interleave(count, dim=0), anchors[rows])
        ious = space.paired_iou(boxes, wanted) * (fit.flatten() > 0)
        highest = ious.new_zeros(len(anchors)).scatter_reduce_(0, rows, ious, "amax")
        return candidates, (ious * (ious == highest[rows])).view_as(fit)
