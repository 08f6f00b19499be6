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
    """The ends of N episodes. T is one more than the most steps that an episode may take."""

    boxes: Tensor  # [N, 4]
    scores: Tensor  # [N]
    actions: Tensor  # [N, T]: those taken, then -1
    trails: Tensor  # [N, T, 4]: the boxes that the agent saw, then NaN


@dataclass(frozen=True)
class Refiner:
    """Moves each seed greedily until its agent triggers, and then regresses it.

    Attributes:
        max_steps: the most actions in an episode. With 0, there is no agent.
        regression_steps: how often a box is regressed once its agent has stopped.
        least_score: an episode whose score falls below it is given up, and scores 0.
        undo: whether a move may take back the one before.
        trigger_margins: for each step, how far the trigger's value must lead the best move's. The
            last holds from there on.
    """

    environment: Environment
    max_steps: int
    regression_steps: int
    least_score: float
    undo: bool
    trigger_margins: tuple[float, ...] = (0.0,)

    def __call__(self, network: Network, seeds: States) -> Refined:
        """Run an episode from each seed, and return them in the same order.

        Each pass of the network serves a box's agent or, once that has stopped, its regression.
        """
        count, boxes = len(seeds), seeds.boxes.clone()
        scores, regressions = torch.zeros(count), torch.zeros(count, dtype=torch.long)
        taken = torch.full((count, self.max_steps + 1), -1)
        trails = torch.full((count, self.max_steps + 1, 4), torch.nan)
        running, acting, step = torch.arange(count), torch.ones(count, dtype=torch.bool), 0
        while len(running):
            states = seeds.at(boxes)[running]
            values, logits, deltas = network.judge(states)
            scores[running] = logits.sigmoid()
            rows = acting[running]
            agents = running[rows]
            if len(agents):
                trails[agents, step] = boxes[agents]
                acting[agents] = False
                if step < self.max_steps:
                    taken[agents, step] = actions = self._choose(values[rows], taken[agents], step)
                    boxes[agents] = self.environment.step(states[rows], actions).boxes
                    acting[agents] = actions != TRIGGER
            stopped = ~acting[running]
            if self.regression_steps and stopped.any():
                shifts = deltas[stopped].clamp(-1, 1)
                boxes[running[stopped]] = states[stopped].map(shift_boxes, shifts)
                regressions[running[stopped]] += 1
            unfinished = acting | (regressions < self.regression_steps)
            running, step = running[(unfinished & (scores >= self.least_score))[running]], step + 1

        scores = scores * (scores >= self.least_score)
        if self.max_steps:  # an episode that never triggers has mostly lost its way
            scores = scores.where((taken == TRIGGER).any(dim=1), scores * _UNTRIGGERED)
        return Refined(boxes, scores, taken, trails)

    def _choose(self, values: Tensor, taken: Tensor, step: int) -> Tensor:
        if step and not self.undo:  # opposite moves differ in their last bit
            values = values.scatter(1, taken[:, step - 1, None] ^ 1, -torch.inf)
        values[:, TRIGGER] -= self.trigger_margins[min(step, len(self.trigger_margins) - 1)]
        return values.argmax(dim=1)
