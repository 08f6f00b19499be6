"""COCO's greedy matching and its precision curves, for all images at once.

D: detections, G: labels, P: pairs of them, S: subsets, T: IoU thresholds, R: recalls.
"""

from typing import NamedTuple

import numpy as np

THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)


class Pairs(NamedTuple):
    """[P] each: the index of a detection, the index of a label it may take, and their overlap."""

    detection: np.ndarray
    label: np.ndarray
    overlap: np.ndarray


def ranks_in_runs(keys: np.ndarray) -> np.ndarray:
    """For sorted [N] keys, how many equal ones come before each: [4, 4, 7] gives [0, 1, 0]."""
    return np.arange(len(keys)) - np.searchsorted(keys, keys)


def match(
    pairs: Pairs, groups: np.ndarray, ignored: np.ndarray, reusable: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Let each detection in turn take the free label that it overlaps most, at every threshold.

    Args:
        pairs: the detections and labels that overlap.
        groups: [D], sorted. Detections of different groups compete for no label, and those of one
            group are in order of falling score.
        ignored: bool [S, G], the labels that do not count in each subset. They are taken last.
        reusable: bool [G], the labels that any number of detections may take, such as crowds.

    Returns:
        Two bool [S, T, D]: whether each detection takes a label that counts, and whether it takes
            an ignored one. And [D]: the label that it takes in the first subset at the first
            threshold, or -1.
    """
    close = np.flatnonzero(pairs.overlap >= THRESHOLDS[0])
    detection, label, overlap = (column[close] for column in pairs)
    contenders, contender = np.unique(detection, return_inverse=True)
    turn = ranks_in_runs(groups[contenders])[contender]
    order = np.lexsort((label, overlap, detection, turn))
    taken = np.zeros((len(ignored), len(THRESHOLDS), len(reusable)), bool)
    hit, excused = np.zeros((2, *taken.shape[:2], len(groups)), bool)
    partners = np.full(len(groups), -1)
    if not len(order):
        return hit, excused, partners
    for rows in np.split(order, np.flatnonzero(np.diff(turn[order])) + 1):
        labels, count = label[rows], len(rows)
        own, starts = np.unique(detection[rows], return_index=True)
        possible = (overlap[rows] >= THRESHOLDS[:, None]) & ~taken[:, :, labels]
        priority = np.arange(1, count + 1) + count * ~ignored[:, None, labels]
        best = np.maximum.reduceat(priority.astype(np.int32) * possible, starts, axis=2)
        hit[:, :, own], excused[:, :, own] = best > count, (best > 0) & (best <= count)
        subset, threshold, taker = where = best.nonzero()
        chosen = labels[(best[where] - 1) % count]
        taken[subset, threshold, chosen] = ~reusable[chosen]
        is_first = (subset == 0) & (threshold == 0)
        partners[own[taker[is_first]]] = chosen[is_first]
    return hit, excused, partners


def precision_curve(hits: np.ndarray, labels: int) -> np.ndarray:
    """The best precision at or above each of `RECALLS`, as [R].

    Args:
        hits: whether each detection that counts is right, in order of falling score.
        labels: how many labels count. At least one.
    """
    places = np.flatnonzero(hits) + 1
    found = np.arange(1, len(places) + 1)
    envelope = np.maximum.accumulate((found / places)[::-1])[::-1]
    return np.append(envelope, 0)[np.searchsorted(found / labels, RECALLS)]
