"""The figures and background panoramas that scenes of people are made of.

Of a user's files, every fourth in name order serves the test split alone.
"""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from ..errors import InputError
from ..geometry import Equirectangular
from ..io.images import read_image
from ..io.listing import IMAGE_SUFFIXES, files_under
from .render import render_figure, render_scene

_MASK = "_mask"
_LEAST_ROWS, _MOST_ROWS = 150, 512  # of a figure
_ASPECTS = (0.22, 0.65)  # of a whole, standing person
_LEAST_FILL = 0.2
_MOST_PEOPLE = 32  # in one mask
_LARGEST_BACKGROUND = 4096
_MOST_HELD = 32  # backgrounds in memory

Loader = Callable[[], np.ndarray]


def figures(folder: Path | None, split: str, scenes: int, random: Generator) -> list[np.ndarray]:
    """[rows, columns, 4] BGRA cut-outs, tight around each person.

    Args:
        folder: of photos with masks, or of cut-outs. Without one, `random` generates figures.
        split: "train" or "test".
        scenes: how many they are for, which limits how many are generated.
    """
    if folder is None:
        return [_tight(render_figure(random)) for _ in range(min(scenes, 400))]
    files = _images_in(folder)
    masks = {file.stem.removesuffix(_MASK): file for file in files if file.stem.endswith(_MASK)}
    photos = _share([file for file in files if not file.stem.endswith(_MASK)], split, folder)
    found = [figure for photo in photos for figure in _cut_out(photo, masks.get(photo.stem))]
    if not found:
        raise InputError(
            f"The {split} photos of {folder} show no whole, standing person of at least "
            f"{_LEAST_ROWS} pixels."
        )
    return found


def backgrounds(folder: Path | None, split: str, scenes: int, random: Generator) -> list[Loader]:
    """Functions that each give a BGR panorama of the whole sphere.

    Args:
        folder: of panoramas. Without one, `random` generates streets.
        split: "train" or "test".
        scenes: how many they are for, which limits how many are generated.
    """
    if folder is None:
        camera, count = Equirectangular(768, 384), min(scenes, _MOST_HELD)
        return [render_scene(camera, random, pedestrians=False)[0].view for _ in range(count)]

    @functools.lru_cache(_MOST_HELD)
    def load(file: Path) -> np.ndarray:
        return _shrunk(read_image(file), _LARGEST_BACKGROUND)

    return [functools.partial(load, file) for file in _share(_images_in(folder), split, folder)]


def _images_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"There is no folder at {folder}")
    return sorted(files_under(folder, IMAGE_SUFFIXES), key=lambda file: (file.name, file))


def _share(files: list[Path], split: str, folder: Path) -> list[Path]:
    if not (share := [f for i, f in enumerate(files) if (i % 4 == 3) == (split == "test")]):
        raise InputError(f"{folder} has {len(files)} images, and the two splits need at least 4")
    return share


def _cut_out(photo: Path, mask_file: Path | None) -> Iterator[np.ndarray]:
    """Each value of a mask but 0 is a person. A photo without a mask needs an alpha channel."""
    if mask_file is None:
        image = read_image(photo, cv2.IMREAD_UNCHANGED)
        if image.shape[2:] != (4,) or image[..., 3].all():
            raise InputError(f"{photo} has no transparency, and no {photo.stem}{_MASK}.png")
        cut_outs = [cv2.convertScaleAbs(image, alpha=255 / np.iinfo(image.dtype).max)]
    else:
        image, mask = read_image(photo), read_image(mask_file, cv2.IMREAD_ANYDEPTH)
        if mask.shape != image.shape[:2]:
            raise InputError(f"{mask_file} and {photo} differ in size")
        if len(np.unique(mask)) > _MOST_PEOPLE:  # the soft edge of one person
            mask = (mask > mask.max() / 2).view(np.uint8)
        at_border = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1], [0]])
        whole = np.setdiff1d(mask, at_border)
        cut_outs = [np.dstack([image, np.uint8(255) * (mask == value)]) for value in whole]
    for figure in (_tight(cut_out) for cut_out in cut_outs if cut_out[..., 3].max() > 127):
        rows, columns = figure.shape[:2]
        solid = (figure[..., 3] > 127).mean() >= _LEAST_FILL
        if solid and rows >= _LEAST_ROWS and _ASPECTS[0] <= columns / rows <= _ASPECTS[1]:
            yield _shrunk(figure, _MOST_ROWS)


def _tight(figure: np.ndarray) -> np.ndarray:
    x, y, width, height = cv2.boundingRect((figure[..., 3] > 127).view(np.uint8))
    return figure[y : y + height, x : x + width].copy()


def _shrunk(image: np.ndarray, longest: int) -> np.ndarray:
    scale = min(1, longest / max(image.shape))
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
