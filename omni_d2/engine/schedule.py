"""How far a run has come, by its steps or by the clock."""

import logging
import math
from collections.abc import Mapping
from typing import Any

from detectron2.config import CfgNode

from ..errors import InputError

logger = logging.getLogger(__name__)


def adopt_minutes(cfg: CfgNode, state: Mapping[str, Any]) -> None:
    """If `cfg` sets no time, give it that of the run whose `state` of training it resumes."""
    if state.get("minutes") and not cfg.SOLVER.MINUTES:
        cfg.SOLVER.MINUTES = state["minutes"]
        logger.info(f"The run keeps its --minutes {cfg.SOLVER.MINUTES:g}.")


class Schedule:
    """Spans cfg.SOLVER.MINUTES of training if that is set, and else cfg.SOLVER.MAX_ITER steps.

    It reads no clock itself, so processes that give it the same times agree on everything.

    Args:
        state: that of training in a checkpoint to go on from. Empty for a new run.

    Attributes:
        steps, seconds: of training so far, with those before a resume.
        is_over: whether the last step is done.
    """

    def __init__(self, cfg: CfgNode, state: Mapping[str, Any]) -> None:
        self.minutes, self._most_steps = cfg.SOLVER.MINUTES, cfg.SOLVER.MAX_ITER
        if not 0 <= self.minutes < math.inf:
            raise InputError(f"SOLVER.MINUTES is {self.minutes}, but should be 0 or more")
        self.steps: int = state.get("iteration", -1) + 1
        self.seconds: float = state.get("seconds", 0.0)
        self.is_over = False
        if state:
            self._resume(state, f"The run in {cfg.OUTPUT_DIR}")

    @property
    def progress(self) -> float:
        """The share of the run that is done, from 0 to 1."""
        if self.minutes:
            return min(1.0, self.seconds / (60 * self.minutes))
        return self.steps / self._most_steps

    @property
    def length(self) -> float:
        """The steps of the whole run. For a timed one, those that its pace so far would give."""
        if self.minutes and self.progress:
            return self.steps / self.progress
        return self._most_steps

    def count_step(self, seconds: float, reserve: float = 0.0) -> None:
        """Count a step that ended after so many `seconds` of training.

        Args:
            reserve: the seconds that a timed run needs after its last step.
        """
        self.steps, self.seconds = self.steps + 1, seconds
        if self.minutes:
            next_step = seconds / self.steps
            self.is_over = seconds + next_step + reserve > 60 * self.minutes
        else:
            self.is_over = self.steps == self._most_steps

    def state_dict(self) -> dict[str, Any]:
        """Its part of a checkpoint's state of training."""
        return {
            "iteration": self.steps - 1,
            "seconds": self.seconds,
            "minutes": self.minutes,
            "is_over": self.is_over,
        }

    def _resume(self, state: Mapping[str, Any], run: str) -> None:
        if not self.minutes:
            if self.steps > self._most_steps:
                raise InputError(
                    f"{run} has done {self.steps} steps, and SOLVER.MAX_ITER is "
                    f"{self._most_steps}. Repeat that run's overrides."
                )
            self.is_over = self.steps == self._most_steps
        elif "seconds" not in state:
            raise InputError(
                f"{run} is from a release that kept no time. Resume it without --minutes, or "
                "start a new run from its checkpoint through MODEL.WEIGHTS."
            )
        elif self.minutes != state["minutes"] and self.seconds >= 60 * self.minutes:
            raise InputError(
                f"{run} has trained for {self.seconds / 60:.3g} minutes, and --minutes is "
                f"{self.minutes:g}. Give the time of the whole run, or leave --minutes out."
            )
        else:
            self.is_over = state["is_over"] and self.minutes <= state["minutes"]
