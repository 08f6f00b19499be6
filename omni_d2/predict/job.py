"""Predicts on many files, and records each result as it comes."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..engine import Predictor
from ..engine.progress import progress_bar
from ..errors import InputError
from ..io.files import sole_use_of
from ..io.video import Video, video_writer
from .inputs import PICTURES, Input
from .journal import JOURNAL, Journal, Progress
from .planning import fingerprint, picture_path, plan, without_suffix
from .stages import Item, Stages
from .tables import COCO_FILE, CSV_FILE, Tables


@dataclass
class Summary:
    detections: int
    failures: list[str]  # which were also printed as they happened


def predict_files(
    predictor: Predictor,
    inputs: Sequence[Input],
    output: Path,
    min_score: float | None = None,
    pictures: bool = True,
) -> Summary:
    """A folder holds the results of one model. What it has already is not done again."""
    own, model = (COCO_FILE, CSV_FILE, PICTURES), fingerprint(predictor, min_score)
    if not (output / JOURNAL).exists() and any((output / name).exists() for name in own):
        raise InputError(f"{output} holds other files named as results are. Give a new --output.")
    with sole_use_of(output), closing(Journal(output, model)) as journal:
        tasks = [
            _Task(each, progress, picture_path(output, progress.name, each) if pictures else None)
            for each, progress in zip(inputs, plan(journal, inputs, predictor, output), strict=True)
        ]
        left = [task for task in tasks if not task.is_done]
        with (
            closing(Tables(output, predictor.finds_people)) as tables,
            progress_bar(None, "Predicting", total=len(left), unit=" images") as bar,
        ):
            for entry in journal.entries():
                tables.add(entry)
            job = _Job(Stages(predictor, min_score), journal, tables, bar)
            job.run(left)
            return Summary(tables.count, job.failures)


@dataclass(frozen=True)
class _Task:
    source: Input
    progress: Progress
    picture: Path | None

    @property
    def is_done(self) -> bool:
        return self.progress.finished and (self.picture is None or self.picture.exists())


@dataclass
class _Job:
    stages: Stages
    journal: Journal
    tables: Tables
    bar: tqdm
    failures: list[str] = field(default_factory=list)

    def run(self, tasks: Sequence[_Task]) -> None:
        images = (self._item(task, 0, finished=True) for task in tasks if not task.source.is_video)
        for item in self._recorded(images, several=len(tasks) > 1):
            if item.error:
                self._fail(item.error)
        for task in (task for task in tasks if task.source.is_video):
            try:
                self._run_video(task)
            except InputError as error:
                self._fail(error)

    def _fail(self, error: InputError) -> None:
        self.failures.append(str(error))
        tqdm.write(f"error: {error}", sys.stderr)

    def _item(self, task: _Task, index: int, **facts: Any) -> Item:
        source, progress = task.source, task.progress
        if index < len(progress.offsets):
            return Item(source, self.journal.read(progress.offsets[index]), task.picture)
        name = without_suffix(progress.name) + (f"#{index}" if source.is_video else "")
        facts["image_id"] = name if source.image_id is None else source.image_id
        entry = {"file": progress.identity, "file_name": str(source.path)} | facts
        return Item(source, entry, task.picture)

    def _recorded(self, items: Iterable[Item], several: bool = True) -> Iterator[Item]:
        for item in self.stages(items, several):
            if item.is_new:
                self.journal.add(item.entry)
                self.tables.add(item.entry)
            self.bar.update()
            yield item

    def _run_video(self, task: _Task) -> None:
        video = Video(task.source.path)
        self.bar.total += max(0, video.length - 1)

        def items() -> Iterator[Item]:
            for index, (seconds, frame) in enumerate(video.frames()):
                item = self._item(task, index, frame=index, seconds=round(seconds, 3))
                item.frame = frame
                yield item

        with video_writer(task.picture, video.rate) if task.picture else nullcontext() as write:
            for item in self._recorded(items()):
                if item.error:
                    raise InputError(f"{video.path}: {item.error}")
                if write and item.frame is not None:
                    write(item.frame)
        video.check_read_whole()
        self.journal.add({"file": task.progress.identity, "finished": True})
