"""Writes generated scenes as a COCO data set."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from ..errors import InputError
from ..geometry import Camera, Equirectangular, save_camera
from ..io.images import write_image
from ..io.output_folder import new_data_set
from ..labels import Label, LabelledImage
from ..labels.formats.coco import numbered, write_coco
from ..threads import in_threads
from . import sources
from .people import PeopleScenes
from .props import CLASSES
from .render import render_scene

WIDTHS = range(64, 8192 + 1)


class _Renderer(Protocol):
    def __call__(self, random: np.random.Generator) -> tuple[np.ndarray, list[Label]]: ...


def write_scenes(
    folder: Path, train: int, test: int, width: int, max_tilt: float = 0.0, seed: int = 0
) -> None:
    """Write street panoramas. Each scene depends only on the seed, its split and its number.

    Args:
        folder: a new or empty one.
        train, test: how many scenes each split gets.
        width: in pixels. The height is half of it.
        max_tilt: each camera leans by up to so many degrees.
    """
    if width not in WIDTHS:
        raise InputError(f"The width is {width}, but should be {WIDTHS[0]} to {WIDTHS[-1]}")
    if min(train, test, seed) < 0 or not 0 <= max_tilt <= 180:
        raise InputError("The counts and the seed should be 0 or more, and the tilt 0 to 180")
    render = partial(render_scene, Equirectangular(width, width // 2), max_tilt=max_tilt)
    with new_data_set(folder) as draft:
        for split, count in {"train": train, "test": test}.items():
            _write(draft, split, count, render, CLASSES, seed)


def write_people_scenes(
    folder: Path,
    train: int,
    test: int,
    camera: Camera,
    people: Path | None = None,
    backgrounds: Path | None = None,
    distances: Sequence[float] = (1.0, 4.0),
    counts: Sequence[int] = (0, 5),
    seed: int = 0,
) -> None:
    """Write scenes of people around a camera. The splits share no person and no background.

    Args:
        folder: a new or empty one.
        train, test: how many scenes each split gets.
        camera: with its size and its height above the ground.
        people: a folder of photos with masks, or of cut-outs. By default figures are generated.
        backgrounds: a folder of whole-sphere panoramas. By default streets are generated.
        distances: how near and how far people stand, in metres.
        counts: the least and the most people in a scene.
    """
    if min(train, test, seed) < 0 or not 0.3 <= distances[0] <= distances[1] <= 50:
        raise InputError("Counts and the seed should be 0 or more, and distances 0.3 to 50, rising")
    if not 0 <= counts[0] <= counts[1] <= 100:
        raise InputError("The people per image should be two rising numbers from 0 to 100")
    with new_data_set(folder) as draft:
        for split, count in {"train": train, "test": test}.items():
            if count:
                random = np.random.default_rng([seed, split == "test"])
                figures = sources.figures(people, split, count, random)
                panoramas = sources.backgrounds(backgrounds, split, count, random)
                render = PeopleScenes(camera, figures, panoramas, distances, counts)
                _write(draft, split, count, render, ["person"], seed)
        save_camera(camera, draft / "camera.yaml")


def _write(
    folder: Path, split: str, count: int, render: _Renderer, classes: Sequence[str], seed: int
) -> None:
    def write(number: int) -> LabelledImage:
        image, labels = render(np.random.default_rng([seed, split == "test", number]))
        path = folder / split / f"{number:05d}.jpg"
        write_image(path, image)
        return LabelledImage(path.stem, path, path, (image.shape[1], len(image)), labels)

    if count:
        images = in_threads(write, range(count), f"Writing {split}")
        write_coco(folder / f"{split}.json", images, numbered(classes, {}))
