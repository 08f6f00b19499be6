"""The training loop, on detectron2's hooks."""

import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.engine import SimpleTrainer, create_ddp_model, hooks
from detectron2.evaluation.testing import flatten_results_dict
from detectron2.utils import comm
from detectron2.utils.events import JSONWriter, TensorboardXWriter
from torch import nn

from ..checkpoints import Checkpoint, ModelDescription, load_exactly
from ..config.hardware import autocast
from ..errors import InputError, Stopped
from ..methods import method_of
from .loaders import train_loader
from .progress import TrainingProgress
from .randomness import random_state, set_random_state
from .run_folder import FINAL_MODEL, METRICS, RECORD, RunFolder, checkpoints_in
from .scoring import evaluate, results_of
from .solver import build_optimizer, build_scheduler, clip_gradients, restore_momentum
from .stopping import handling_stops

_WRITE_PERIOD = 20  # steps between lines of metrics

logger = logging.getLogger(__name__)


class Trainer(SimpleTrainer):
    """Trains a model into cfg.OUTPUT_DIR.

    Ctrl-C and SIGTERM end it after the step, with a checkpoint, by raising `Stopped`.

    Args:
        cfg: whose data sets are registered.
        model: as `build_model` gives it, with any weights to start from.
        classes: the names of its classes.
        resumed: a checkpoint of that folder to go on from.
    """

    def __init__(
        self,
        cfg: CfgNode,
        model: nn.Module,
        classes: Sequence[str],
        resumed: Checkpoint | None = None,
    ) -> None:
        self.cfg, self.bare_model, self.method = cfg, model, method_of(cfg)
        self._resumed, self._signal = resumed, 0
        self._folder: RunFolder | None = None
        optimizer = build_optimizer(cfg, model)
        self.scheduler = build_scheduler(cfg, optimizer)
        self.first_iteration = 0
        if resumed:
            self._resume(resumed, optimizer)

        state = resumed.training if resumed else {}
        seed = cfg.SEED if cfg.SEED >= 0 else int(comm.shared_random_seed())
        self._data_seed, self._random_states = state.get("data_seed", seed), state.get("random", [])
        loader = train_loader(cfg, self._data_seed, self.first_iteration)
        self.description = ModelDescription.of(cfg, classes)
        devices = {"device_ids": None} if cfg.MODEL.DEVICE == "cpu" else {}
        wrapped = create_ddp_model(model, broadcast_buffers=False, **devices)
        super().__init__(wrapped, loader, optimizer)

    def train(self, folder: RunFolder | None = None) -> None:
        """Do the steps that are left. The main process may give the `folder` if it has it open."""
        if self.first_iteration >= self.cfg.SOLVER.MAX_ITER:
            return
        started = time.perf_counter()
        with ExitStack() as stack:
            comm.synchronize()  # the others have read their checkpoint, which may now be moved
            self.register_hooks([hooks.LRScheduler(self.optimizer, self.scheduler)])
            self.register_hooks(
                [TrainingProgress(), hooks.CallbackHook(after_step=Trainer._save_and_score)]
            )
            if comm.is_main_process():
                self._folder = folder or stack.enter_context(RunFolder(Path(self.cfg.OUTPUT_DIR)))
                self._start_writing(self._folder)
            try:
                with handling_stops(self._note_signal):
                    super().train(self.first_iteration, self.cfg.SOLVER.MAX_ITER)
            except (FloatingPointError, OSError) as error:
                raise type(error)(f"{error}\n{self._what_is_left(error)}") from error
        logger.info(f"Training took {(time.perf_counter() - started) / 60:.1f} minutes.")

    def run_step(self) -> None:
        """One step of the optimizer."""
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
        trained = [weights for group in self.optimizer.param_groups for weights in group["params"]]
        clip_gradients(self.cfg, trained)
        self.optimizer.step()

    def _resume(self, checkpoint: Checkpoint, optimizer: torch.optim.Optimizer) -> None:
        state, steps = checkpoint.training, self.cfg.SOLVER.MAX_ITER
        if not state:
            raise InputError(f"{checkpoint.source} cannot be resumed. Give it as MODEL.WEIGHTS.")
        load_exactly(self.bare_model, checkpoint)
        self.first_iteration = state["iteration"] + 1
        if self.first_iteration > steps:
            raise InputError(
                f"The run in {self.cfg.OUTPUT_DIR} has done {self.first_iteration} steps, and "
                f"SOLVER.MAX_ITER is {steps}. Repeat that run's overrides."
            )
        self.method.resume(self.bare_model, state)
        # Momentum comes from the checkpoint, and rates from the config as it is now.
        restore_momentum(optimizer, state["optimizer"])
        if self.first_iteration < steps:
            self.scheduler.last_epoch = self.first_iteration
            for group, rate in zip(optimizer.param_groups, self.scheduler.get_lr(), strict=True):
                group["lr"] = rate

    def _start_writing(self, folder: RunFolder) -> None:
        if self._resumed:
            folder.go_on_from(self._resumed)
        else:
            folder.start_anew()
        folder.write("config.yaml", self.cfg.dump().encode(), RECORD)
        writers = [
            JSONWriter(str(folder.log(METRICS, RECORD))),
            TensorboardXWriter(str(folder.path)),
        ]

        def note_files(trainer: Trainer) -> None:
            if (trainer.iter + 1) % _WRITE_PERIOD == 0:
                folder.note_event_files()

        noting = hooks.CallbackHook(
            after_step=note_files, after_train=lambda _: folder.note_event_files()
        )
        self.register_hooks([hooks.PeriodicWriter(writers, _WRITE_PERIOD), noting])

    def _what_is_left(self, error: Exception) -> str:
        advice = "Lower SOLVER.BASE_LR. " if isinstance(error, FloatingPointError) else ""
        if saved := checkpoints_in(Path(self.cfg.OUTPUT_DIR)):
            return f"{advice}--resume goes on from {saved[0]}."
        return f"{advice}There is no checkpoint yet."

    def _note_signal(self, number: int) -> None:
        self._signal = number

    def _save_and_score(self) -> None:
        done, period = self.iter + 1, self.cfg.TEST.EVAL_PERIOD
        signal = max(comm.all_gather(self._signal))  # all processes stop at the same step
        last, scoring = done == self.max_iter, period > 0 and done % period == 0
        if signal or last or scoring or done % self.cfg.SOLVER.CHECKPOINT_PERIOD == 0:
            self._save(FINAL_MODEL if last else f"model_{self.iter:07d}.pth")

        def stop(number: int) -> None:
            raise Stopped(number, f"Stopped, and saved after step {done}. Add --resume to go on.")

        if signal:
            stop(signal)
        if scoring and not last:
            with handling_stops(stop):
                results = results_of(evaluate(self.cfg, self.bare_model, self.description))
            self.storage.put_scalars(**flatten_results_dict(results), smoothing_hint=False)

    def _save(self, name: str) -> None:
        if not all(weights.isfinite().all() for weights in self.bare_model.parameters()):
            raise FloatingPointError(f"The weights are not finite after step {self.iter + 1}.")
        state: dict[str, Any] = {"iteration": self.iter, "data_seed": self._data_seed}
        state["random"] = comm.gather(random_state())
        state |= self.method.training_state(self.bare_model)
        if self._folder:
            state |= {
                "model": self.bare_model.state_dict(),
                "optimizer": self.optimizer.state_dict(),
            }
            self._folder.save_checkpoint(name, self.description.state_dict() | state)
        comm.synchronize()
