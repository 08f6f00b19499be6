"""Draws the objects and the backgrounds of training mosaics from a data set."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import psutil
from numpy.random import Generator

from ..geometry import Equirectangular
from ..views import augmentation
from ..views.mosaics import Focus, Scene, piece_together
from .inputs import Input
from .mapper import PanoramaMapper
from .records import Record
import os

_PIXELS, _MOST_ROWS, _MULTIPLE = int(os.environ.get("PX",160_000)), 384, 32  # of a mosaic
_BACKGROUND_SHARE = float(os.environ.get("BG",0.2))  # of the cells, which show any place in any image
_BACKGROUND_SIDES = (32, 128)  # pixels
_CLOSEST = 4.0  # the largest zoom of a close-up
_UNEVEN = 0.3  # how much of the zoom's strength may go to one axis alone
_MOST_KEPT = int(float(os.environ.get("KEPT",2**31)))


class Mosaics:
    """Called with a random generator, it gives one training input. Any thread may call it.

    Objects of rare classes are drawn more often than their share, and those in crowds less often,
    since they also appear beside their neighbours.

    Args:
        mapper: says how images are viewed and changed.
        records: the training set, with at least one object.
        close_ups: the share of the objects that are enlarged, as if they came much nearer.
    """

    def __init__(self, mapper: PanoramaMapper, records: Sequence[Record], close_ups: float) -> None:
        self._mapper, self._records, self._close_ups = mapper, records, close_ups
        classes = [_target_classes(record) for record in records]
        counts = Counter(index for own in classes for index in own)
        self._class_weights = {index: count**-0.5 for index, count in counts.items()}
        weights = [sum(map(self._class_weights.__getitem__, x)) / math.sqrt(len(x) or 1) for x in classes]
        self._cumulative = np.cumsum(weights)
        self._scenes: dict[int, Scene] = {}
        self._room = min(_MOST_KEPT, psutil.virtual_memory().available // 8)

    def __call__(self, random: Generator) -> Input:
        """A mosaic as `PanoramaMapper` would give an image, by the numbers of `random`."""
        first = self._scene(int(random.integers(len(self._records))))
        rows = min(_MOST_ROWS, math.ceil(first.view_rows[-1] / _MULTIPLE) * _MULTIPLE)
        pixels = min(_PIXELS, rows * first.image.shape[1])
        columns = math.ceil(pixels / rows / _MULTIPLE) * _MULTIPLE
        camera = Equirectangular(columns, rows, self._mapper.latitude)
        image, objects = piece_together(
            lambda: self._focus(random),
            lambda cell: augmentation.jitter_colors(cell, self._mapper.color_jitter, random),
            camera,
            random,
        )
        return self._mapper.training_input(*self._mapper.flip_randomly(image, objects, random))

    def _focus(self, random: Generator) -> Focus:
        zoom = self._mapper.zoom * (random.uniform(-1, 1) + random.uniform(-_UNEVEN, _UNEVEN, 2))
        zoom = np.exp(zoom)
        if random.random() < _BACKGROUND_SHARE:
            return _background(self._scene(int(random.integers(len(self._records)))), zoom, random)
        place = random.random() * self._cumulative[-1]
        scene = self._scene(int(self._cumulative.searchsorted(place, side="right")))
        targets = ~scene.objects.ignored.numpy()
        if not targets.any():  # the view does not show them
            return _background(scene, zoom, random)

        boxes, classes = scene.objects.boxes.numpy()[targets], scene.objects.classes.numpy()[targets]
        sides = (boxes[:, 2:] - boxes[:, :2]).clip(min=1)
        weights = np.array([self._class_weights[index] for index in classes])
        weights *= scene.objects.scores.numpy()[targets] ** 2
        if is_close := random.random() < self._close_ups:
            weights = weights * sides[:, 1]  # large objects have the detail for it
        chosen = random.choice(len(boxes), p=weights / weights.sum())
        if is_close:
            zoom *= max(1, min(_CLOSEST, _MOST_ROWS / sides[chosen].max())) ** random.random()
        pivot = boxes[chosen, 1] + random.uniform(0.2, 0.8) * sides[chosen, 1]
        return Focus(scene, boxes[chosen], zoom, pivot)

    def _scene(self, index: int) -> Scene:
        scene = self._scenes.get(index) or self._mapper.scene(self._records[index])
        if index not in self._scenes and scene.image.nbytes <= self._room:
            self._scenes[index] = scene
            self._room -= scene.image.nbytes
        return scene


def _target_classes(record: Record) -> list[int]:
    labels = record["annotations"]
    return [x["category_id"] for x in labels if not (x.get("difficult") or x.get("iscrowd"))]


def _background(scene: Scene, zoom: np.ndarray, random: Generator) -> Focus:
    """Any place, with every pixel of the view as likely."""
    x = random.uniform(0, scene.image.shape[1])
    y = float(np.interp(random.uniform(0, scene.view_rows[-1]), scene.view_rows, scene.rows))
    half = random.uniform(*_BACKGROUND_SIDES, 2) / 2
    return Focus(scene, np.array([x - half[0], y - half[1], x + half[0], y + half[1]]), zoom, y)
