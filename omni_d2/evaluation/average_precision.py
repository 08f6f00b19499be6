"""COCO's AP with any overlap: overall, by size, by place on the sphere and by class."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import torch

from ..detections import ANY_CLASS, Detections
from ..geometry.wrapped_boxes import intersection_over_union, rectangle_area
from .matching import RECALLS, THRESHOLDS, Pairs, match, precision_curve, ranks_in_runs
from .overlaps import Overlap

Images = Sequence[tuple[Detections, Detections]]
_IMAGES_AT_ONCE = 256
# A property of an object, and its range.
_SUBSETS = {
    "": ("pixels", 0, math.inf),
    "s": ("pixels", 0, 32**2),
    "m": ("pixels", 32**2, 96**2),
    "l": ("pixels", 96**2, math.inf),
    "@seam": ("on_seam", 1, 1),
    "@lat0-20": ("latitude", 0, 20),
    "@lat20-45": ("latitude", 20, 45),
    "@lat45-90": ("latitude", 45, 90),
}


class _Outcomes(NamedTuple):
    """Of D detections and G labels, by S subsets and T thresholds."""

    images: np.ndarray  # [D]
    classes: np.ndarray  # [D]
    scores: np.ndarray  # [D]
    hit: np.ndarray  # [S, T, D]
    counts: np.ndarray  # [S, T, D]: it is a hit or an error
    label_classes: np.ndarray  # [G]
    wanted: np.ndarray  # [S, G]


def average_precision(
    images: Images, classes: Sequence[str], overlap: Overlap, limit: int
) -> tuple[dict[str, float], dict[str, list[float]]]:
    """COCO's AP.

    Args:
        images: the labels and the detections of each.
        classes: the names that their classes index.
        overlap: how they are compared.
        limit: how many detections count, per image and class.

    Returns:
        The scores by name, in percent, and NaN where there are no such labels. And each labelled
        class's precision at IoU 0.5, at 101 even recalls from 0 to 1. Only panoramas have scores
        by place, and by latitude only if no camera is guessed.
    """
    precision = np.full((len(_SUBSETS), len(THRESHOLDS), len(classes), len(RECALLS)), np.nan)
    if images:
        _fill_in(precision, _outcomes(images, overlap, limit))

    def scores(curves: np.ndarray, suffix: str) -> dict[str, float]:
        parts = {"AP": curves, "AP50": curves[0], "AP75": curves[5]}
        known = {name + suffix: part[~np.isnan(part)] for name, part in parts.items()}
        return {name: 100 * float(p.mean()) if p.size else math.nan for name, p in known.items()}

    cameras = {labels.camera for labels, _ in images}
    has_panoramas, is_guessed = any(x.grid for x in cameras), any(x.guessed for x in cameras)
    results = {}
    for suffix, curves in zip(_SUBSETS, precision, strict=True):
        if suffix in ("s", "m", "l"):
            results[f"AP{suffix}"] = scores(curves, "")["AP"]
        elif not suffix or (has_panoramas and not (is_guessed and suffix.startswith("@lat"))):
            results |= scores(curves, suffix)
    for index, name in enumerate(classes):
        results |= scores(precision[0, :, index], f"-{name}")
    at_half = zip(classes, precision[0, 0].round(4).tolist(), strict=True)
    return results, {name: curve for name, curve in at_half if not math.isnan(curve[0])}


def _fill_in(precision: np.ndarray, outcomes: _Outcomes) -> None:
    order = np.lexsort((outcomes.images, -outcomes.scores))
    for index in range(precision.shape[2]):
        own = order[outcomes.classes[order] == index]
        hit, counts = outcomes.hit[:, :, own], outcomes.counts[:, :, own]
        labels = outcomes.wanted[:, outcomes.label_classes == index].sum(axis=1)
        for at in product(np.flatnonzero(labels), range(len(THRESHOLDS))):
            precision[at][index] = precision_curve(hit[at][counts[at]], int(labels[at[0]]))


def _outcomes(images: Images, overlap: Overlap, limit: int) -> _Outcomes:
    """Images of one camera are measured together."""
    alike = defaultdict(list)
    for number, (labels, found) in enumerate(images):
        labels, found = overlap.prepare_labels(labels), overlap.prepare_detections(found)
        key = labels.camera, _columns_of(labels), _columns_of(found)
        alike[key].append((number, labels, found))
    parts = [
        _batch_outcomes(group[start : start + _IMAGES_AT_ONCE], overlap, limit)
        for group in alike.values()
        for start in range(0, len(group), _IMAGES_AT_ONCE)
    ]
    return _Outcomes(*(np.concatenate(column, axis=-1) for column in zip(*parts, strict=True)))


def _columns_of(objects: Detections) -> tuple:
    return objects.spherical is None, objects.ground is None, *objects.extras


def _batch_outcomes(
    images: Sequence[tuple[int, Detections, Detections]], overlap: Overlap, limit: int
) -> _Outcomes:
    numbers, all_labels, all_found = zip(*images, strict=True)
    labels, found = (overlap.complete(Detections.cat(each)) for each in (all_labels, all_found))
    image = np.repeat(np.arange(len(numbers)), [len(each) for each in all_found])
    groups = image + len(numbers) * found.classes.numpy()
    order = np.lexsort((-found.scores.numpy(), groups))
    order = order[ranks_in_runs(groups[order]) < limit]
    found, image, groups = found[torch.from_numpy(order)], image[order], groups[order]

    pairs = _pairs(found, image, labels, np.array([len(each) for each in all_labels]), overlap)
    wanted = _members(labels) & ~labels.ignored.numpy()
    hit, excused = match(pairs, groups, ~wanted, labels.ignored.numpy())
    counts = hit | (~excused & _members(found)[:, None])
    detections = np.array(numbers)[image], found.classes.numpy(), found.scores.numpy()
    return _Outcomes(*detections, hit, counts, labels.classes.numpy(), wanted)


def _pairs(
    found: Detections,
    image: np.ndarray,
    labels: Detections,
    sizes: np.ndarray,
    overlap: Overlap,
) -> Pairs:
    """Each detection with the labels of its image and class. `sizes` counts each image's labels."""
    detection = np.repeat(np.arange(len(found)), sizes[image])
    label = (sizes.cumsum() - sizes)[image][detection] + ranks_in_runs(detection)
    classes = labels.classes.numpy()[label]
    alike = (classes == found.classes.numpy()[detection]) | (classes == ANY_CLASS)
    rows, columns = torch.from_numpy(detection[alike]), torch.from_numpy(label[alike])
    shared, area = overlap.intersection(found[rows], labels[columns]), overlap.area(found)[rows]
    ious = intersection_over_union(shared, area, overlap.area(labels)[columns])
    overlaps = torch.where(labels.crowd[columns], (shared / area).nan_to_num(), ious)
    return Pairs(rows.numpy(), columns.numpy(), overlaps.numpy())


def _members(objects: Detections) -> np.ndarray:
    """[S, N]."""
    boxes, camera = objects.boxes, objects.camera
    properties = {
        "pixels": (rectangle_area(boxes) * objects.fill).round(decimals=6),
        "on_seam": ((boxes[:, 0] <= 0) | (boxes[:, 2] >= camera.width)) & camera.wraps,
        "latitude": objects.lonlat()[:, 1].abs(),
    }
    ranges = _SUBSETS.values()
    return np.stack([(properties[k] >= low) & (properties[k] <= high) for k, low, high in ranges])
