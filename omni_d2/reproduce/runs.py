"""Carries out training runs within a budget, each in a process of its own, and only once."""

import hashlib
import json
import multiprocessing
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import torch

from ..engine import load_config, train_or_evaluate
from ..engine.run import seconds_per_step
from ..errors import InputError
from ..io.files import write_json
from ..labels import Description, load_dataset
from ..labels.placing import dataset_camera

DIVERGED = "diverged.txt"
_SET_BY_STUDY = ("SEED", "OUTPUT_DIR")
_SET_BY_BUDGET = ("SOLVER.MAX_ITER", "SOLVER.STEPS", "SOLVER.CHECKPOINT_PERIOD")


@dataclass(frozen=True)
class Study:
    """What all runs of one reproduction share."""

    data: Description
    output: Path
    minutes: float | None  # for each method; None for the paper's schedules, and 0 to time only
    paper_size: bool
    seeds: int = 1
    jobs: int = 1
    options: Sequence[str] = ()

    @property
    def threads(self) -> int:
        return max(1, torch.get_num_threads() // self.jobs)


@dataclass(frozen=True)
class Run:
    name: str
    config: str
    options: Sequence[str] = ()
    share: float = 1.0  # of its method's minutes
    data: Description | None = None  # in place of the study's
    timed_as: str = ""  # a name shared by runs whose steps cost the same, which get as many


@dataclass(frozen=True)
class Outcome:
    steps: int
    seconds_per_step: float
    folders: list[Path]  # one for each seed that was trained

    def load(self, file: str = "results.json") -> list[Any]:
        return [json.loads((folder / file).read_text()) for folder in self.folders]


def carry_out(study: Study, runs: Sequence[Run]) -> dict[str, Outcome]:
    runs = list({run.name: run for run in runs}.values())
    fixed = (*_SET_BY_STUDY, *(_SET_BY_BUDGET if study.minutes else ()))
    if clash := set(study.options[::2]) & set(fixed):
        raise InputError(
            f"--seeds, --output and --budget decide {min(clash)}: leave it out of --set"
        )
    for run in runs:
        load_config(run.config, [*run.options, *study.options])  # fails before any work is done
    _claim_folder(study)
    timed = {run.timed_as or run.name: run for run in reversed(runs)}
    _each(study, _time, [run for run in timed.values() if not _timing_file(study, run).exists()])
    outcomes, jobs = {}, []
    for run in runs:
        step = json.loads(_timing_file(study, run).read_text())
        steps = load_config(run.config, [*run.options, *study.options]).SOLVER.MAX_ITER
        if study.minutes is not None:
            steps = max(1, round(60 * study.minutes * run.share / step)) if study.minutes else 0
        folders = [
            study.output / run.name / f"seed{seed}" for seed in range(study.seeds if steps else 0)
        ]
        outcomes[run.name] = Outcome(steps, step, folders)
        for seed, folder in enumerate(folders):
            schedule = {"SEED": seed, "OUTPUT_DIR": folder, "SOLVER.MAX_ITER": steps}
            if study.minutes:
                schedule |= _shortened(run, steps)
            if not any((folder / name).exists() for name in ("results.json", DIVERGED)):
                extra = [str(part) for pair in schedule.items() for part in pair]
                jobs.append((seed, replace(run, options=[*run.options, *study.options, *extra])))
    _each(study, _train, [run for _, run in sorted(jobs, key=lambda job: job[0])])
    for outcome in outcomes.values():
        outcome.folders[:] = [each for each in outcome.folders if not (each / DIVERGED).exists()]
    return outcomes


def _shortened(run: Run, steps: int) -> dict[str, Any]:
    solver = load_config(run.config, run.options).SOLVER
    drops = [
        round(steps * drop / solver.MAX_ITER) for drop in solver.STEPS if drop < solver.MAX_ITER
    ]
    return {
        "SOLVER.STEPS": [drop for drop in drops if drop],
        "SOLVER.CHECKPOINT_PERIOD": steps // 3 + 1,
    }


def _claim_folder(study: Study) -> None:
    """So that a rerun goes on with the same experiment, and mixes no other into it."""
    settings = {
        "data": _fingerprint(study.data),
        "--jobs or cores": study.threads,
        "minutes": study.minutes,
        "paper_size": study.paper_size,
        "options": list(study.options),
    }
    (timings := study.output / "seconds_per_step").mkdir(parents=True, exist_ok=True)
    if not (file := study.output / "study.json").exists() or not any(timings.iterdir()):
        write_json(settings, file)
    stored = json.loads(file.read_text())
    if changed := [key for key in settings if stored.get(key) != settings[key]]:
        raise InputError(f"{study.output} holds runs with other {changed[0]}. Give a new --output.")


def _fingerprint(data: Description) -> str:
    """Of the classes, the camera, and each split's images and labels. The folder may move."""
    dataset = load_dataset(data)
    camera = dataset_camera(data)
    splits = {
        k: [(i.name, i.size, i.labels) for i in images] for k, images in dataset.splits.items()
    }
    return hashlib.sha256(repr((dataset.classes, camera, splits)).encode()).hexdigest()


def _each(study: Study, work: Callable[[Study, Run], None], runs: Sequence[Run]) -> None:
    context = multiprocessing.get_context("spawn")
    failed = threading.Event()

    def in_process(run: Run) -> None:
        if failed.is_set():
            return
        with ProcessPoolExecutor(1, context, _set_up_process, (study.threads,)) as process:
            if error := process.submit(work, study, run).exception():
                failed.set()
                if isinstance(error, BrokenProcessPool):
                    raise MemoryError(f"The run {run.name} was killed, perhaps for lack of memory")
                raise error

    with ThreadPoolExecutor(study.jobs) as slots:
        try:
            list(slots.map(in_process, runs))
        finally:
            failed.set()


def _set_up_process(count: int) -> None:
    os.dup2(2, 1)  # stdout is for the tables
    torch.set_num_threads(count)
    cv2.setNumThreads(count)


def _time(study: Study, run: Run) -> None:
    cfg = load_config(run.config, [*run.options, *study.options, "OUTPUT_DIR", str(study.output)])
    write_json(seconds_per_step(cfg, run.data or study.data), _timing_file(study, run))


def _timing_file(study: Study, run: Run) -> Path:
    return study.output / "seconds_per_step" / f"{run.timed_as or run.name}.json"


def _train(study: Study, run: Run) -> None:
    folder = Path((cfg := load_config(run.config, run.options)).OUTPUT_DIR)
    try:
        train_or_evaluate(cfg, run.data or study.data, resume=True)
    except FloatingPointError as error:
        (folder / DIVERGED).write_text(str(error))
    for checkpoint in folder.glob("model_[0-9]*.pth"):
        checkpoint.unlink()
