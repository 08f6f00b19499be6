"""Predicts on many files, and records each result as it comes."""

import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..detectors import Detector
from ..detectors.cameras import CameraFinder
from ..engine.progress import progress_bar
from ..errors import InputError
from ..io.media import check_readable
from ..io.output_folder import OutputFolder
from ..io.unledgered import (
    JOURNAL,
    is_drawn,
    is_journal,
    picture_name,
    pictures_in_journal,
    without_suffix,
)
from ..io.video import Video
from ..io.video_writer import VideoWriter
from .inputs import Input
from .journal import Journal, Progress
from .planning import plan
from .stages import PICTURE, Item, Stages
from .stamps import Stamper
from .tables import Tables

_LONGEST_DRAWN_SIDE = 4096  # pixels of a video, beyond which few players go


@dataclass
class Summary:
    """How many `detections` the `table` now holds, and the `failures`, which were also printed."""

    detections: int
    table: Path
    failures: list[str]


def predict_files(
    detector: Detector,
    inputs: Sequence[Input],
    output: Path,
    min_score: float | None = None,
    pictures: bool = True,
) -> Summary:
    """Run `detector` on `inputs`, and write the results into the folder `output`.

    A folder holds the results of one detector. What it has already is not done again.

    Args:
        min_score: keep and draw only the detections from this score up. By default all are kept.
        pictures: whether to draw them.
    """
    placed = [each for each in inputs if not each.fault]
    finder = CameraFinder(detector)
    finder.settle(each.path for each in placed if each.camera is None)
    with ExitStack() as stack:
        folder = stack.enter_context(OutputFolder(output))
        is_taken_over = _take_over_journal(folder)
        journal = Journal(folder.log(JOURNAL, "journal"), detector.fingerprint(min_score))
        stack.enter_context(closing(journal))
        folder.note_growth()
        tasks, plans = [], plan(journal, placed, Stamper(detector.camera, finder), folder)
        for each, progress in zip(placed, plans, strict=True):
            picture = picture_name(progress.name, each.is_video)
            if is_taken_over and not progress.offsets:  # it may have been drawn just before a kill
                folder.recognise(picture, PICTURE, is_drawn, proven=False)
            if not progress.finished or (pictures and not folder.find(picture)):
                tasks.append(_Task(each, progress, picture if pictures else None))
        tables = stack.enter_context(closing(Tables(folder, journal, detector.finds_positions)))
        bar = stack.enter_context(
            progress_bar(None, "Predicting", total=len(tasks), unit=" images")
        )
        job = _Job(Stages(detector, min_score, folder, finder), journal, tables, bar)
        for each in inputs:
            if each.fault:
                job.fail(f"Cannot place {each.path}: {each.fault}")
        job.run(tasks)
        return Summary(tables.count, tables.csv_path, job.failures)


def _take_over_journal(folder: OutputFolder) -> bool:
    """Returns whether it found the journal of a run that kept no ledger. Its pictures come too."""
    had_ledger = JOURNAL in folder.ledger.files
    if not folder.recognise(JOURNAL, "journal", is_journal) or had_ledger:
        return False
    for name in set(pictures_in_journal(folder.path / JOURNAL)):
        folder.recognise(name, PICTURE, is_drawn, proven=False)
    return True


@dataclass(frozen=True)
class _Task:
    source: Input
    progress: Progress
    picture: str | None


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
                self.fail(item.error)
        for task in (task for task in tasks if task.source.is_video):
            try:
                self._run_video(task)
            except InputError as error:
                self.fail(error)

    def fail(self, error: InputError | str) -> None:
        self.failures.append(str(error))
        tqdm.write(f"error: {error}", sys.stderr)

    def _item(self, task: _Task, index: int, **facts: Any) -> Item:
        source, progress = task.source, task.progress
        if index < len(progress.offsets):
            return Item(source, self.journal.read(progress.offsets[index]), task.picture)
        name = without_suffix(progress.name) + (f"#{index}" if source.is_video else "")
        facts["image_id"] = name if source.image_id is None else source.image_id
        if progress.replaces and not index:
            facts["replaces"] = progress.replaces
        entry = {"file": progress.identity, "file_name": str(source.path)} | facts
        return Item(source, entry, task.picture)

    def _recorded(self, items: Iterable[Item], several: bool = True) -> Generator[Item]:
        for item in self.stages(items, several):
            if item.is_new:
                self.journal.add(item.entry)
                self.tables.add(item.entry)
            self.bar.update()
            yield item

    def _run_video(self, task: _Task) -> None:
        """A damaged video keeps its results and its drawn copy, but is not marked as finished."""
        source = task.source
        check_readable(source.path, with_rig=True)
        video = Video(source.path, one_eye=not source.has_rig)
        self.bar.total += max(0, video.length - 1)

        def items() -> Iterator[Item]:
            for index, (seconds, frame) in enumerate(video.frames()):
                item = self._item(task, index, frame=index, seconds=round(float(seconds), 3))
                item.frame, item.tagged, item.seconds = frame, video.coverage, seconds
                yield item

        with ExitStack() as stack:
            writer = None
            if task.picture:
                partial = stack.enter_context(self.stages.folder.writing(task.picture, PICTURE))
                writer = stack.enter_context(VideoWriter(partial, video, _LONGEST_DRAWN_SIDE))
            for item in stack.enter_context(closing(self._recorded(items()))):
                if item.error:
                    raise item.error
                if writer and item.frame is not None:
                    writer.write(item.seconds, item.frame)
        video.check_read_whole()
        self.journal.add({"file": task.progress.identity, "finished": True})
