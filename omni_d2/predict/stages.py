"""What happens to each image or frame: it is read, searched and drawn."""

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from detectron2.structures import Instances

from ..data import People, read_image
from ..data.objects import ImageObjects
from ..engine import Predictor
from ..errors import InputError
from ..evaluation.coco_results import result_entries
from ..geometry import Camera
from ..io.files import atomic_write
from ..io.images import encode_image
from ..labels.formats.coco import numbered
from ..threads import cores, prefetched
from ..vis.drawing import detection_marks
from ..vis.marks import draw_marks
from .inputs import RAW_SUFFIXES, Input
from .journal import Entry

_MOST_THREADS = 4  # of each stage
_SURE = 0.5  # the least score in pictures, unless another is asked for


@dataclass
class Item:
    source: Input
    entry: Entry  # with `results` once they are known
    picture: Path | None
    frame: np.ndarray | None = None
    prepared: dict[str, Any] | None = None
    is_new: bool = False
    error: InputError | None = None


@dataclass(frozen=True)
class Stages:
    predictor: Predictor
    min_score: float | None

    def __call__(self, items: Iterable[Item], several: bool) -> Iterator[Item]:
        """In order. The stages overlap, with few items between them."""
        cfg = self.predictor.cfg
        helpers = 1 if cfg.INPUT.TILE_SIZE else min(_MOST_THREADS, max(1, cores() // 2))
        # A CPU's cores get more done on an image each than on one image together.
        side_by_side = several and cfg.MODEL.DEVICE == "cpu" and not cfg.INPUT.TILE_SIZE
        with _sharing_cores(_MOST_THREADS if side_by_side else 1) as detectors:
            items = prefetched(functools.partial(_guarded, self._prepare), items, helpers)
            items = prefetched(functools.partial(_guarded, self._detect), items, detectors)
            yield from prefetched(functools.partial(_guarded, _draw), items, helpers)

    def _prepare(self, item: Item) -> None:
        if (path := item.source.path).suffix.lower() in RAW_SUFFIXES:
            raise InputError(f"Cannot read {path}: export it as JPEG or MP4 first")
        if "results" not in item.entry:
            image = path if item.frame is None else item.frame
            item.prepared = self.predictor.prepare(image, item.source.camera)

    def _detect(self, item: Item) -> None:
        if (prepared := item.prepared) is not None:
            item.prepared, found = None, self.predictor.detect(prepared)
            found = found[found.scores >= (self.min_score or 0)]
            item.entry |= self._described(found, prepared["camera"], item)
            item.is_new = True

    def _described(self, found: Instances, camera: Camera, item: Item) -> Entry:
        classes, ids = self.predictor.classes, self.predictor.category_ids
        if (own := item.source.category_ids).keys() & set(classes):
            ids = list(numbered(classes, own).values())
        kind = People if self.predictor.finds_people else ImageObjects
        results = result_entries(kind.from_detections(found, camera), item.entry["image_id"], ids)
        for result, index in zip(results, found.pred_classes.tolist(), strict=True):
            result["category_name"] = classes[index]
        shown = _SURE if self.min_score is None else self.min_score
        return {"results": results, "marks": detection_marks(found, classes, shown, camera)}


@contextmanager
def _sharing_cores(most: int) -> Iterator[int]:
    """How many threads are to detect, or 0 for this one alone. They share the cores evenly."""
    threads = torch.get_num_threads()
    count = max(each for each in range(1, most + 1) if threads % each == 0)
    torch.set_num_threads(threads // count)
    try:
        yield count if count > 1 else 0
    finally:
        torch.set_num_threads(threads)


def _draw(item: Item) -> None:
    """A frame is drawn on in place."""
    if item.picture is None:
        return
    if item.frame is not None:
        draw_marks(item.frame, item.entry["marks"])
        return
    content = encode_image(draw_marks(read_image(item.source.path), item.entry["marks"]), ".jpg")
    item.picture.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(item.picture) as file:
        file.write(content)


def _guarded(stage: Callable[[Item], None], item: Item) -> Item:
    """A fault of one file passes down the stages with it."""
    try:
        if not item.error:
            stage(item)
    except InputError as error:
        item.error = error
    return item
