"""Inference: the episodes of all seeds, run together."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from ...geometry.ground_boxes import shift_boxes
from .environment import TRIGGER, Environment
from .network import Network
from .states import States

_UNTRIGGERED = 0.2  # the share of its score that such an episode keeps


class Refined(NamedTuple):
    boxes: Tensor  # [N, 4]
    scores: Tensor  # [N]
    actions: Tensor  # [N, T]: those taken, then -1
    trails: Tensor  # [N, T, 4]: the boxes that the agent saw, then NaN


@dataclass(frozen=True)
class Refiner:
    environment: Environment
    max_steps: int
    regression_steps: int
    least_score: float  # an episode whose score falls below it is given up
    undo: bool  # whether a move may take back the one before
    trigger_margins: tuple[float, ...] = (0.0,)  # by step; the last holds from there on

    def __call__(self, network: Network, seeds: States) -> Refined:
        count, boxes = len(seeds), seeds.boxes.clone()
        scores, deltas = torch.zeros(count), torch.zeros(count, 4)
        taken = torch.full((count, self.max_steps + 1), -1)
        trails = torch.full((count, self.max_steps + 1, 4), torch.nan)
        running = torch.arange(count)
        for step in range(self.max_steps + 1):
            if not len(running):
                break
            states = seeds.at(boxes)[running]
            values, logits, deltas[running] = network.judge(states)
            scores[running], trails[running, step] = logits.sigmoid(), states.boxes
            if step == self.max_steps:
                break
            if step and not self.undo:  # opposite moves differ in their last bit
                values = values.scatter(1, taken[running, step - 1, None] ^ 1, -torch.inf)
            values[:, TRIGGER] -= self.trigger_margins[min(step, len(self.trigger_margins) - 1)]
            taken[running, step] = actions = values.argmax(dim=1)
            boxes[running] = self.environment.step(states, actions).boxes
            running = running[(actions != TRIGGER) & (scores[running] >= self.least_score)]

        kept = scores >= self.least_score
        for step in range(self.regression_steps if kept.any() else 0):
            states = seeds.at(boxes)[kept]
            if step:  # the first step's deltas came with the agent's last look
                _, logits, deltas[kept] = network.judge(states)
                scores[kept] = logits.sigmoid()
            boxes[kept] = states.map(shift_boxes, deltas[kept].clamp(-1, 1))
        if self.max_steps:  # an episode that never triggers has mostly lost its way
            scores = scores.where((taken == TRIGGER).any(dim=1), scores * _UNTRIGGERED)
        return Refined(boxes, scores * kept, taken, trails)
