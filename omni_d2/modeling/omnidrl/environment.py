"""Eight moves and the trigger, as in equation (20), with the rewards (21) and (22)."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from .spaces import Space
from .states import States

TRIGGER = 8  # the action after the space's moves


class Match(NamedTuple):
    """The labelled person that each of N states overlaps most, and the IoU with that person."""

    iou: Tensor  # [N]
    person: Tensor  # [N, 4]: the one that each state overlaps most, or NaN in an empty image


@dataclass(frozen=True)
class Environment:
    """Carries out actions and rewards them.

    A box is rewarded for the person that it overlaps most, so any number can share an image.

    Attributes:
        space: the kind of box, with its eight moves.
        trigger_iou: tau, the IoU from which the trigger is right.
        trigger_reward: alpha. A right trigger earns it, and a wrong one loses it.
        gain_reward: above 0, a move earns this times its gain in IoU, within -1 to 1. With 0, it
            earns the sign of that gain.
    """

    space: Space
    trigger_iou: float
    trigger_reward: float
    gain_reward: float = 0.0

    def match(self, states: States) -> Match:
        """Pair each state with the person of its image that it overlaps most."""
        people = states.people()
        ious, best = states.map(self.space.iou, people).max(dim=1)
        return Match(ious, people[torch.arange(len(states)), best])

    def successors(self, states: States) -> Tensor:
        """[N, 9, 4]: each state's box after each action. The trigger leaves it as it is."""
        return torch.cat([states.map(self.space.moved), states.boxes[:, None]], dim=1)

    def step(self, states: States, actions: Tensor) -> States:
        """The N states after their `actions`, which are int64 [N] from 0 to `TRIGGER`."""
        return states.at(self.successors(states)[torch.arange(len(states)), actions])

    def rewards(self, states: States, matched: Match) -> Tensor:
        """[N, 9]: what each action would earn in each state, against its `matched` person."""
        ious = states.at(matched.person).map(self.space.iou, self.successors(states))
        gains = ious[:, :TRIGGER] - ious[:, TRIGGER:]
        moves = (self.gain_reward * gains).clamp(-1, 1) if self.gain_reward else gains.sign()
        close = ious[:, TRIGGER:] >= self.trigger_iou
        return torch.cat([moves, torch.where(close, 1.0, -1.0) * self.trigger_reward], dim=1)
