"""Saves frames as the pictures that a detector searches, each with its camera."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..conventions import Coverage
from ..conversion.outcome import Outcome
from ..detectors.cameras import CameraFinder
from ..engine.set_cameras import borrow_from_neighbours
from ..errors import InputError, UnreadableImage
from ..geometry import Camera
from ..io.images import image_header, read_image, write_image
from ..io.listing import IMAGE_SUFFIXES
from ..io.media import check_readable
from ..labels.review import is_cut_off
from .frames import Frame, open_video

_LONGEST_NAME = 60  # characters, which any file system takes in any script


@dataclass(frozen=True)
class Saved:
    """The picture of a `frame`, as the file `path`, with its `camera` at its size."""

    frame: Frame
    path: Path
    camera: Camera


def save_frames(
    frames: Sequence[Frame], folder: Path, finder: CameraFinder, outcome: Outcome
) -> list[Saved]:
    """Save the `frames`, which are in their order, below `folder`.

    An image is copied if it is searched as it is stored. Any other picture becomes a JPEG:
    turned upright, stitched from a rig's lenses, or one eye of a stereo pair.

    Args:
        finder: gives each its camera. One that does not show it takes its neighbours'.
        outcome: takes the files that cannot be read or placed, which are left out.
    """
    saved: list[tuple[Frame, Path]] = []
    found: list[Camera | InputError] = []
    pictures = tqdm(_read(frames, outcome), "Saving", len(frames), leave=False, disable=None)
    for frame, picture, tagged in pictures:
        source = frame.source
        with outcome.trying():
            camera: Camera | InputError
            try:
                picture, camera = finder.locate(picture, source.camera, tagged, str(source.path))
            except InputError as error:
                if source.camera or isinstance(error, UnreadableImage):
                    raise
                camera = error
            saved.append((frame, _save(picture, folder / str(len(saved)) / _stem(frame))))
            found.append(camera)

    placed = []
    cameras = borrow_from_neighbours(found, [image_header(path).size for _, path in saved])
    for (frame, path), each in zip(saved, cameras, strict=True):
        if isinstance(each, Camera):
            placed.append(Saved(frame, path, each))
        else:
            outcome.fail(str(each))
    return placed


def _read(
    frames: Sequence[Frame], outcome: Outcome
) -> Iterator[tuple[Frame, Path | np.ndarray, Coverage | None]]:
    """An image is given as its file. A video is decoded once, as far as its last frame."""
    for _, group in groupby(frames, lambda frame: frame.source.path):
        wanted = {frame.index: frame for frame in group}
        source = next(iter(wanted.values())).source
        with outcome.trying():
            if not source.is_video:
                check_readable(source.path, with_rig=source.camera is not None)
                yield wanted[0], source.path, None
                continue
            video = open_video(source)
            for index, shown in islice(video.numbered_frames(wanted.__contains__), len(wanted)):
                yield wanted[index], shown.image, video.coverage


def _stem(frame: Frame) -> str:
    name = frame.source.name
    stem = "_".join([*name.parts[:-1], name.stem])[-_LONGEST_NAME:].replace("\\", "_").lstrip(". ")
    return f"{stem}_{frame.index:06d}" if frame.source.is_video else stem or "image"


def _save(picture: Path | str | np.ndarray, stem: Path) -> Path:
    stem.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(picture, np.ndarray):
        file = Path(picture)
        is_upright = image_header(file).coverage.orientation == 1  # labelling tools differ on that
        if is_upright and file.suffix.lower() in IMAGE_SUFFIXES and not is_cut_off(file):
            return Path(shutil.copyfile(file, f"{stem}{file.suffix}"))
        picture = read_image(file)
    path = Path(f"{stem}.jpg")
    write_image(path, picture)
    return path
