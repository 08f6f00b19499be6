"""Draws the objects and the backgrounds of training mosaics from a data set."""

import functools
import logging
import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from ..errors import InputError, UnreadableImage
from ..geometry import Equirectangular
from ..views import augmentation
from ..views.mosaics import Focus, Scene, piece_together
from .inputs import Input
from .mapper import PanoramaMapper
from .records import Record

_USUAL_PIXELS, _USUAL_ROWS, _ROW_MULTIPLE = 160_000, 384, 32  # of a mosaic
_LARGEST_HELD = 256  # the size of an object for which that is still enough
_BACKGROUND_SHARE = 0.2  # of the cells, which show any place in any image
_BACKGROUND_SIDES = (32, 128)  # pixels
_CLOSEST = 4.0  # the largest zoom of a close-up
_SMALLEST_POOL = 8  # images that are kept, however large

logger = logging.getLogger(__name__)


class Mosaics:
    """Gives the training input for each position in a run. Any thread may call it.

    Objects of rare classes are drawn more often than their share, and those in crowds less often,
    since they also appear beside their neighbours.

    Decoded images are kept. If they are too many for that, cells come from a pool in which each
    position replaces one image, so that a mosaic does not decode one for every cell.

    A mosaic's latitudes are not those of its objects.

    Args:
        mapper: says how images are viewed and changed.
        records: the training set.
        close_ups: the share of the objects that are enlarged, as if they came much nearer.
        seed: with the position, it decides all.
        largest: the root of the area of the largest objects, in the view's pixels.
        multiple: of a mosaic's width.
        most_bytes: of decoded images to keep.
    """

    def __init__(
        self,
        mapper: PanoramaMapper,
        records: Sequence[Record],
        close_ups: float,
        seed: int,
        largest: float = 0.0,
        multiple: int = 32,
        most_bytes: int = 2**31,
    ) -> None:
        self._mapper, self._records, self._close_ups, self._seed = mapper, records, close_ups, seed
        classes = [_target_classes(record) for record in records]
        counts = Counter(index for own in classes for index in own)
        self._class_weights = {index: count**-0.5 for index, count in counts.items()}
        totals = np.array([sum(self._class_weights[index] for index in own) for own in classes])
        self._cumulative = np.cumsum(totals / np.sqrt([len(own) or 1 for own in classes]))

        self._damaged: set[int] = set()
        example = self._read(0)
        self._camera = Equirectangular(*_mosaic_size(example, largest, multiple), mapper.latitude)
        room = max(_SMALLEST_POOL, most_bytes // example.image.nbytes)
        self._scene = functools.lru_cache(room)(self._read)
        self._pool_size = room // 2 if room < len(records) else 0

    def __call__(self, position: int) -> Input:
        """The mosaic at that `position`, as `PanoramaMapper` would give an image."""
        random = np.random.default_rng([self._seed, 3, position])
        image, objects = piece_together(
            lambda: self._focus(position, random),
            lambda cell: augmentation.jitter_colors(cell, self._mapper.color_jitter, random),
            self._camera,
            random,
        )
        return self._mapper.training_input(*self._mapper.flip_randomly(image, objects, random))

    def _choose_image(self, position: int, random: Generator) -> tuple[int, bool]:
        """The index of a record, and whether to show its background."""
        if size := self._pool_size:
            slot = int(random.integers(size))
            random = np.random.default_rng([self._seed, 4, slot, (position + slot) // size])
        total = self._cumulative[-1]
        if random.random() < _BACKGROUND_SHARE or not total:
            return int(random.integers(len(self._records))), True
        return int(self._cumulative.searchsorted(random.random() * total, "right")), False

    def _focus(self, position: int, random: Generator) -> Focus:
        zoom = augmentation.random_zoom(self._mapper.zoom, random)
        index, shows_background = self._choose_image(position, random)
        scene = self._scene(index)
        objects = scene.objects[~scene.objects.ignored]
        if shows_background or not len(objects):
            return _background(scene, zoom, random)

        boxes, is_close = objects.boxes.numpy(), random.random() < self._close_ups
        sides = (boxes[:, 2:] - boxes[:, :2]).clip(min=1)
        weights = np.array([self._class_weights[index] for index in objects.classes.tolist()])
        weights *= objects.scores.numpy() ** 2
        if is_close:
            weights *= sides[:, 1]  # large objects have the detail for it
        chosen = random.choice(len(boxes), p=weights / weights.sum())
        if is_close:
            zoom *= np.clip(_USUAL_ROWS / sides[chosen].max(), 1, _CLOSEST) ** random.random()
        pivot = boxes[chosen, 1] + random.uniform(0.2, 0.8) * sides[chosen, 1]
        return Focus(scene, boxes[chosen], zoom, pivot)

    def _read(self, first: int) -> Scene:
        """The next image stands in for one that turns out to be damaged."""
        for offset in range(len(self._records)):
            index = (first + offset) % len(self._records)
            if index in self._damaged:
                continue
            try:
                return self._mapper.scene(self._records[index])
            except UnreadableImage as error:
                self._damaged.add(index)
                logger.warning(f"{error}. It is left out.")
        raise InputError("None of the training images can be read.")


def _mosaic_size(scene: Scene, largest: float, multiple: int) -> tuple[int, int]:
    """A width and a height that hold the `largest` objects whole, and exceed no view."""
    growth = max(1, largest / _LARGEST_HELD)
    rows = math.ceil(min(growth * _USUAL_ROWS, scene.view_rows[-1]) / _ROW_MULTIPLE) * _ROW_MULTIPLE
    columns = min(growth**2 * _USUAL_PIXELS / rows, scene.image.shape[1])
    return math.ceil(columns / multiple) * multiple, rows


def _target_classes(record: Record) -> list[int]:
    labels = record["annotations"]
    return [x["category_id"] for x in labels if not (x.get("difficult") or x.get("iscrowd"))]


def _background(scene: Scene, zoom: np.ndarray, random: Generator) -> Focus:
    """Any place, with every pixel of the view as likely."""
    x = random.uniform(0, scene.image.shape[1])
    y = float(np.interp(random.uniform(0, scene.view_rows[-1]), scene.view_rows, scene.rows))
    half = random.uniform(*_BACKGROUND_SIDES, 2) / 2
    return Focus(scene, np.array([x - half[0], y - half[1], x + half[0], y + half[1]]), zoom, y)
