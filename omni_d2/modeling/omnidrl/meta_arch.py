"""The OmniDRL detector."""

from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import (
    META_ARCH_REGISTRY,
    build_backbone,
    build_proposal_generator,
    build_roi_heads,
)
from detectron2.structures import Instances
from torch import Tensor, nn

from ... import geometry
from ...data.instances import from_proposals, to_instances
from ...detections import Detections
from ...errors import InputError
from ...geometry import Camera
from ...limits import limit_for
from ..rcnn import NEEDS_A_CAMERA
from .crops import Cropper
from .environment import TRIGGER, Environment
from .explorer import Explorer
from .learner import Learner
from .network import Network
from .refinement import Refined, Refiner
from .replay import Replay
from .spaces import GroundSpace, build_space
from .states import Frame, States


@META_ARCH_REGISTRY.register()
class OmniDRL(nn.Module):
    """Takes `GroundMapper`'s inputs. In training, each call is one step of `learner`.

    An input with `proposals` gets those refined, in place of the seeds. The `instances` found have:

    - `pred_ground_boxes`: rho in metres, beta in degrees, w and h in metres
    - `pred_positions`: metres from under the camera, towards azimuth 90 and towards azimuth 0
    - `pred_outlines`: [P, 2] pixels around each box, NaN where the camera does not see it
    - `pred_boxes`, the rectangles around those, and `scores` and `pred_classes`
    - `steps`, `triggered`, `actions` and `trails`: what the agent did, and the boxes that it saw

    Args:
        learner: holds the network and the seeds, and trains them.
        refiner: runs the episodes in testing.
        nms_iou: of two people who overlap by more, the weaker goes.
        limit: how many people an image may have, as `limit_for` takes it.
    """

    @configurable
    def __init__(self, *, learner: Learner, refiner: Refiner, nms_iou: float, limit: int) -> None:
        super().__init__()
        self.backbone, self.roi_heads = learner.network.backbone, learner.network.head
        self.proposal_generator = learner.seeds
        self.learner, self.refiner, self.nms_iou, self.limit = learner, refiner, nms_iou, limit

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        options, backbone = cfg.MODEL.OMNIDRL, build_backbone(cfg)
        space = build_space(cfg)
        environment = Environment(
            space, options.TRIGGER_IOU, options.TRIGGER_REWARD, options.GAIN_REWARD
        )
        network = Network(
            backbone,
            build_roi_heads(cfg, backbone.output_shape()),
            Cropper(space, tuple(options.CROP_SIZE), tuple(options.CROP_MARGIN)),
            cfg.MODEL.PIXEL_MEAN,
            cfg.MODEL.PIXEL_STD,
            rgb=cfg.INPUT.FORMAT == "RGB",
        )
        learner = Learner(
            network,
            build_proposal_generator(cfg, backbone.output_shape()),
            Explorer(environment, options.EPISODES, options.MAX_STEPS_TRAIN, options.EXPLORATION),
            Replay(options.REPLAY_SIZE, options.REPLAY_MB),
            batch_size=options.BATCH_SIZE,
            discount=options.DISCOUNT,
            target_period=options.TARGET_PERIOD,
            classifier_period=options.CLASSIFIER_PERIOD,
            positive_iou=options.POSITIVE_IOU,
            exploration=options.EXPLORATION_LEVELS,
            exploration_steps=exploration_steps(cfg, cfg.SOLVER.MAX_ITER),
            extra_states=options.EXTRA_STATES,
            q_weight=options.Q_WEIGHT,
            lookahead_weight=options.LOOKAHEAD_WEIGHT,
            regression_weight=options.REGRESSION_WEIGHT,
            color_jitter=cfg.INPUT.COLOR_JITTER,
        )
        refiner = Refiner(
            environment,
            options.MAX_STEPS_TEST,
            options.REGRESSION_STEPS,
            cfg.MODEL.ROI_HEADS.SCORE_THRESH_TEST,
            options.UNDO,
            tuple(options.TRIGGER_MARGINS) or (0.0,),
        )
        return {
            "learner": learner,
            "refiner": refiner,
            "nms_iou": cfg.MODEL.ROI_HEADS.NMS_THRESH_TEST,
            "limit": cfg.TEST.DETECTIONS_PER_IMAGE,
        }

    def forward(self, batched_inputs: list[dict[str, Any]]) -> Any:
        """The losses of `batched_inputs` in training, and else each one's `instances`."""
        if any("camera" not in given for given in batched_inputs):
            raise InputError(NEEDS_A_CAMERA)
        frames = [Frame.from_input(given) for given in batched_inputs]
        if not self.training:
            proposals = (given.get("proposals") for given in batched_inputs)
            return [{"instances": found} for found in map(self._detect, frames, proposals)]
        for frame in frames:
            frame.people = self.refiner.environment.space.from_ground(frame.people, frame.camera)
        losses = self.learner.step(frames)
        return {name: loss.to(next(self.parameters()).device) for name, loss in losses.items()}

    @torch.no_grad()
    def _detect(self, frame: Frame, proposals: Instances | None) -> Instances:
        network, camera, space = self.learner.network, frame.camera, self.refiner.environment.space
        if proposals is None:
            seeds, priors = self.proposal_generator.propose(network, frame)
        else:
            seeds, priors = _seeds_from(from_proposals(proposals, camera))
            seeds = space.from_ground(seeds, camera)
        refined = self.refiner(network, States([frame] * len(seeds), seeds))
        refined = refined._replace(boxes=space.to_ground(refined.boxes, camera))
        if priors is not None:
            refined = refined._replace(scores=(refined.scores * priors).sqrt())
        kept = geometry.ground_nms(refined.boxes, refined.scores, self.nms_iou, camera)
        kept = kept[(refined.scores[kept] > 0) & refined.boxes[kept, 0].isfinite()]
        kept = kept[: limit_for(refined.scores[kept], self.limit)]
        best = Refined(*(column[kept] for column in refined))
        people = _detections(best, camera, with_trails=isinstance(space, GroundSpace))
        found = to_instances(people, with_guesses=True)
        return found[found.pred_boxes.nonempty()]


def exploration_steps(cfg: CfgNode, steps: float) -> int:
    """For how many of a run's `steps` the exploration of `cfg` falls."""
    return max(1, round(cfg.MODEL.OMNIDRL.EXPLORATION_SHARE * steps))


def _seeds_from(proposals: Detections) -> tuple[Tensor, Tensor]:
    """The ground boxes and scores of those that a ground box can stand for."""
    boxes = geometry.fit_to_rectangles(proposals.boxes.float(), proposals.camera)
    fitted = boxes[:, 0].isfinite()
    return boxes[fitted], proposals.scores[fitted]


def _detections(refined: Refined, camera: Camera, with_trails: bool) -> Detections:
    found = Detections(
        camera,
        geometry.enclose_ground_boxes(refined.boxes, camera).double(),
        torch.zeros(len(refined.boxes), dtype=torch.long),
        refined.scores,
        ground=refined.boxes,
    ).with_extras(
        steps=(refined.actions >= 0).sum(dim=1),
        triggered=(refined.actions == TRIGGER).any(dim=1),
        actions=refined.actions,
    )
    return found.with_extras(trails=refined.trails) if with_trails else found
