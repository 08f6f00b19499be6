"""The training loop, on detectron2's hooks."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.engine import SimpleTrainer, create_ddp_model, hooks
from detectron2.evaluation.testing import flatten_results_dict
from detectron2.utils import comm
from detectron2.utils.events import JSONWriter, TensorboardXWriter
from torch import nn

from ..errors import InputError, Stopped
from ..modeling import OmniDRL
from .checkpoints import last_checkpoint, load_exactly, save_checkpoint
from .hardware import autocast
from .loaders import train_loader
from .progress import TrainingProgress
from .randomness import random_state, set_random_state
from .scoring import evaluate
from .solver import build_optimizer, build_scheduler, clip_gradients, restore_momentum
from .stopping import handling_stops

logger = logging.getLogger(__name__)


class Trainer(SimpleTrainer):
    """Trains `model` as `cfg` says, into cfg.OUTPUT_DIR, from the start or from `resumed`.

    Ctrl-C and SIGTERM end it after the step, with a checkpoint, by raising `Stopped`.
    """

    def __init__(
        self,
        cfg: CfgNode,
        model: nn.Module,
        classes: Sequence[str],
        resumed: dict[str, Any] | None = None,
    ) -> None:
        self.cfg, self.classes, self.bare_model = cfg, classes, model
        self.folder = Path(cfg.OUTPUT_DIR)
        self.folder.mkdir(parents=True, exist_ok=True)
        optimizer = build_optimizer(cfg, model)
        self.scheduler = build_scheduler(cfg, optimizer)
        self.first_iteration = 0
        self._random_states = resumed.get("random", []) if resumed else []
        seed = cfg.SEED if cfg.SEED >= 0 else int(comm.shared_random_seed())
        self._data_seed, self._signal = (resumed or {}).get("data_seed", seed), 0
        if resumed:
            self._resume(resumed, optimizer)
        loader = train_loader(cfg, self._data_seed, self.first_iteration)
        devices = {"device_ids": None} if cfg.MODEL.DEVICE == "cpu" else {}
        super().__init__(
            create_ddp_model(model, broadcast_buffers=False, **devices), loader, optimizer
        )

    def _resume(self, checkpoint: dict[str, Any], optimizer: torch.optim.Optimizer) -> None:
        load_exactly(self.bare_model, checkpoint, f"The last checkpoint in {self.folder}")
        self.first_iteration = checkpoint["iteration"] + 1
        if self.first_iteration > self.cfg.SOLVER.MAX_ITER:
            raise InputError(
                f"The run in {self.folder} has done {self.first_iteration} steps, and "
                f"SOLVER.MAX_ITER is {self.cfg.SOLVER.MAX_ITER}. Repeat that run's overrides."
            )
        if isinstance(self.bare_model, OmniDRL):
            learners = [{}, *checkpoint.get("other_learners", ())]
            own = learners[comm.get_rank() % len(learners)]
            self.bare_model.learner.load_state_dict(checkpoint["learner"] | own)
        # Momentum comes from the checkpoint, and rates from the config as it is now.
        restore_momentum(optimizer, checkpoint["optimizer"])
        if self.first_iteration < self.cfg.SOLVER.MAX_ITER:
            self.scheduler.last_epoch = self.first_iteration
            for group, rate in zip(optimizer.param_groups, self.scheduler.get_lr(), strict=True):
                group["lr"] = rate

    def _build_hooks(self) -> list[Any]:
        common = [hooks.LRScheduler(self.optimizer, self.scheduler), TrainingProgress()]
        common.append(hooks.CallbackHook(after_step=Trainer._save_and_score))
        if not comm.is_main_process():
            return common
        writers = [
            JSONWriter(str(self.folder / "metrics.json")),
            TensorboardXWriter(str(self.folder)),
        ]
        return [*common, hooks.PeriodicWriter(writers)]

    def train(self) -> None:
        if self.first_iteration < self.cfg.SOLVER.MAX_ITER:
            self.register_hooks(self._build_hooks())  # the writers open their files only now
            started = time.perf_counter()
            try:
                with handling_stops(self._note_signal):
                    super().train(self.first_iteration, self.cfg.SOLVER.MAX_ITER)
            except (FloatingPointError, OSError) as error:
                raise type(error)(f"{error}\n{self._what_is_left(error)}") from error
            logger.info(f"Training took {(time.perf_counter() - started) / 60:.1f} minutes.")

    def _what_is_left(self, error: Exception) -> str:
        last = last_checkpoint(self.folder)
        advice = "Lower SOLVER.BASE_LR. " if isinstance(error, FloatingPointError) else ""
        return advice + (
            f"--resume goes on from {last}." if last else "There is no checkpoint yet."
        )

    def _note_signal(self, number: int) -> None:
        self._signal = number

    def run_step(self) -> None:
        started = time.perf_counter()
        if self.iter == self.first_iteration and len(self._random_states) == comm.get_world_size():
            set_random_state(self._random_states[comm.get_rank()])
        batch = next(self._data_loader_iter)
        data_time = time.perf_counter() - started
        with autocast(self.cfg):
            losses = self.model(batch)
        self.optimizer.zero_grad()
        sum(losses.values()).backward()
        self._write_metrics(losses, data_time)  # raises if a loss is not finite
        clip_gradients(
            self.cfg, [p for group in self.optimizer.param_groups for p in group["params"]]
        )
        self.optimizer.step()

    def _save_and_score(self) -> None:
        done, period = self.iter + 1, self.cfg.TEST.EVAL_PERIOD
        signal = max(comm.all_gather(self._signal))  # all processes stop at the same step
        last, scoring = done == self.max_iter, period > 0 and done % period == 0
        if signal or last or scoring or done % self.cfg.SOLVER.CHECKPOINT_PERIOD == 0:
            self._save("model_final.pth" if last else f"model_{self.iter:07d}.pth")

        def stop(number: int) -> None:
            raise Stopped(number, f"Stopped, and saved after step {done}. Add --resume to go on.")

        if signal:
            stop(signal)
        if scoring and not last:
            with handling_stops(stop):
                scores = flatten_results_dict(evaluate(self.cfg, self.bare_model))
            self.storage.put_scalars(**scores, smoothing_hint=False)

    def _save(self, name: str) -> None:
        if not all(weights.isfinite().all() for weights in self.bare_model.parameters()):
            raise FloatingPointError(f"The weights are not finite after step {self.iter + 1}.")
        state = {"iteration": self.iter, "data_seed": self._data_seed}
        state["random"] = comm.gather(random_state())
        if isinstance(self.bare_model, OmniDRL):
            state["learner"] = learner = self.bare_model.learner.state_dict()
            own = {key: value for key, value in learner.items() if key != "target"}
            state["other_learners"] = comm.gather(own)[1:]
        if comm.is_main_process():
            state["optimizer"] = self.optimizer.state_dict()
            save_checkpoint(self.folder / name, self.bare_model, self.cfg, self.classes, **state)
        comm.synchronize()
