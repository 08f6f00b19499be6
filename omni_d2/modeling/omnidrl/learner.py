"""Double DQN with replay, and the classifier that shares its trunk."""

import copy
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.nn.functional as F
from detectron2.utils.events import get_event_storage
from torch import Tensor

from ...conventions import wrap_degrees
from ...geometry import Camera
from ...geometry.ground_boxes import box_deltas, box_frames
from .environment import TRIGGER, Match
from .explorer import Explorer
from .head import Judgement
from .network import Network
from .replay import Replay
from .seeds import Seeds
from .states import Frame, States, choose_people

_NEAR_IOU = 0.15  # below it, a crop does not show enough of its person to say where they are
_FRESH_FRAMES = 16  # episodes start in the newest, which stay in the replay longest

logger = logging.getLogger(__name__)


@dataclass
class Learner:
    """All that training keeps between steps, beside the weights.

    It has `state_dict` and `load_state_dict`, so a detectron2 checkpointer can store it.

    Attributes:
        batch_size: the replayed transitions that a step learns from.
        discount: gamma.
        target_period: C, the steps between copies of `network` to `target`.
        classifier_period: K. Every Kth step trains the classifier alone; 1 trains both branches in
            every step, and 0 leaves the classifier out.
        positive_iou: the two IoUs between which the classifier's target rises from 0 to 1.
        exploration: the first and the last temperature or epsilon.
        exploration_steps: the steps from the first to the last.
        extra_states: further states around people, for every loss but that of Q-learning.
        q_weight, lookahead_weight, regression_weight: of the losses of Q-learning, of all nine
            actions' rewards, and of the box.
        color_jitter: how strongly crops are recoloured.
        steps, transitions: how many there have been.
    """

    network: Network
    seeds: Seeds
    explorer: Explorer
    replay: Replay
    batch_size: int
    discount: float
    target_period: int
    classifier_period: int
    positive_iou: Sequence[float]
    exploration: Sequence[float]
    exploration_steps: int
    extra_states: int
    q_weight: float
    lookahead_weight: float
    regression_weight: float
    color_jitter: float
    steps: int = 0
    transitions: int = 0
    target: Network | None = field(default=None, repr=False)

    @property
    def level(self) -> float:
        """The temperature or epsilon at this step."""
        first, last = self.exploration
        return first + (last - first) * min(1, self.steps / self.exploration_steps)

    def step(self, new: Sequence[Frame]) -> dict[str, Tensor]:
        """Take in the `new` images, act once in every episode, and learn from one batch.

        Returns:
            The weighted scalar losses by name, on the CPU.
        """
        if self.target is None or self.steps % self.target_period == 0:
            self.target = self._copy_of_network()
        if self.steps == 0 and get_event_storage().iter > 0:
            logger.warning("The checkpoint had no `learner`, so the replay memory starts empty.")
            self.steps = get_event_storage().iter
        self.replay.add_frames(new)
        frames = self.replay.frames

        def starts(count: int) -> States:
            return self.seeds.near(
                choose_people(frames[-_FRESH_FRAMES:], count) or choose_people(frames, count)
            )

        states, actions = self.explorer.act(self.network, starts, self.level)
        torch.clear_autocast_cache()  # it now holds casts of the weights that pass no gradient
        self.replay.add(states, actions)
        self.steps, self.transitions = self.steps + 1, self.transitions + len(states)
        counters = {"exploration": self.level, "transitions": self.transitions}
        get_event_storage().put_scalars(**counters, smoothing_hint=False)

        losses, false_seeds = self.seeds.learn(self.network, new, frames, self.color_jitter)
        others = self.seeds.near(choose_people(frames, self.extra_states)) + false_seeds
        return losses | self._losses(*self.replay.sample(self.batch_size), others)

    def _copy_of_network(self) -> Network:
        target = copy.deepcopy(self.network).requires_grad_(False).eval()
        target.zero_grad()
        return target

    def _losses(self, replayed: States, actions: Tensor, others: States) -> dict[str, Tensor]:
        """With a period K above 1, every Kth step is the classifier's alone, as in the paper.

        Which losses there are depends on the step alone, since all processes must log the same.
        """
        classify = self.classifier_period > 0 and self.steps % self.classifier_period == 0
        classify_only = classify and self.classifier_period > 1
        if classify_only:
            replayed = _with_negatives(replayed)
        elif classify:
            others += _turned_away(replayed[torch.arange(len(replayed) // 4)])
        weights = {"cls": float(classify)}
        if not classify_only:
            weights |= {
                "q": self.q_weight,
                "lookahead": self.lookahead_weight,
                "box": self.regression_weight,
            }
        losses = {name: torch.zeros(()) for name, weight in weights.items() if weight}
        states = replayed + others
        if states:
            judged = self.network.judge(states, self.color_jitter)
            matched = self.explorer.environment.match(states)
            if classify:
                losses["cls"] = self._classifier_loss(states, judged, matched)
            if not classify_only:
                found = self._q_branch_losses(states, actions, judged, matched)
                losses |= {name: found[name] for name in losses.keys() & found.keys()}
        if not states or self.classifier_period > 1:
            # DistributedDataParallel needs a gradient for every parameter, also out of its turn.
            firsts = [p[(0,) * p.dim()] for p in self.network.parameters() if p.requires_grad]
            losses[min(losses)] = losses[min(losses)] + 0 * torch.stack(firsts).sum().cpu()
        return {f"loss_{name}": weights[name] * loss for name, loss in losses.items()}

    def _q_branch_losses(
        self, states: States, actions: Tensor, judged: Judgement, matched: Match
    ) -> dict[str, Tensor]:
        """The first states are the replayed ones, in which `actions` were taken."""
        rewards, near = self.explorer.environment.rewards(states, matched), matched.iou > _NEAR_IOU
        losses = {"lookahead": _lookahead_loss(judged, rewards, near)}
        if len(actions):
            rows = torch.arange(len(actions))
            goes_on = (actions != TRIGGER) & (matched.iou[rows] > 0)  # as in the explorer
            wanted = self._double_dqn_targets(
                states[rows], actions, rewards[rows, actions], goes_on
            )
            losses["q"] = F.mse_loss(judged.values[rows, actions], wanted)
        if self.regression_weight:
            errors = judged.deltas[near] - states.map(box_deltas, matched.person)[near]
            losses["box"] = _mean(errors.abs().sum(dim=1) * matched.iou[near])
        return losses

    @torch.no_grad()
    def _double_dqn_targets(
        self, states: States, actions: Tensor, rewards: Tensor, goes_on: Tensor
    ) -> Tensor:
        """Equation (10): the network picks the next action, and the target network values it."""
        assert self.target is not None
        futures = torch.zeros_like(rewards)
        crops = self.network.cropper(self.explorer.environment.step(states, actions)[goes_on])
        picked = self.network(crops).values.argmax(dim=1, keepdim=True)
        futures[goes_on] = self.target(crops).values.gather(1, picked)[:, 0]
        return rewards + self.discount * futures

    def _classifier_loss(self, states: States, judged: Judgement, matched: Match) -> Tensor:
        """Equation (14). Boxes on ignored labels are left out."""
        low, high = self.positive_iou
        wanted = ((matched.iou - low) / max(high - low, 1e-9)).clamp(0, 1)
        middles = states.map(_middle_pixels)
        ignored = [
            bool(frame.ignores(at)) for frame, at in zip(states.frames, middles, strict=True)
        ]
        counts = ~torch.tensor(ignored) | (matched.iou > 0.4)
        return _mean(
            F.binary_cross_entropy_with_logits(judged.logits, wanted, reduction="none")[counts]
        )

    def state_dict(self) -> dict[str, Any]:
        """The counters, target network, replay and episodes, as tensors and plain values."""
        running = self.explorer.states
        return {
            "steps": self.steps,
            "transitions": self.transitions,
            "target": (self.target or self.network).state_dict(),
            "replay": self.replay.state_dict(also=running.frames),
            "returns": torch.tensor(self.explorer.returns),
            "episodes": torch.cat([running.boxes, self.explorer.tallies], dim=1),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a `state_dict`. Episodes whose image file has gone are dropped."""
        self.steps, self.transitions = state["steps"], state["transitions"]
        self.target = self._copy_of_network()
        self.target.load_state_dict(state["target"])
        frames = self.replay.load_state_dict(state["replay"])
        episodes = state["episodes"][[row for row, frame in enumerate(frames) if frame]]
        self.explorer.states = States([frame for frame in frames if frame], episodes[:, :4])
        self.explorer.tallies = episodes[:, 4:]
        self.explorer.returns = state["returns"].tolist()


def _mean(values: Tensor) -> Tensor:
    return values.sum() / max(1, len(values))


def _lookahead_loss(judged: Judgement, rewards: Tensor, near: Tensor) -> Tensor:
    """Teaches every action in every state, since the environment knows all their rewards.

    The trigger ends an episode, so its value is its reward. The moves lead to much the same
    future, so their values differ by about as much as their rewards.
    """
    errors = judged.values - rewards
    moves = errors[near, :TRIGGER]
    spread = (moves - moves.mean(dim=1, keepdim=True)).square().mean(dim=1)
    return _mean(spread) + errors[:, TRIGGER].square().mean() / TRIGGER


def _middle_pixels(boxes: Tensor, camera: Camera) -> Tensor:
    return camera.project_level(box_frames(boxes, camera)[:, 2])[0]


def _turned_away(states: States) -> States:
    """To another azimuth. Labels come from the IoU there, so meeting someone else does no harm."""
    boxes = states.boxes.clone()
    boxes[:, 1] = wrap_degrees(boxes[:, 1] + 60 + 240 * torch.rand(len(boxes)))
    return states.at(boxes)


def _with_negatives(states: States) -> States:
    chosen = torch.rand(len(states)) < 0.5
    return states[~chosen] + _turned_away(states[chosen])
