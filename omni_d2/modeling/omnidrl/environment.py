"""The nine actions of equation (20), and the rewards (21) and (22)."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from ...geometry import Camera, ground_iou
from ...geometry.ground_boxes import from_sights, shift_boxes, to_sights
from .states import States

ACTIONS = ("rho+", "rho-", "beta+", "beta-", "w+", "w-", "h+", "h-", "trigger")
TRIGGER = ACTIONS.index("trigger")


class Match(NamedTuple):
    iou: Tensor  # [N]
    person: Tensor  # [N, 4]: the one that each state overlaps most, or NaN in an empty image


def match(states: States) -> Match:
    people = states.people()
    ious, best = states.map(_ious, people).max(dim=1)
    return Match(ious, people[torch.arange(len(states)), best])


def _ious(boxes: Tensor, others: Tensor, camera: Camera) -> Tensor:
    """[N, 4] and [N, K, 4] -> [N, K]."""
    return ground_iou(boxes[:, None], others, camera, aligned=True)


@dataclass(frozen=True)
class Environment:
    """A box is rewarded for the person that it overlaps most, so any number can share an image.

    Steps are for rho, beta, w and h. Absolute ones are metres and degrees. Relative ones are shares
    of the box as it looks, and a step in rho then keeps its size in the image.
    """

    steps: tuple[float, ...]
    relative: bool
    trigger_iou: float  # tau
    trigger_reward: float  # alpha
    gain_reward: float = 0.0  # if set, a move earns this times its gain in IoU, and not its sign

    def successors(self, states: States) -> Tensor:
        """[N, 9, 4]: the box after each action."""
        return torch.cat([states.map(self._moved), states.boxes[:, None]], dim=1)

    def step(self, states: States, actions: Tensor) -> States:
        return states.at(self.successors(states)[torch.arange(len(states)), actions])

    def rewards(self, states: States, matched: Match) -> Tensor:
        """[N, 9], for every action."""
        ious = states.at(matched.person).map(_ious, self.successors(states))
        gains = ious[:, :TRIGGER] - ious[:, TRIGGER:]
        moves = (self.gain_reward * gains).clamp(-1, 1) if self.gain_reward else gains.sign()
        close = ious[:, TRIGGER:] >= self.trigger_iou
        return torch.cat([moves, torch.where(close, 1.0, -1.0) * self.trigger_reward], dim=1)

    def _moved(self, boxes: Tensor, camera: Camera) -> Tensor:
        changes = torch.tensor(self.steps).diag().kron(torch.tensor([[1.0], [-1.0]]))
        if self.relative:
            rho, beta, width, height = changes.T
            deltas = torch.stack([beta, -rho, width, height], dim=1)
            return shift_boxes(boxes[:, None], deltas, camera)
        moved = boxes[:, None] + changes
        moved[..., [0, 2, 3]] = moved[..., [0, 2, 3]].clamp(min=0.1)
        return from_sights(to_sights(moved, camera), camera)
