"""Runs a batch of training episodes, one action at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from detectron2.utils.events import get_event_storage
from torch import Tensor

from .environment import TRIGGER, Environment
from .network import Network
from .states import States


def explore(values: Tensor, rewards: Tensor, level: float, policy: str) -> Tensor:
    """Choose an action for each of N states in training.

    Args:
        values: [N, 9] Q values.
        rewards: [N, 9], which only the guided policy reads.
        level: the temperature of equation (12), or else the chance of a random action.
        policy: "boltzmann", "epsilon_greedy", or "guided", whose random action is a rewarded one if
            there is any.

    Returns:
        int64 [N].
    """
    if policy == "boltzmann":
        return (values.nan_to_num() / level).softmax(dim=1).multinomial(1)[:, 0]
    at_random = (torch.rand(values.shape) + (policy == "guided") * (rewards > 0)).argmax(dim=1)
    return at_random.where(torch.rand(len(values)) < level, values.argmax(dim=1))


@dataclass
class Explorer:
    """The training episodes that are under way.

    An episode ends at the trigger, after `max_steps` actions, or when its box has left all people.

    Attributes:
        episodes: how many run at once.
        policy: as `explore` takes it.
        states: where each running episode stands.
        tallies: [len(states), 2], the steps and the reward of each so far.
        returns: the total reward of each finished episode.
    """

    environment: Environment
    episodes: int
    max_steps: int
    policy: str
    states: States = field(default_factory=States)
    tallies: Tensor = field(default_factory=lambda: torch.empty(0, 2))
    returns: list[float] = field(default_factory=list)

    @torch.no_grad()
    def act(
        self, network: Network, starts: Callable[[int], States], level: float
    ) -> tuple[States, Tensor]:
        """Take one action in every episode, and log those that end.

        Args:
            network: gives the Q values.
            starts: gives up to so many first states, in place of the episodes that have ended.
            level: the temperature or epsilon, as `explore` takes it.

        Returns:
            The N states before the action, and the int64 [N] actions taken in them.
        """
        missing = self.episodes - len(self.states)
        fresh = starts(missing) if missing > 0 else States()
        states = self.states + fresh
        if not states:
            return states, torch.empty(0, dtype=torch.long)
        matched = self.environment.match(states)
        rewards = self.environment.rewards(states, matched)
        actions = explore(network.judge(states).values, rewards, level, self.policy)
        rewards = rewards.gather(1, actions[:, None])
        tallies = torch.cat([self.tallies, torch.zeros(len(fresh), 2)])
        tallies += torch.cat([torch.ones_like(rewards), rewards], dim=1)
        over = (actions == TRIGGER) | (tallies[:, 0] >= self.max_steps) | (matched.iou == 0)
        for (steps, reward), iou, action in zip(
            tallies[over], matched.iou[over], actions[over], strict=True
        ):
            curves = {"steps": steps, "reward": reward, "iou": iou, "triggered": action == TRIGGER}
            get_event_storage().put_scalars(**{f"episode/{k}": float(v) for k, v in curves.items()})
        self.returns += tallies[over, 1].tolist()
        self.states, self.tallies = self.environment.step(states, actions)[~over], tallies[~over]
        return states, actions
