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
from ..engine.run_folder import BEST, CHECKPOINT, FINAL_MODEL, RESULTS, RunFolder
from ..errors import InputError
from ..geometry.panoramas import WHOLE_SPHERE
from ..labels import Description, load_dataset
from ..labels.cameras import stated_camera
from .folder import ROLE, SETTINGS, TIMINGS, StudyFolder

DIVERGED = "diverged.txt"
_SET_BY_STUDY = ("SEED", "OUTPUT_DIR", "SOLVER.MINUTES")
_NO_VALIDATION = ("TEST.VALIDATIONS", "0")  # the papers train on every image
_SET_BY_BUDGET = ("SOLVER.MAX_ITER", "SOLVER.STEPS", "SOLVER.CHECKPOINT_PERIOD")


@dataclass(frozen=True)
class Study:
    """What all runs of one reproduction share."""

    data: Description
    folder: StudyFolder  # open
    minutes: float | None  # for each method; None for the paper's schedules, and 0 to time only
    paper_size: bool
    seeds: int = 1
    jobs: int = 1
    options: Sequence[str] = ()


@dataclass(frozen=True)
class Run:
    """One config with its KEY VALUE `options`, which is trained once for each seed."""

    name: str
    config: str
    options: Sequence[str] = ()
    share: float = 1.0  # of its method's minutes
    data: Description | None = None  # in place of the study's
    timed_as: str = ""  # a name shared by runs whose steps cost the same, which get as many


@dataclass(frozen=True)
class Outcome:
    """What became of a `Run`."""

    steps: int
    seconds_per_step: float
    folders: list[Path]  # one for each seed that was trained

    def load(self, name: str = RESULTS) -> list[Any]:
        """The values in the JSON file `name` of each seed."""
        paths = [_file_in(folder, name) or folder / name for folder in self.folders]
        return [json.loads(path.read_bytes()) for path in paths]


def carry_out(study: Study, runs: Sequence[Run]) -> dict[str, Outcome]:
    """Time and train those of the `runs` that `study` lacks. Returns all outcomes by name."""
    runs = list({run.name: run for run in runs}.values())
    runs = [replace(run, options=[*_NO_VALIDATION, *run.options]) for run in runs]
    fixed = (*_SET_BY_STUDY, *(_SET_BY_BUDGET if study.minutes else ()))
    if clash := set(study.options[::2]) & set(fixed):
        raise InputError(
            f"--seeds, --output and --budget decide {min(clash)}: leave it out of --set"
        )
    # A config that cannot work fails here, before any work is done.
    configs = [load_config(run.config, [*run.options, *study.options]) for run in runs]
    _claim_folder(study)
    _time_steps(study, runs)

    outcomes, jobs = {}, []
    for run, cfg in zip(runs, configs, strict=True):
        step, steps = study.folder.read_json(_timing_name(run)), cfg.SOLVER.MAX_ITER
        if study.minutes is not None:
            steps = max(1, round(60 * study.minutes * run.share / step)) if study.minutes else 0
        seeds = range(study.seeds if steps else 0)
        folders = [study.folder.path / run.name / f"seed{seed}" for seed in seeds]
        outcomes[run.name] = Outcome(steps, step, folders)
        for seed, folder in enumerate(folders):
            schedule = {"SEED": seed, "OUTPUT_DIR": folder, "SOLVER.MAX_ITER": steps}
            if study.minutes:
                schedule |= _shortened(run, steps)
            if not is_done(folder):
                extra = [str(part) for pair in schedule.items() for part in pair]
                options = [*run.options, *study.options, *extra]
                jobs.append((seed, replace(run, options=options, data=run.data or study.data)))
    train_all([run for _, run in sorted(jobs, key=lambda job: job[0])], study.jobs)
    for outcome in outcomes.values():
        outcome.folders[:] = [each for each in outcome.folders if not (each / DIVERGED).exists()]
    return outcomes


def train_all(
    runs: Sequence[Run], jobs: int, after: Callable[[Run, None], None] = lambda *_: None
) -> None:
    """Train or resume the `runs` in their order, so many `jobs` at a time.

    Args:
        runs: each with its data, and with its seed and its folder among its options.
        after: is called with each run that has ended, from any thread.
    """
    _each(jobs, _train, runs, after)


