"""Eight moves and the trigger, as in equation (20), with the rewards (21) and (22)."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from .spaces import Space
from .states import States

TRIGGER = 8  # the action after the space's moves


class Match(NamedTuple):
    iou: Tensor  # [N]
    person: Tensor  # [N, 4]: the one that each state overlaps most, or NaN in an empty image


@dataclass(frozen=True)
class Environment:
    """A box is rewarded for the person that it overlaps most, so any number can share an image."""

    space: Space
    trigger_iou: float  # tau
    trigger_reward: float  # alpha
    gain_reward: float = 0.0  # if set, a move earns this times its gain in IoU, and not its sign

    def match(self, states: States) -> Match:
        people = states.people()
        ious, best = states.map(self.space.iou, people).max(dim=1)
        return Match(ious, people[torch.arange(len(states)), best])

    def successors(self, states: States) -> Tensor:
        """[N, 9, 4]: the box after each action."""
        return torch.cat([states.map(self.space.moved), states.boxes[:, None]], dim=1)

    def step(self, states: States, actions: Tensor) -> States:
        return states.at(self.successors(states)[torch.arange(len(states)), actions])

    def rewards(self, states: States, matched: Match) -> Tensor:
        """[N, 9], for every action."""
        ious = states.at(matched.person).map(self.space.iou, self.successors(states))
        gains = ious[:, :TRIGGER] - ious[:, TRIGGER:]
        moves = (self.gain_reward * gains).clamp(-1, 1) if self.gain_reward else gains.sign()
        close = ious[:, TRIGGER:] >= self.trigger_iou
        return torch.cat([moves, torch.where(close, 1.0, -1.0) * self.trigger_reward], dim=1)
