"""Matches the detections of many images with their labels. Scores and reports both start here.

D: detections, G: labels, S: subsets, T: IoU thresholds.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from ..detections import ANY_CLASS, Detections
from ..geometry.wrapped_boxes import intersection_over_union
from .matching import Pairs, match, ranks_in_runs
from .overlaps import Overlap
from .subsets import members

_IMAGES_AT_ONCE = 256


@dataclass(frozen=True)
class Pooled:
    """N `objects` of several images, the [N] numbers of their `images`, and [S, N] `subsets`."""

    objects: Detections
    images: np.ndarray
    subsets: np.ndarray

    @property
    def classes(self) -> np.ndarray:
        """[N] indices."""
        return self.objects.classes.numpy()

    @property
    def scores(self) -> np.ndarray:
        """[N], from 0 to 1."""
        return self.objects.scores.numpy()

    def __getitem__(self, rows: np.ndarray) -> Self:
        objects = self.objects[torch.from_numpy(rows)]
        return type(self)(objects, self.images[rows], self.subsets[:, rows])


@dataclass(frozen=True)
class Batch:
    """Some images of one camera, matched.

    Attributes:
        labels: in the order of their images.
        found: the detections that are within the limit.
        wanted: bool [S, G], the labels that count.
        hit: bool [S, T, D], whether a detection takes one of those.
        counts: bool [S, T, D], whether it is a hit or an error, and not excused.
        taken: [D], the label that it takes among all objects at IoU 0.5, or -1.
    """

    labels: Pooled
    found: Pooled
    wanted: np.ndarray
    hit: np.ndarray
    counts: np.ndarray
    taken: np.ndarray


def matched_batches(
    images: Sequence[tuple[Detections, Detections]], overlap: Overlap, limit: int
) -> list[Batch]:
    """Match by COCO's rules. Images of one camera are measured together.

    Args:
        images: the labels and the detections of each. They are numbered in this order.
        overlap: how they are compared.
        limit: how many detections count, per image and class.
    """
    alike = defaultdict(list)
    for number, (labels, found) in enumerate(images):
        labels, found = overlap.prepare_labels(labels), overlap.prepare_detections(found)
        key = labels.camera, _columns_of(labels), _columns_of(found)
        alike[key].append((number, labels, found))
    return [
        _matched(group[start : start + _IMAGES_AT_ONCE], overlap, limit)
        for group in alike.values()
        for start in range(0, len(group), _IMAGES_AT_ONCE)
    ]


def overlapping(found: Pooled, labels: Pooled, overlap: Overlap, by_class: bool = True) -> Pairs:
    """The `overlap` of each detection in `found` with each of the `labels` of its image.

    Args:
        labels: in the order of their images.
        by_class: leave out the labels of other classes.
    """
    starts = np.searchsorted(labels.images, found.images)
    sizes = np.searchsorted(labels.images, found.images, side="right") - starts
    detection = np.repeat(np.arange(len(sizes)), sizes)
    label = starts[detection] + ranks_in_runs(detection)
    if by_class:
        classes = labels.classes[label]
        alike = (classes == found.classes[detection]) | (classes == ANY_CLASS)
        detection, label = detection[alike], label[alike]
    rows, columns = torch.from_numpy(detection), torch.from_numpy(label)
    shared = overlap.intersection(found.objects[rows], labels.objects[columns])
    area = overlap.area(found.objects)[rows]
    ious = intersection_over_union(shared, area, overlap.area(labels.objects)[columns])
    overlaps = torch.where(labels.objects.crowd[columns], (shared / area).nan_to_num(), ious)
    return Pairs(detection, label, overlaps.numpy())


def _columns_of(objects: Detections) -> tuple:
    return objects.spherical is None, objects.ground is None, *objects.extras


def _pooled(parts: Sequence[Detections], numbers: Sequence[int], overlap: Overlap) -> Pooled:
    objects = overlap.complete(Detections.cat(parts))
    return Pooled(objects, np.repeat(numbers, [len(part) for part in parts]), members(objects))


def _matched(
    images: Sequence[tuple[int, Detections, Detections]], overlap: Overlap, limit: int
) -> Batch:
    numbers, all_labels, all_found = zip(*images, strict=True)
    labels, found = _pooled(all_labels, numbers, overlap), _pooled(all_found, numbers, overlap)
    groups = found.images + (max(numbers) + 1) * found.classes
    order = np.lexsort((-found.scores, groups))
    order = order[ranks_in_runs(groups[order]) < limit]
    found, groups = found[order], groups[order]

    ignored = labels.objects.ignored.numpy()
    wanted = labels.subsets & ~ignored
    hit, excused, taken = match(overlapping(found, labels, overlap), groups, ~wanted, ignored)
    counts = hit | (~excused & found.subsets[:, None])
    return Batch(labels, found, wanted, hit, counts, taken)