def is_done(folder: Path) -> bool:
    """Whether the run in `folder` has its scores, or has diverged."""
    return (folder / DIVERGED).exists() or bool(_file_in(folder, RESULTS))


def threads_for(jobs: int) -> int:
    """How many threads each run may use, with so many `jobs` at a time."""
    return max(1, torch.get_num_threads() // jobs)


def _file_in(folder: Path, name: str) -> Path | None:
    if not folder.is_dir():
        return None
    with RunFolder(folder) as run:
        return run.find(name)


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
    folder = study.folder
    settings = {
        "data": fingerprint(study.data),
        "--jobs or cores": threads_for(study.jobs),
        "minutes": study.minutes,
        "paper_size": study.paper_size,
        "options": list(study.options),
    }
    has_timings = any(name.startswith(TIMINGS) for name in folder.names(ROLE))
    if not has_timings and not any(folder.path.glob(f"*/seed*/{FINAL_MODEL}")):
        folder.write_json(SETTINGS, settings, ROLE)
        return
    stored = folder.read_json(SETTINGS)
    if stored is None:
        raise InputError(
            f"{folder.path} holds runs whose settings are not known, since {SETTINGS} is changed "
            "or missing. Give a new --output."
        )
    if changed := [key for key in settings if stored.get(key) != settings[key]]:
        raise InputError(f"{folder.path} holds runs with other {changed[0]}. Give a new --output.")


def _time_steps(study: Study, runs: Sequence[Run]) -> None:
    def keep(run: Run, seconds: float) -> None:
        study.folder.write_json(_timing_name(run), seconds, ROLE)

    untimed = [
        replace(run, options=[*run.options, *study.options], data=run.data or study.data)
        for name, run in {_timing_name(run): run for run in reversed(runs)}.items()
        if not study.folder.find(name)
    ]
    _each(study.jobs, _time, untimed, keep)


def _timing_name(run: Run) -> str:
    return f"{TIMINGS}/{run.timed_as or run.name}.json"


def fingerprint(data: Description) -> str:
    """Of `data`'s classes, camera, and each split's images and labels. The folder may move."""
    dataset = load_dataset(data)
    camera = stated_camera(data) or WHOLE_SPHERE
    splits = {
        k: [(i.name, i.size, i.labels) for i in images] for k, images in dataset.splits.items()
    }
    return hashlib.sha256(repr((dataset.classes, camera, splits)).encode()).hexdigest()


def _each(
    jobs: int,
    work: Callable[[Run], Any],
    runs: Sequence[Run],
    keep: Callable[[Run, Any], None] = lambda *_: None,
) -> None:
    """Does `work` in a process for each run, and calls `keep` with its result in this one."""
    context = multiprocessing.get_context("spawn")
    failed = threading.Event()

    def in_process(run: Run) -> None:
        if failed.is_set():
            return
        with ProcessPoolExecutor(1, context, _set_up_process, (threads_for(jobs),)) as process:
            result = process.submit(work, run)
            if error := result.exception():
                failed.set()
                if isinstance(error, BrokenProcessPool):
                    raise MemoryError(f"The run {run.name} was killed, perhaps for lack of memory")
                raise error
        keep(run, result.result())

    with ThreadPoolExecutor(jobs) as slots:
        try:
            list(slots.map(in_process, runs))
        finally:
            failed.set()


def _set_up_process(count: int) -> None:
    os.dup2(2, 1)  # stdout is for the tables
    torch.set_num_threads(count)
    cv2.setNumThreads(count)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """After a kill of the study, its run must not train on and keep its folder locked."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _time(run: Run) -> float:
    assert run.data is not None
    return seconds_per_step(load_config(run.config, run.options), run.data)


def _train(run: Run) -> None:
    cfg, divergence = load_config(run.config, run.options), None
    try:
        train_or_evaluate(cfg, run.data, resume=True)
    except FloatingPointError as error:
        divergence = str(error)
    with RunFolder(Path(cfg.OUTPUT_DIR)) as folder:
        if divergence is not None:
            folder.write(DIVERGED, divergence.encode(), ROLE)
        for name in set(folder.names(CHECKPOINT, BEST)) - {FINAL_MODEL}:
            folder.remove(name)
