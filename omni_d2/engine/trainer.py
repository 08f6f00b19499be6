"""The training loop, on detectron2's hooks."""

import logging
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import torch
from detectron2.config import CfgNode
from detectron2.engine import SimpleTrainer, create_ddp_model, hooks
from detectron2.evaluation.testing import flatten_results_dict
from detectron2.utils import comm
from detectron2.utils.events import EventStorage, EventWriter, JSONWriter, TensorboardXWriter
from torch import nn

from ..checkpoints import Checkpoint, ModelDescription, load_exactly
from ..config.hardware import autocast
from ..errors import InputError, Stopped
from ..methods import method_of
from .loaders import train_loader
from .progress import TrainingProgress
from .randomness import random_state, set_random_state
from .run_folder import FINAL_MODEL, METRICS, RECORD, RunFolder, checkpoints_in
from .schedule import Schedule
from .scoring import evaluate, results_of
from .solver import build_optimizer, clip_gradients, rate_factor, restore_momentum
from .stopping import handling_stops
from .validation import Validation
from .validation_sets import divide_data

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

    Attributes:
        schedule: how far it has come.
        validation: None unless cfg.TEST.VALIDATIONS asks for it, and there are images for it.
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
        self._writers: list[EventWriter] = []
        state = resumed.training if resumed else {}
        self.schedule = Schedule(cfg, state)
        self.first_iteration = self.schedule.steps
        optimizer = build_optimizer(cfg, model)
        self._base_rates = [group["lr"] for group in optimizer.param_groups]
        self._logged_group = hooks.LRScheduler.get_best_param_group_id(optimizer)
        if resumed:
            self._resume(resumed, optimizer)

        self._division = divide_data(cfg, state.get("holds_out", False) if resumed else None)
        trained_on = cfg.clone()
        trained_on.defrost()
        trained_on.DATASETS.TRAIN = self._division.train
        seed = cfg.SEED if cfg.SEED >= 0 else int(comm.shared_random_seed())
        self._data_seed, self._random_states = state.get("data_seed", seed), state.get("random", [])
        loader = train_loader(trained_on, self._data_seed, self.first_iteration)
        self.description = ModelDescription.of(cfg, classes)
        val = self._division.val
        self.validation = Validation(cfg, val, model, self.description) if val else None
        devices = {"device_ids": None} if cfg.MODEL.DEVICE == "cpu" else {}
        wrapped = create_ddp_model(model, broadcast_buffers=False, **devices)
        super().__init__(wrapped, loader, optimizer)
        self._follow_schedule()

    def train(self, folder: RunFolder | None = None) -> None:
        """Do the steps that are left. The main process may give the `folder` if it has it open."""
        if self.schedule.is_over:
            return
        self._clock_origin = time.perf_counter() - self.schedule.seconds
        with ExitStack() as stack:
            comm.synchronize()  # the others have read their checkpoint, which may now be moved
            self.register_hooks([TrainingProgress(self.schedule)])
            if comm.is_main_process():
                self._folder = folder or stack.enter_context(RunFolder(Path(self.cfg.OUTPUT_DIR)))
                self._start_writing(self._folder)
            try:
                with handling_stops(self._note_signal):
                    self._loop()
            except (FloatingPointError, OSError) as error:
                raise type(error)(f"{error}\n{self._what_is_left(error)}") from error
        minutes = (time.perf_counter() - self._clock_origin) / 60
        logger.info(
            f"Training took {minutes:.1f} minutes, and reached {self.schedule.steps} steps."
        )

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

    def _loop(self) -> None:
        """detectron2's own loop has to know its last step from the start."""
        schedule = self.schedule
        self.iter = self.start_iter = self.first_iteration
        self.max_iter = sys.maxsize if schedule.minutes else self.cfg.SOLVER.MAX_ITER
        with EventStorage(self.iter) as self.storage:
            try:
                self.before_train()
                while not schedule.is_over:
                    self.before_step()
                    self.run_step()
                    self._end_step()
                    self.iter += 1
            finally:
                self.after_train()

    def _end_step(self) -> None:
        schedule, validation = self.schedule, self.validation
        rate = self.optimizer.param_groups[self._logged_group]["lr"]
        self.storage.put_scalar("lr", rate, smoothing_hint=False)
        # All processes take the same times, so they have one rate, and stop at the same step.
        seconds = time.perf_counter() - self._clock_origin
        own = self._signal, seconds, validation.seconds if validation else 0.0
        signal, seconds, reserve = map(max, zip(*comm.all_gather(own), strict=True))
        progress_before = schedule.progress
        schedule.count_step(seconds, reserve)
        self._follow_schedule()
        if schedule.is_over:
            self.max_iter = schedule.steps
        is_due = validation is not None and validation.is_due(progress_before, schedule)
        self._save_and_score(signal, validation if is_due else None)
        self.after_step()

    def _follow_schedule(self) -> None:
        """Set the rates, and whatever else the method varies, for the next step."""
        factor = rate_factor(self.cfg, self.schedule.progress, self.schedule.length)
        for group, base_rate in zip(self.optimizer.param_groups, self._base_rates, strict=True):
            group["lr"] = base_rate * factor
        self.method.expect_steps(self.bare_model, self.schedule.length)

    def _resume(self, checkpoint: Checkpoint, optimizer: torch.optim.Optimizer) -> None:
        state = checkpoint.training
        if not state:
            raise InputError(f"{checkpoint.source} cannot be resumed. Give it as MODEL.WEIGHTS.")
        load_exactly(self.bare_model, checkpoint)
        self.method.resume(self.bare_model, state)
        # Momentum comes from the checkpoint, and rates from the config as it is now.
        restore_momentum(optimizer, state["optimizer"])

    def _start_writing(self, folder: RunFolder) -> None:
        if self._resumed:
            folder.go_on_from(self._resumed)
            if self.validation:
                self.validation.resume(folder)
        else:
            folder.start_anew()
        folder.write("config.yaml", self.cfg.dump().encode(), RECORD)
        self._writers = [
            JSONWriter(str(folder.log(METRICS, RECORD))),
            TensorboardXWriter(str(folder.path)),
        ]

        def note_files(trainer: Trainer) -> None:
            if (trainer.iter + 1) % _WRITE_PERIOD == 0:
                folder.note_event_files()

        noting = hooks.CallbackHook(
            after_step=note_files, after_train=lambda _: folder.note_event_files()
        )
        self.register_hooks([hooks.PeriodicWriter(self._writers, _WRITE_PERIOD), noting])

    def _what_is_left(self, error: Exception) -> str:
        advice = "Lower SOLVER.BASE_LR. " if isinstance(error, FloatingPointError) else ""
        if saved := checkpoints_in(Path(self.cfg.OUTPUT_DIR)):
            return f"{advice}--resume goes on from {saved[0]}."
        return f"{advice}There is no checkpoint yet."

    def _note_signal(self, number: int) -> None:
        self._signal = number

    def _save_and_score(self, signal: int, validation: Validation | None) -> None:
        """Do what is due after a step: a checkpoint, any `validation`, and a stop by `signal`."""
        done, last, period = self.schedule.steps, self.schedule.is_over, self.cfg.TEST.EVAL_PERIOD
        scoring = period > 0 and done % period == 0
        if signal or last or scoring or done % self.cfg.SOLVER.CHECKPOINT_PERIOD == 0:
            self._save(FINAL_MODEL if last else f"model_{self.iter:07d}.pth")
        if validation:
            self._check_weights()
            validation.run(self.schedule, self._folder)

        def stop(number: int) -> None:
            raise Stopped(number, f"Stopped, and saved after step {done}. Add --resume to go on.")

        if signal:
            stop(signal)
        if scoring and not last:
            with handling_stops(stop):
                results = results_of(evaluate(self.cfg, self.bare_model, self.description))
            self.storage.put_scalars(**flatten_results_dict(results), smoothing_hint=False)
        if validation:  # a writer sees only the latest of each value
            for writer in self._writers:
                writer.write()

    def _check_weights(self) -> None:
        if not all(weights.isfinite().all() for weights in self.bare_model.parameters()):
            raise FloatingPointError(f"The weights are not finite after step {self.iter + 1}.")

    def _save(self, name: str) -> None:
        self._check_weights()
        state = self.schedule.state_dict()
        state |= {"data_seed": self._data_seed, "holds_out": self._division.holds_out}
        state["random"] = comm.gather(random_state())
        state |= self.method.training_state(self.bare_model)
        if self._folder:
            state |= {
                "model": self.bare_model.state_dict(),
                "optimizer": self.optimizer.state_dict(),
            }
            self._folder.save_checkpoint(name, self.description.state_dict() | state)
        comm.synchronize()
