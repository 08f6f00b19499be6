"""Draws the objects and the backgrounds of training mosaics from a data set."""

import logging
import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import psutil
from numpy.random import Generator

from ..errors import InputError, UnreadableImage
from ..geometry import Equirectangular
from ..views import augmentation
from ..views.mosaics import Focus, Scene, piece_together
from .inputs import Input
from .mapper import PanoramaMapper
from .records import Record

_MOST_PIXELS, _MOST_ROWS, _MULTIPLE = 160_000, 384, 32  # of a mosaic
_BACKGROUND_SHARE = 0.2  # of the cells, which show any place in any image
_BACKGROUND_SIDES = (32, 128)  # pixels
_CLOSEST = 4.0  # the largest zoom of a close-up
_MOST_KEPT = 2**31  # bytes of decoded images, but no more than an eighth of the free memory

logger = logging.getLogger(__name__)


class Mosaics:
    """Called with a random generator, it gives one training input. Any thread may call it.

    Objects of rare classes are drawn more often than their share, and those in crowds less often,
    since they also appear beside their neighbours.

    Args:
        mapper: says how images are viewed and changed.
        records: the training set.
        close_ups: the share of the objects that are enlarged, as if they came much nearer.
    """

    def __init__(self, mapper: PanoramaMapper, records: Sequence[Record], close_ups: float) -> None:
        self._mapper, self._records, self._close_ups = mapper, records, close_ups
        classes = [_target_classes(record) for record in records]
        counts = Counter(index for own in classes for index in own)
        self._class_weights = {index: count**-0.5 for index, count in counts.items()}
        totals = np.array([sum(self._class_weights[index] for index in own) for own in classes])
        self._cumulative = np.cumsum(totals / np.sqrt([len(own) or 1 for own in classes]))
        self._scenes: dict[int, Scene] = {}
        self._damaged: set[int] = set()
        self._room = min(_MOST_KEPT, psutil.virtual_memory().available // 8)

    def __call__(self, random: Generator) -> Input:
        """A mosaic as `PanoramaMapper` would give an image, by the numbers of `random`."""
        image, objects = piece_together(
            lambda: self._focus(random),
            lambda cell: augmentation.jitter_colors(cell, self._mapper.color_jitter, random),
            self._camera(),
            random,
        )
        return self._mapper.training_input(*self._mapper.flip_randomly(image, objects, random))

    def _camera(self) -> Equirectangular:
        """A mosaic is no larger than a view. Its latitudes are not those of its objects."""
        scene = self._scene(0)
        rows = min(_MOST_ROWS, math.ceil(scene.view_rows[-1] / _MULTIPLE) * _MULTIPLE)
        columns = math.ceil(min(_MOST_PIXELS / rows, scene.image.shape[1]) / _MULTIPLE) * _MULTIPLE
        return Equirectangular(columns, rows, self._mapper.latitude)

    def _focus(self, random: Generator) -> Focus:
        zoom, total = augmentation.random_zoom(self._mapper.zoom, random), self._cumulative[-1]
        if random.random() < _BACKGROUND_SHARE or not total:
            return _background(self._scene(int(random.integers(len(self._records)))), zoom, random)
        scene = self._scene(int(self._cumulative.searchsorted(random.random() * total, "right")))
        objects = scene.objects[~scene.objects.ignored]
        if not len(objects):  # the view does not show them
            return _background(scene, zoom, random)

        boxes, is_close = objects.boxes.numpy(), random.random() < self._close_ups
        sides = (boxes[:, 2:] - boxes[:, :2]).clip(min=1)
        weights = np.array([self._class_weights[index] for index in objects.classes.tolist()])
        weights *= objects.scores.numpy() ** 2
        if is_close:
            weights *= sides[:, 1]  # large objects have the detail for it
        chosen = random.choice(len(boxes), p=weights / weights.sum())
        if is_close:
            zoom *= np.clip(_MOST_ROWS / sides[chosen].max(), 1, _CLOSEST) ** random.random()
        pivot = boxes[chosen, 1] + random.uniform(0.2, 0.8) * sides[chosen, 1]
        return Focus(scene, boxes[chosen], zoom, pivot)

    def _scene(self, first: int) -> Scene:
        """The next image stands in for one that turns out to be damaged."""
        for offset in range(len(self._records)):
            index = (first + offset) % len(self._records)
            if index in self._scenes:
                return self._scenes[index]
            if index in self._damaged:
                continue
            try:
                scene = self._mapper.scene(self._records[index])
            except UnreadableImage as error:
                self._damaged.add(index)
                logger.warning(f"{error}. It is left out.")
                continue
            if scene.image.nbytes <= self._room:
                self._scenes[index] = scene
                self._room -= scene.image.nbytes
            return scene
        raise InputError("None of the training images can be read.")


def _target_classes(record: Record) -> list[int]:
    labels = record["annotations"]
    return [x["category_id"] for x in labels if not (x.get("difficult") or x.get("iscrowd"))]


def _background(scene: Scene, zoom: np.ndarray, random: Generator) -> Focus:
    """Any place, with every pixel of the view as likely."""
    x = random.uniform(0, scene.image.shape[1])
    y = float(np.interp(random.uniform(0, scene.view_rows[-1]), scene.view_rows, scene.rows))
    half = random.uniform(*_BACKGROUND_SIDES, 2) / 2
    return Focus(scene, np.array([x - half[0], y - half[1], x + half[0], y + half[1]]), zoom, y)
