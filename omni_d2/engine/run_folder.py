"""The files of a training run, in its OUTPUT_DIR."""

import io
import json
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import torch

from ..checkpoints import Checkpoint, DamagedCheckpoint, read_checkpoint
from ..errors import InputError
from ..io.ledger import Ledger
from ..io.output_folder import OutputFolder
from . import unledgered

FINAL_MODEL, METRICS, RESULTS = "model_final.pth", "metrics.json", "results.json"
BEST_MODEL = "model_best.pth"
_NEWEST = "last_checkpoint"  # detectron2's name for the file that names the newest checkpoint

# The roles of the files. Scores are those at the end of training, and not those of --eval-only.
CHECKPOINT, RECORD, SCORES, EVALUATION, LOG = "checkpoint", "record", "scores", "evaluation", "log"
BEST = "best"  # the model that validation chose, which no run resumes from
_EARLIER = "earlier run"
_CHECKPOINT = re.compile(r"model_(final|\d{7})\.pth")

logger = logging.getLogger(__name__)


def checkpoints_in(folder: Path) -> list[Path]:
    """The checkpoints in `folder`: the one marked as newest, then the run's own from the last."""
    files = Ledger.read(folder).files
    own = {written.file for written in files.values() if written.role == CHECKPOINT}
    mark = folder / (files[_NEWEST].file if _NEWEST in files else _NEWEST)
    marked = os.fsdecode(mark.read_bytes()).strip() if mark.is_file() else ""

    def rank(path: Path) -> tuple:
        step = re.match(r"model_(\d+)", path.name)
        is_final = path.name.startswith("model_final")
        return path.name == marked, path.name in own, is_final, int(step[1]) if step else -1

    def is_of_a_run(path: Path) -> bool:
        return path.name == marked or path.name in own or bool(_CHECKPOINT.fullmatch(path.name))

    files_there = filter(Path.is_file, folder.glob("model_*.pth"))
    return sorted(filter(is_of_a_run, files_there), key=rank, reverse=True)


def where_set_aside(weights: Path, folder: Path) -> Path | None:
    """Where a new run in `folder` last moved the file `weights`, if that was one of its files."""
    if weights.parent.resolve() != folder.resolve():
        return None
    earlier = (x for x in Ledger.read(folder).files.values() if x.role == _EARLIER)
    moved = [folder / x.file for x in earlier if Path(x.file).name == weights.name]
    return moved[-1] if moved else None


def newest_readable(folder: Path) -> Checkpoint | None:
    """The newest checkpoint in `folder` that is not damaged. None if it has none at all."""
    faults = []
    for path in checkpoints_in(folder):
        try:
            return read_checkpoint(path)
        except DamagedCheckpoint as error:
            logger.warning(f"{error}. An earlier checkpoint is tried.")
            faults.append(error)
    if faults:
        raise InputError(f"{faults[0]}, and {folder} has no other checkpoint that can be read.")
    return None


