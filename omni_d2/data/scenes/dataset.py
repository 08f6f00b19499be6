"""Writes generated scenes as a COCO data set."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ...errors import InputError
from ...geometry import Equirectangular
from ...labels import LabelledImage
from ...labels.coco import write_coco
from ..images import write_image
from .props import CLASSES
from .render import render_scene

WIDTHS = range(64, 8192 + 1)


def write_scenes(
    folder: Path, train: int, test: int, width: int, max_tilt: float = 0.0, seed: int = 0
) -> None:
    """Each scene depends only on the seed, its split and its number."""
    if width not in WIDTHS:
        raise InputError(f"The width is {width}, but should be {WIDTHS[0]} to {WIDTHS[-1]}")
    if min(train, test, seed) < 0 or not 0 <= max_tilt <= 180:
        raise InputError("The counts and the seed should be 0 or more, and the tilt 0 to 180")
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Give a new folder.")
    camera = Equirectangular(width, width // 2)

    def write(split: str, number: int) -> LabelledImage:
        random = np.random.default_rng([seed, split == "test", number])
        image, labels = render_scene(camera, random, max_tilt)
        path = folder / split / f"{number:05d}.jpg"
        write_image(path, image)
        return LabelledImage(path.stem, path, path, (camera.width, camera.height), labels)

    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as threads:
        for split, count in {"train": train, "test": test}.items():
            if count:
                scenes = threads.map(partial(write, split), range(count))
                images = list(tqdm(scenes, f"Rendering {split}", count, disable=None))
                write_coco(folder / f"{split}.json", images, CLASSES)
