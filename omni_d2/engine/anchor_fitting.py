"""Chooses anchors that cover the objects of every class."""

from typing import NamedTuple

import numpy as np

COVERED_IOU = 0.5
_WANTED_SHARE = 0.95
_COUNTS = ((3, 3), (4, 3), (4, 4), (4, 5), (5, 5), (5, 7))  # sizes for each level, and ratios
_LEAST_OBJECTS = 20  # a class with fewer has no say of its own
_LEAST_SPAN = 4  # the largest size over the smallest


class Anchors(NamedTuple):
    """Rising `sizes`, as the root of the area in pixels, and `ratios` of height to width."""

    sizes: np.ndarray
    ratios: np.ndarray

    def best_ious(self, sides: np.ndarray) -> np.ndarray:
        """[N]: the best IoU of a concentric anchor with boxes of these [N, 2] `sides`."""
        widths = np.outer(self.sizes, self.ratios**-0.5).ravel()
        heights = np.outer(self.sizes, self.ratios**0.5).ravel()
        shared = np.minimum(sides[:, :1], widths) * np.minimum(sides[:, 1:], heights)
        return (shared / (sides.prod(axis=1)[:, None] + widths * heights - shared)).max(axis=1)


def fit_anchors(sides: np.ndarray, classes: np.ndarray, levels: int) -> Anchors:
    """The fewest anchors that reach an IoU of 0.5 with 95% of each class, or else the most tried.

    Args:
        sides: [N, 2], the width and height of one or more objects, in the view's pixels.
        classes: [N] integers.
        levels: of the feature maps. The number of sizes is a multiple of this.
    """
    groups = [sides, *common_classes(sides, classes)]
    sizes = np.array([np.quantile(np.sqrt(x.prod(axis=1)), [0.04, 0.98]) for x in groups])
    ratios = np.array([np.quantile(x[:, 1] / x[:, 0], [0.15, 0.85]) for x in groups])
    largest = max(sizes.max(), _LEAST_SPAN * sizes.min())
    for size_count, ratio_count in _COUNTS:
        anchors = Anchors(
            np.geomspace(sizes.min(), largest, levels * size_count).round(1).clip(min=0.1),
            np.geomspace(ratios.min(), ratios.max(), ratio_count).round(2).clip(min=0.01),
        )
        if all(np.mean(anchors.best_ious(x) >= COVERED_IOU) >= _WANTED_SHARE for x in groups):
            break
    return anchors


def common_classes(values: np.ndarray, classes: np.ndarray) -> list[np.ndarray]:
    """The rows of [N, ...] `values` for each of the [N] `classes` that has enough to go by."""
    names, counts = np.unique(classes, return_counts=True)
    return [values[classes == name] for name in names[counts >= _LEAST_OBJECTS]]