class RunFolder(OutputFolder):
    """An `OutputFolder` that also takes over the files of a run that kept no ledger."""

    def __enter__(self) -> Self:
        super().__enter__()
        self._events_before = set(self.path.glob("events.out.*"))
        if not self.names(CHECKPOINT, RECORD, SCORES, EVALUATION, LOG):
            self._take_over_earlier_run()
        return self

    def save_model(self, name: str, content: dict[str, Any], role: str) -> Path:
        """Write `content` as torch's file `name` in that `role`, and return where it is."""
        buffer = io.BytesIO()
        torch.save(content, buffer)  # straight to a file, it would garble the error of a full disk
        return self.write(name, buffer.getbuffer(), role)

    def save_checkpoint(self, name: str, content: dict[str, Any]) -> None:
        """Write `content` as the checkpoint `name`, and mark it as the newest."""
        path = self.save_model(name, content, CHECKPOINT)
        self.write(_NEWEST, path.name.encode(), RECORD)

    def start_anew(self) -> None:
        """Make room for a new run: the earlier one's models and scores move to a subfolder."""
        if self.is_taken(FINAL_MODEL):
            raise InputError(
                f"{self.path / FINAL_MODEL} is not from a run in this folder, and a new run would "
                "need its name. Give another OUTPUT_DIR."
            )
        if self.holds(CHECKPOINT, BEST, SCORES, EVALUATION):
            self._set_aside(self.names(CHECKPOINT, BEST, RECORD, SCORES, EVALUATION))
        self.remove(METRICS)

    def holds(self, *roles: str) -> bool:
        """Whether any file of these `roles` is still as it was written."""
        return any(map(self.find, self.names(*roles)))

    def place_for_evaluation(self) -> str:
        """Make room for scores that no training step precedes, and return how their names start.

        Those of the training stay where they are, and those of an earlier evaluation move aside.
        """
        if self.holds(SCORES):
            return f"{self.unused_name('eval')}/"
        if self.holds(EVALUATION):
            self._set_aside(self.names(EVALUATION))
        return ""

    def go_on_from(self, checkpoint: Checkpoint) -> None:
        """Make room for the steps after `checkpoint`, which is one of the folder's.

        A final model is renamed, so that resuming does not overwrite it, and so is a later
        checkpoint that is damaged. The metrics of steps that are to be done again go.
        """
        source, iteration = Path(checkpoint.source), checkpoint.training["iteration"]
        for path in checkpoints_in(self.path):
            if path == source:
                break
            if path.name in self.ledger.files:
                self.recognise(path.name, CHECKPOINT, unledgered.is_checkpoint)
                self.move(path.name, f"{path.name}.damaged")
        if source == self.find(FINAL_MODEL):
            name = f"model_{iteration:07d}.pth"
            self.move(FINAL_MODEL, name)
            self.write(_NEWEST, Path(self.ledger.files[name].file).name.encode(), RECORD)
        if metrics := self.find(METRICS):
            self.write(METRICS, b"".join(_metrics_through(iteration, metrics)), RECORD)

    def note_event_files(self) -> None:
        """Enter TensorBoard's files, which it names itself, after this process."""
        for path in self.path.glob(f"events.out.tfevents.*.{os.getpid()}.*"):
            if path.name not in self.ledger.files and path not in self._events_before:
                self.enter_log(path.name, RECORD)
        self.note_growth()

    def _set_aside(self, names: list[str]) -> None:
        aside = self.unused_name("earlier_run")
        for name in names:
            self.move(name, f"{aside}/{name}", _EARLIER)
        logger.warning(f"{self.path} held an earlier run, which is now in {self.path / aside}")

    def _take_over_earlier_run(self) -> None:
        if not unledgered.holds_a_run(self.path):
            return
        self.recognise("log.txt", LOG, unledgered.is_log)
        for path in sorted(self.path.glob("model_*.pth")):
            if _CHECKPOINT.fullmatch(path.name):
                self.recognise(path.name, CHECKPOINT, unledgered.is_checkpoint)
        trained = self.names(CHECKPOINT)
        role = SCORES if FINAL_MODEL in trained else EVALUATION
        for path in sorted(self.path.glob("*.json")):
            self.recognise(path.name, role, unledgered.is_scores)
        if trained:
            self.recognise(_NEWEST, RECORD, unledgered.is_checkpoint_mark)
            self.recognise(METRICS, RECORD, unledgered.is_metrics)
            self.recognise(
                "config.yaml", RECORD, lambda x: unledgered.is_config(x, self.path / trained[-1])
            )
            for path in self.path.glob("events.out.tfevents.*"):
                self.recognise(path.name, RECORD, unledgered.is_events)


def _metrics_through(iteration: int, file: Path) -> Iterator[bytes]:
    """A line that a kill cut short goes too."""
    for line in file.read_bytes().splitlines(keepends=True):
        if unledgered.is_line_of_metrics(line) and json.loads(line)["iteration"] <= iteration:
            yield line
