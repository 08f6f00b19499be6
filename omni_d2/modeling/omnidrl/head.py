"""The refinement head: the Q branch and the classifier, over the trunk's features of a crop."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling import ROI_HEADS_REGISTRY
from torch import Tensor, nn

from .environment import TRIGGER

_ACTIONS = TRIGGER + 1
_DELTA_SCALE = 0.25


class Judgement(NamedTuple):
    """What the network makes of N states."""

    values: Tensor  # [N, 9]: Q
    logits: Tensor  # [N]: that there is a person, from (15)
    deltas: Tensor  # [N, 4]: to that person, as `shift_boxes` takes them


class _Branch(nn.Module):
    """Convolutions of stride 2 on each feature, and then two FC layers."""

    def __init__(
        self, shapes: list[tuple[int, ...]], conv_dims: Sequence[int], fc_dim: int, outputs: int
    ) -> None:
        super().__init__()
        self.convs, inputs = nn.ModuleList(), 0
        for channels, rows, columns in shapes:
            layers = nn.Sequential()
            for width in conv_dims:
                layers.extend([nn.Conv2d(channels, width, 3, 2, 1), nn.ReLU()])
                channels, rows, columns = width, math.ceil(rows / 2), math.ceil(columns / 2)
            self.convs.append(layers)
            inputs += channels * rows * columns
        self.hidden, self.output = nn.Linear(inputs, fc_dim), nn.Linear(fc_dim, outputs)
        nn.init.normal_(self.output.weight, std=0.01)

    def forward(self, features: list[Tensor]) -> Tensor:
        maps = (convs(each) for convs, each in zip(self.convs, features, strict=True))
        flat = torch.cat([each.permute(0, 2, 3, 1).flatten(1) for each in maps], dim=1)
        hidden = self.hidden(flat).relu()
        with torch.autocast(hidden.device.type, enabled=False):  # bfloat16 would tie the actions
            return self.output(hidden.float())


@ROI_HEADS_REGISTRY.register()
class OmniDRLHead(nn.Module):
    """Gives a crop's Q values, its score and, if asked, the deltas to its person.

    Args:
        input_shape: the trunk's features to read, by name.
        crop_size: the rows and columns of a crop, in pixels.
        conv_dims: the channels of each branch's convolutions of stride 2.
        fc_dim: the width of each branch's hidden layer.
        classifier: whether a branch of its own gives the score. If not, the score is the chance of
            success that the trigger's Q value implies.
        regression: whether the Q branch also gives deltas. If not, they are 0.
        trigger_reward: alpha, which turns that Q value into a chance.
    """

    @configurable
    def __init__(
        self,
        input_shape: dict[str, ShapeSpec],
        *,
        crop_size: Sequence[int],
        conv_dims: Sequence[int],
        fc_dim: int,
        classifier: bool,
        regression: bool,
        trigger_reward: float,
    ) -> None:
        super().__init__()
        self.in_features, self.trigger_reward = list(input_shape), trigger_reward
        shapes = [
            (shape.channels, *(side // shape.stride for side in crop_size))
            for shape in input_shape.values()
        ]
        self.regression = regression
        self.q_branch = _Branch(shapes, conv_dims, fc_dim, _ACTIONS + 4 * regression)
        self.classifier = _Branch(shapes, conv_dims, fc_dim, 2) if classifier else None

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: dict[str, ShapeSpec]) -> dict[str, Any]:
        """The arguments, from MODEL.OMNIDRL and MODEL.ROI_HEADS.IN_FEATURES."""
        options = cfg.MODEL.OMNIDRL
        return {
            "input_shape": {name: input_shape[name] for name in cfg.MODEL.ROI_HEADS.IN_FEATURES},
            "crop_size": options.CROP_SIZE,
            "conv_dims": options.CONV_DIMS,
            "fc_dim": options.FC_DIM,
            "classifier": options.CLASSIFIER_PERIOD > 0,
            "regression": options.REGRESSION_WEIGHT > 0,
            "trigger_reward": options.TRIGGER_REWARD,
        }

    def forward(self, features: dict[str, Tensor]) -> Judgement:
        """Judge N crops by their [N, C, rows, columns] feature maps. The result is float32."""
        maps = [features[name] for name in self.in_features]
        outputs = self.q_branch(maps)
        values = outputs[:, :_ACTIONS]
        deltas = (
            _DELTA_SCALE * outputs[:, -4:] if self.regression else values.new_zeros(len(values), 4)
        )
        if self.classifier is None:
            logits = ((values[:, -1] / self.trigger_reward + 1) / 2).logit(eps=1e-3)
        else:
            logits = self.classifier(maps).diff(dim=1)[:, 0]
        return Judgement(values, logits, deltas)
