"""COCO's AP with any overlap: overall, by size, by place on the sphere and by class.

S: subsets, T: IoU thresholds, C: classes, R: recalls.
"""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from .batches import Batch
from .matching import RECALLS, THRESHOLDS, precision_curve
from .subsets import SUBSETS
from .support import COMMON, FEW_LABELS, count_key


def average_precision(
    batches: Sequence[Batch], classes: Sequence[str]
) -> tuple[dict[str, float], dict[str, list[float]]]:
    """COCO's AP of the matched `batches`, whose objects index the names in `classes`.

    Returns:
        The scores by name, in percent, and NaN where there are no such labels, with the numbers of
        labels behind them. And each labelled class's precision at IoU 0.5, at 101 even recalls
        from 0 to 1. Only panoramas have scores by place, and by latitude only if no camera is
        guessed.
    """
    labels = label_counts(batches, len(classes))
    precision = np.full((len(SUBSETS), len(THRESHOLDS), len(classes), len(RECALLS)), np.nan)
    if batches:
        _fill_in(precision, batches, labels)

    cameras = {batch.labels.objects.camera for batch in batches}
    has_panoramas, is_guessed = any(x.grid for x in cameras), any(x.guessed for x in cameras)
    is_known = {"size": True, "seam": has_panoramas, "latitude": has_panoramas and not is_guessed}
    results: dict[str, float] = {}
    for subset, curves, counts in zip(SUBSETS, precision, labels, strict=True):
        if is_known[subset.measure]:
            results |= _scores(curves, counts, subset.suffix)
    common = labels[0] >= FEW_LABELS
    results |= _scores(precision[0][:, common], labels[0, common], COMMON)
    for index, name in enumerate(classes):
        results |= _scores(precision[0, :, index], labels[0, index], f"-{name}")
    at_half = zip(classes, precision[0, 0].round(4).tolist(), strict=True)
    return results, {name: curve for name, curve in at_half if not math.isnan(curve[0])}


def label_counts(batches: Sequence[Batch], class_count: int) -> np.ndarray:
    """[S, C]: how many labels of the `batches` count, in each of `class_count` classes."""
    counts = np.zeros((len(SUBSETS), class_count), int)
    for batch in batches:
        subset, label = batch.wanted.nonzero()
        classes = batch.labels.classes[label]
        is_named = classes < class_count
        np.add.at(counts, (subset[is_named], classes[is_named]), 1)
    return counts


def _scores(curves: np.ndarray, labels: np.ndarray, suffix: str) -> dict[str, float]:
    """The means of the [T, ..., R] `curves`, and the sum of their `labels`."""
    scores = {}
    for name, part in {"AP": curves, "AP50": curves[0], "AP75": curves[5]}.items():
        known = part[~np.isnan(part)]
        scores[name + suffix] = 100 * float(known.mean()) if known.size else math.nan
    return scores | {count_key(suffix): int(labels.sum())}


def _fill_in(precision: np.ndarray, batches: Sequence[Batch], labels: np.ndarray) -> None:
    parts = [(x.found.images, x.found.classes, x.found.scores, x.hit, x.counts) for x in batches]
    columns = (np.concatenate(column, axis=-1) for column in zip(*parts, strict=True))
    images, classes, scores, all_hit, all_counts = columns
    order = np.lexsort((images, -scores))
    for index in range(precision.shape[2]):
        own = order[classes[order] == index]
        hit, counts = all_hit[:, :, own], all_counts[:, :, own]
        for at in product(np.flatnonzero(labels[:, index]), range(len(THRESHOLDS))):
            precision[at][index] = precision_curve(hit[at][counts[at]], int(labels[at[0], index]))
