"""Runs a model on varied frames, and keeps each answer until their data set is whole."""

import functools
import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

from ..conversion.outcome import Outcome
from ..detections import Detections
from ..detectors import Detector
from ..detectors.cameras import CameraFinder
from ..engine.progress import progress_bar
from ..engine.searching import searched
from ..evaluation.coco_results import result_entries
from ..geometry import Camera
from ..io.ledger import file_digest
from ..io.media import is_video
from ..io.output_folder import OutputFolder, refuse_full_folder
from ..predict.inputs import Input
from ..predict.journal import Journal
from .frames import Frame, choose_frames
from .pictures import Saved
from .writing import Result, Target, Teacher, Thresholds, Written, write_labelled

_UNFINISHED = ".unfinished"  # hidden, so that the folder still counts as empty
_JOURNAL = "journal"

logger = logging.getLogger(__name__)


def label_files(
    detector: Detector,
    name: str,
    inputs: Sequence[Input],
    output: Path,
    count: int,
    thresholds: Thresholds,
    outcome: Outcome,
) -> list[Written]:
    """Label up to `count` varied frames of `inputs`, as data sets in the empty folder `output`.

    After an interruption, the same call searches only the frames that are left.

    Args:
        name: what the data sets call `detector`.
        outcome: takes the files that are left out.
    """
    finder = CameraFinder(detector)

    def choose() -> list[Frame]:
        for each in (each for each in inputs if each.fault):
            outcome.fail(f"Cannot place {each.path}: {each.fault}")
        frames = choose_frames([each for each in inputs if not each.fault], count, outcome)
        fewer = ". All others are near-duplicates" if len(frames) < min(count, len(inputs)) else ""
        logger.info(f"Picked {len(frames)} frames{fewer}.")
        unstated = {frame.source.path for frame in frames if not frame.source.camera}
        finder.settle(filterfalse(is_video, unstated), together=True)
        finder.settle(filter(is_video, unstated))
        return frames

    refuse_full_folder(output)
    is_new = not output.exists()
    try:
        with OutputFolder(output / _UNFINISHED) as answers:
            search = functools.partial(_search, detector, answers)
            teacher = Teacher(name, detector.classes, finder, search)
            written = write_labelled(
                choose, teacher, thresholds, Target(output, inputs[0].path), outcome
            )
            for journal in answers.names(_JOURNAL):
                answers.remove(journal)
    finally:
        for folder in (output / _UNFINISHED, output) if is_new else (output / _UNFINISHED,):
            with suppress(OSError):  # it is not empty
                folder.rmdir()
    return written


def _search(
    detector: Detector, answers: OutputFolder, pictures: list[tuple[Saved, Camera]]
) -> Iterator[list[Result]]:
    model = detector.fingerprint(None)
    with closing(Journal(answers.log(f"{model[:16]}.jsonl", _JOURNAL), model)) as journal:
        answers.note_growth()
        keys = [f"{file_digest(picture.path)} {camera!r}" for picture, camera in pictures]
        left = {key: x for key, x in zip(keys, pictures, strict=True) if key not in journal.files}
        if done := len(set(keys)) - len(left):
            logger.info(f"{done} frames were searched before.")
        found = searched(
            detector,
            left.values(),
            lambda each: detector.prepare(each[0].path, each[1]),
            detector.detect,
            several=len(left) > 1,
        )
        bar = progress_bar(found, "Labelling", total=len(left), unit=" images")
        for objects, key in zip(bar, left, strict=True):
            journal.add({"file": [key, "", 0, ""], "results": _results(objects, detector.classes)})
        for key in keys:
            yield journal.read(journal.files[key].offsets[0])["results"]


def _results(found: Detections, classes: Sequence[str]) -> list[Result]:
    """Labels keep their spherical boxes even if the camera is guessed, since that goes along."""
    results = result_entries(
        replace(found, camera=replace(found.camera, guessed=False)), 0, classes
    )
    return [result | {"category_name": result["category_id"]} for result in results]
