"""Predicts on many files. Reading, detecting and drawing overlap, in bounded memory."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from detectron2.structures import Instances
from tqdm import tqdm

from ..data import People, read_image
from ..data.images import encode_image
from ..data.objects import ImageObjects
from ..engine import Predictor
from ..engine.progress import progress_bar
from ..errors import InputError
from ..evaluation.coco_results import result_entries
from ..files import atomic_write, sole_use_of
from ..geometry import Camera
from ..threads import cores, prefetched
from ..vis.drawing import detection_marks
from ..vis.marks import draw_marks
from .inputs import PICTURES, Input
from .journal import JOURNAL, Entry, Journal, Progress
from .planning import fingerprint, picture_path, plan, without_suffix
from .tables import COCO_FILE, CSV_FILE, Tables
from .video import Video, video_writer

_SURE = 0.5  # the least score in pictures, unless another is asked for


@dataclass
class _Item:
    """An image or a frame, on its way."""

    source: Input
    entry: Entry  # with `results` once they are known
    frame: np.ndarray | None = None
    prepared: dict[str, Any] | None = None
    is_new: bool = False
    error: InputError | None = None


@dataclass
class Summary:
    detections: int
    failures: list[str]


def predict_files(
    predictor: Predictor,
    inputs: Sequence[Input],
    output: Path,
    min_score: float | None = None,
    pictures: bool = True,
) -> Summary:
    """A folder holds the results of one model. What it has already is not done again."""
    own = (COCO_FILE, CSV_FILE, PICTURES)
    if not (output / JOURNAL).exists() and any((output / name).exists() for name in own):
        raise InputError(f"{output} holds other files named as results are. Give a new --output.")
    with (
        sole_use_of(output),
        closing(Journal(output, fingerprint(predictor, min_score))) as journal,
    ):
        plan(journal, inputs, predictor, output)
        with closing(Tables(output, predictor.finds_people)) as tables:
            for entry in journal.entries():
                tables.add(entry)
            job = _Job(predictor, journal, tables, output, min_score, pictures)
            failures = job.run(inputs)
            return Summary(tables.count, failures)


@dataclass
class _Job:
    predictor: Predictor
    journal: Journal
    tables: Tables
    output: Path
    min_score: float | None
    pictures: bool

    def run(self, inputs: Sequence[Input]) -> list[str]:
        """Returns what went wrong, which is also printed as it happens."""
        failures: list[str] = []
        left = [each for each in inputs if not self._is_done(each)]
        images = [each for each in left if not each.is_video]
        with progress_bar(None, "Predicting", total=len(left), unit=" images") as self._bar:

            def fail(error: InputError) -> None:
                failures.append(str(error))
                tqdm.write(f"error: {error}", sys.stderr)

            items = (self._item(each, 0, finished=True) for each in images)
            for item in self._pipeline(items, self._draw_image):
                if item.error:
                    fail(item.error)
            for each in (each for each in left if each.is_video):
                try:
                    self._run_video(each)
                except InputError as error:
                    fail(error)
        return failures

    def _progress(self, source: Input) -> Progress:
        return self.journal.files[str(source.path.resolve())]

    def _picture(self, source: Input) -> Path:
        return picture_path(self.output, self._progress(source).name, source)

    def _is_done(self, source: Input) -> bool:
        return self._progress(source).finished and (
            not self.pictures or self._picture(source).exists()
        )

    def _identity(self, source: Input) -> Entry:
        progress = self._progress(source)
        return {
            "source": str(source.path.resolve()),
            "stamp": progress.stamp,
            "name": progress.name,
        }

    def _item(self, source: Input, index: int, **facts: Any) -> _Item:
        if index < len(offsets := self._progress(source).offsets):
            return _Item(source, self.journal.read(offsets[index]))
        return _Item(
            source, self._identity(source) | {"file_name": str(source.path)} | facts, is_new=True
        )

    def _run_video(self, source: Input) -> None:
        video, frames = Video(source.path), 0
        self._bar.total += max(0, video.length - 1)

        def items() -> Iterator[_Item]:
            for index, (seconds, frame) in enumerate(video.frames()):
                item = self._item(source, index, frame=index, seconds=round(seconds, 3))
                item.frame = frame
                yield item

        writer = video_writer(self._picture(source), video.rate) if self.pictures else nullcontext()
        with writer as write:
            for item in self._pipeline(items(), _draw_frame):
                if item.error:
                    raise InputError(f"{source.path}: {item.error}")
                if write and item.frame is not None:
                    write(item.frame)
                frames += 1
        video.check_whole(frames)
        self.journal.add(self._identity(source) | {"finished": True})

    def _pipeline(self, items: Iterable[_Item], draw: Callable[[_Item], None]) -> Iterator[_Item]:
        """Records each item's results, in order."""
        threads = 1 if self.predictor.cfg.INPUT.TILE_SIZE else min(4, max(1, cores() // 2))
        items = prefetched(_guarded(self._prepare), items, threads)
        items = map(_guarded(self._detect), items)
        for item in prefetched(_guarded(draw), items, threads) if self.pictures else items:
            if item.is_new and not item.error:
                self.journal.add(item.entry)
                self.tables.add(item.entry)
            self._bar.update()
            yield item

    def _prepare(self, item: _Item) -> None:
        if item.is_new:
            image = item.source.path if item.frame is None else item.frame
            item.prepared = self.predictor.prepare(image, item.source.camera)

    def _detect(self, item: _Item) -> None:
        if (prepared := item.prepared) is not None:
            item.prepared, found = None, self.predictor.detect(prepared)
            item.entry |= self._described(found, prepared["camera"], item)

    def _described(self, found: Instances, camera: Camera, item: _Item) -> Entry:
        predictor, image_id = self.predictor, item.source.image_id
        if image_id is None:
            frame = f"#{item.entry['frame']}" if "frame" in item.entry else ""
            image_id = without_suffix(item.entry["name"]) + frame
        found = found[found.scores >= (self.min_score or 0)]
        objects = (People if predictor.finds_people else ImageObjects).from_detections(
            found, camera
        )
        results = result_entries(objects, image_id, predictor.category_ids)
        for result, index in zip(results, objects.classes.tolist(), strict=True):
            result["category_name"] = predictor.classes[index]
        shown = _SURE if self.min_score is None else self.min_score
        return {
            "results": results,
            "marks": detection_marks(found, predictor.classes, shown, camera),
        }

    def _draw_image(self, item: _Item) -> None:
        path = self._picture(item.source)
        content = encode_image(
            draw_marks(read_image(item.source.path), item.entry["marks"]), ".jpg"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(content)


def _draw_frame(item: _Item) -> None:
    assert item.frame is not None
    draw_marks(item.frame, item.entry["marks"])


def _guarded(stage: Callable[[_Item], None]) -> Callable[[_Item], _Item]:
    """A fault of one file passes down the pipeline with it."""

    def run(item: _Item) -> _Item:
        try:
            if not item.error:
                stage(item)
        except InputError as error:
            item.error = error
        return item

    return run
