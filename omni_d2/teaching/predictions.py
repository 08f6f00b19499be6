"""Turns the output folder of `omni-d2 predict` into model-labelled data sets."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import torch

from .. import detectors
from ..conversion.formats import journal_in
from ..conversion.outcome import Outcome
from ..detectors import FlatDetector
from ..detectors.cameras import CameraFinder
from ..detectors.hub import ALIASES
from ..errors import InputError
from ..geometry import Camera, image_camera, lonlat_to_rays
from ..io.ledger import file_digest
from ..predict.inputs import Input, find_inputs
from ..predict.journal import Journal, Progress
from ..predict.origin import Origin, read_origin
from ..views.rigs import load_camera_or_rig
from .frames import Frame, choose_frames
from .grouping import is_same
from .pictures import Saved
from .writing import Result, Target, Teacher, Thresholds, Written, write_labelled

_LARGEST_MISS = 0.35  # of a box's longer side: how far from its middle its angles may point


def convert_predictions(
    given: Path,
    output: Path,
    kind: str,
    thresholds: Thresholds,
    count: int | None,
    camera_file: Path | None,
    outcome: Outcome,
) -> list[Written]:
    """Write the results in the folder `given`, and their images and frames, into `output`.

    Args:
        kind: the format of the labels: "coco", "voc" or "yolo".
        count: keep at most so many varied frames. With None, all are kept.
        camera_file: the one that prediction was given, if it is no longer where it was.
        outcome: takes the files that are left out, such as those that have changed since.
    """
    with _copy_of_journal(given) as (journal, fingerprint):
        origin = read_origin(fingerprint, given)
        stated_in = camera_file or (origin and origin.camera_file)
        stated = load_camera_or_rig(stated_in) if stated_in else None
        done = {Path(x.source): x for x in journal.files.values() if _is_unchanged(x, outcome)}
        if not done:
            raise InputError(f"{given} holds no results of any file that is still as it was.")
        inputs = []
        for each in find_inputs(list(done), stated):
            if each.fault:
                outcome.fail(f"Cannot place {each.path}: {each.fault}")
            else:
                inputs.append(replace(each, name=Path(done[each.path].name)))

        def entry_of(source: Input, index: int) -> dict:
            return journal.read(done[source.path].offsets[index])

        def choose() -> list[Frame]:
            lengths = {path: len(progress.offsets) for path, progress in done.items()}
            if count:
                return choose_frames(inputs, count, outcome, lambda x, at: at < lengths[x.path])
            places = ((each, index) for each in inputs for index in range(lengths[each.path]))
            frames = (Frame(*place, entry_of(*place).get("seconds", 0)) for place in places)
            return sorted(frames, key=lambda frame: frame.order)

        def search(pictures: list[tuple[Saved, Camera]]) -> Iterator[list[Result]]:
            for picture, camera in pictures:
                results = entry_of(picture.frame.source, picture.frame.index)["results"]
                _check_camera(results, picture)
                angles_hold = is_same(camera, picture.camera)
                yield results if angles_hold else [x | {"spherical_box": ()} for x in results]

        model = ALIASES.get(origin.model, origin.model) if origin else f"model {fingerprint[:8]}"
        teacher = Teacher(model, (), _finder(origin, inputs), search)
        return write_labelled(
            choose, teacher, thresholds, Target(output, inputs[0].path, kind), outcome
        )


class _OfPanoramas(FlatDetector):
    """Stands in for a model that is not needed or not known. It takes any image for a panorama."""

    def assumed_camera(self, size: tuple[int, int], name: str) -> Camera | None:
        return image_camera(None, size, None, name)


def _finder(origin: Origin | None, inputs: list[Input]) -> CameraFinder:
    """Where no camera is stated, the model has had its say in prediction, so it has it again."""
    unstated = [each.path for each in inputs if not each.camera]
    if origin is None or not unstated:
        return CameraFinder(_OfPanoramas(lambda images: [], []))
    try:
        finder = CameraFinder(detectors.load_detector(*origin[:5]))
    except InputError as error:
        raise InputError(f"{error}. Without the model, give the camera by --camera.") from error
    finder.settle(unstated)
    return finder


@contextmanager
def _copy_of_journal(folder: Path) -> Iterator[tuple[Journal, str]]:
    """With its model's fingerprint. Opening a journal repairs it, and predict may be using it."""
    original = journal_in(folder)
    if original is None:
        raise InputError(f"{folder} is no output folder of predict")
    with tempfile.TemporaryDirectory() as home:
        copy = Path(shutil.copyfile(original, Path(home, original.name)))
        with copy.open("rb") as file:
            fingerprint = json.loads(file.readline())["model"]
        with closing(Journal(copy, fingerprint)) as journal:
            yield journal, fingerprint


def _is_unchanged(done: Progress, outcome: Outcome) -> bool:
    source = Path(done.source)
    if not source.is_file():
        outcome.fail(f"{source} is gone. If it has moved, run predict on it there.")
    elif source.stat().st_size != done.size or done.digest not in ("", file_digest(source)):
        outcome.fail(f"{source} has changed since predict searched it.")
    else:
        return bool(done.offsets)
    return False


def _check_camera(results: list[Result], picture: Saved) -> None:
    """The journal holds no camera, but its angles and pixels agree only through the right one."""
    camera = picture.camera
    fits = camera.mount.height or not any("position" in result for result in results)
    angled = [result for result in results if "lonlat" in result]
    if angled:
        lonlat, boxes = (
            torch.tensor([x[key] for x in angled]).double() for key in ("lonlat", "bbox")
        )
        pixels, _ = camera.project_level(lonlat_to_rays(lonlat))
        misses = camera.offsets(boxes[:, :2] + boxes[:, 2:] / 2, pixels).norm(dim=1)
        is_near = misses <= 1 + _LARGEST_MISS * boxes[:, 2:].amax(dim=1)
        fits = fits and not camera.guessed and (is_near.any() or len(angled) < 3)
    elif results and not picture.frame.source.camera:
        fits = fits and (camera.guessed or "position" in results[0])
    if not fits:
        raise InputError(
            f"predict saw {picture.frame.source.path} through another camera than "
            f"{camera.summary}. Give that one by --camera."
        )
