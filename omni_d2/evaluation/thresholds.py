"""The score from which detections are best kept, by F1 at IoU 0.5."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .average_precision import label_counts
from .batches import Batch

# Only these are tried, so that a threshold gives the same result once it is printed.
_LEVELS = np.arange(1001) / 1000


class Threshold(NamedTuple):
    """What keeping the detections from `score` up gives. All are from 0 to 1."""

    score: float
    precision: float
    recall: float
    f1: float


def best_thresholds(
    batches: Sequence[Batch], class_count: int
) -> tuple[Threshold | None, list[Threshold | None]]:
    """The best threshold for all objects of the `batches`, and for each of `class_count` classes.

    It is None where no detection is right.
    """
    hits, kept = np.zeros((2, class_count, len(_LEVELS)), int)
    for batch in batches:
        levels = _levels_of(batch.found.scores)
        for table, chosen in ((hits, batch.hit[0, 0]), (kept, batch.counts[0, 0])):
            chosen = chosen & (batch.found.classes < class_count)
            np.add.at(table, (batch.found.classes[chosen], levels[chosen]), 1)
    labels = label_counts(batches, class_count)[0]
    each = [_best(*row) for row in zip(hits, kept, labels, strict=True)]
    return _best(hits.sum(axis=0), kept.sum(axis=0), labels.sum()), each


def _levels_of(scores: np.ndarray) -> np.ndarray:
    """The highest level that each score reaches, compared in the scores' own precision."""
    return np.searchsorted(_LEVELS[1:].astype(scores.dtype), scores, side="right")


def _best(hits_at: np.ndarray, kept_at: np.ndarray, labels: int) -> Threshold | None:
    """From the numbers of right detections, and of all, at each level."""
    if not hits_at.any():
        return None
    hits, kept = hits_at[::-1].cumsum()[::-1], kept_at[::-1].cumsum()[::-1]
    f1 = 2 * hits / (kept + labels)
    f1[: np.flatnonzero(kept_at)[0]] = 0  # nothing is known of scores under the lowest
    equals = np.flatnonzero(f1 == f1.max())
    level = equals[len(equals) // 2]  # the middle of a gap between scores is the safest
    values = _LEVELS[level], hits[level] / kept[level], hits[level] / labels, f1[level]
    return Threshold(*map(float, values))
