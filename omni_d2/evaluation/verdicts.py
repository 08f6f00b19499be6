"""Why each miss and each false alarm came about, at IoU 0.5 and one threshold of score.

Hits and ignored objects are those of the AP. Its matching goes by falling score, so leaving out
the weaker detections changes nothing for the others.
"""

from collections import Counter
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from .batches import Batch, Pooled, overlapping
from .matching import THRESHOLDS, Pairs, match
from .overlaps import Overlap

NOTHING = -1  # in a confusion, the side that has no object
LEAST_IOU = 0.1  # under it, a box has nothing to do with an object

# By the class of the label and that of the detection, how many there are.
Confusions = Counter[tuple[int, int]]


class Verdict(IntEnum):
    """What became of a label or of a detection. Those after `HIT` are errors."""

    LEFT_OUT = 0  # an ignored label; a detection on one, or under the threshold
    HIT = 1
    WRONG_CLASS = 2  # a missed label and a false alarm of another class that fits it
    POOR_BOX = 3  # the right class, at an IoU from `LEAST_IOU` to 0.5
    DUPLICATE = 4  # a detection that fits a label, of any class, which has one already
    BACKGROUND = 5  # any other false alarm
    LOW_SCORE = 6  # a label that is found only under the threshold
    UNSEEN = 7  # any other miss


@dataclass(frozen=True)
class Judged:
    """The `labels` of a batch and what was `found` in it, with a `Verdict` for each."""

    labels: Pooled
    found: Pooled
    label_verdicts: np.ndarray
    found_verdicts: np.ndarray
    confusions: Confusions


def judge(batch: Batch, overlap: Overlap, min_score: float) -> Judged:
    """Judge a `batch` that was matched by `overlap`, keeping detections from `min_score` up."""
    labels, found = batch.labels, batch.found
    is_hit, is_kept = batch.hit[0, 0], batch.counts[0, 0] & (found.scores >= min_score)
    of_labels = np.where(batch.wanted[0], Verdict.UNSEEN, Verdict.LEFT_OUT)
    of_labels[batch.taken[is_hit]] = np.where(is_kept[is_hit], Verdict.HIT, Verdict.LOW_SCORE)
    of_found = np.where(is_kept, Verdict.BACKGROUND, Verdict.LEFT_OUT)
    of_found[is_kept & is_hit] = Verdict.HIT

    alarms = np.flatnonzero(is_kept & ~is_hit)
    alarms = alarms[np.lexsort((-found.scores[alarms], found.images[alarms]))]
    pairs = overlapping(found[alarms], labels, overlap, by_class=False)
    pairs = _chosen(pairs, batch.wanted[0, pairs.label])
    detection = alarms[pairs.detection]
    is_alike = found.classes[detection] == labels.classes[pairs.label]
    fits = pairs.overlap >= THRESHOLDS[0]

    # Each later verdict replaces the earlier ones.
    is_poor = is_alike & ~fits & (pairs.overlap >= LEAST_IOU)
    of_found[detection[is_poor]] = Verdict.POOR_BOX
    of_found[detection[fits]] = Verdict.DUPLICATE
    is_missed = of_labels[pairs.label] > Verdict.HIT
    taken = _one_to_one(_chosen(pairs, is_missed & ~is_alike), found.images[alarms], len(of_labels))
    confusing, confused = alarms[taken >= 0], taken[taken >= 0]
    of_found[confusing] = Verdict.WRONG_CLASS
    explains = is_poor & (of_found[detection] == Verdict.POOR_BOX)
    of_labels[pairs.label[explains & (of_labels[pairs.label] == Verdict.UNSEEN)]] = Verdict.POOR_BOX
    of_labels[confused] = Verdict.WRONG_CLASS

    taken_for = np.where(of_labels == Verdict.HIT, labels.classes, NOTHING)
    taken_for[confused] = found.classes[confusing]
    true, named = labels.classes[batch.wanted[0]], taken_for[batch.wanted[0]]
    confusions = Counter(zip(true.tolist(), named.tolist(), strict=True))
    unpaired = found.classes[of_found > Verdict.WRONG_CLASS]
    confusions.update((NOTHING, index) for index in unpaired.tolist())
    return Judged(labels, found, of_labels, of_found, confusions)


def _chosen(pairs: Pairs, mask: np.ndarray) -> Pairs:
    return Pairs(*(column[mask] for column in pairs))


def _one_to_one(pairs: Pairs, images: np.ndarray, label_count: int) -> np.ndarray:
    """For each detection of these `images`, the label that it takes at IoU 0.5, or -1."""
    none = np.zeros(label_count, bool)
    return match(pairs, images, ignored=none[None], reusable=none)[2]
