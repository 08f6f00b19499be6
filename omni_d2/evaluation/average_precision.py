"""AP by pycocotools' matching and accumulation, on overlaps that are computed here."""

import contextlib
import io
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from pycocotools.cocoeval import COCOeval

from ..data.objects import ANY_CLASS, ImageObjects
from ..geometry.wrapped_boxes import intersection_over_union, rectangle_area
from .overlaps import Overlap


class _Subset(NamedTuple):
    """Objects with a property in a range. pycocotools scores these as it does its area ranges."""

    low: float
    high: float
    property: str


_ALL = _Subset(0, math.inf, "pixels")
_SIZES = {
    "s": _Subset(0, 32**2, "pixels"),
    "m": _Subset(32**2, 96**2, "pixels"),
    "l": _Subset(96**2, math.inf, "pixels"),
}
_PLACES = {
    "seam": _Subset(1, 1, "on_seam"),
    "lat0-20": _Subset(0, 20, "latitude"),
    "lat20-45": _Subset(20, 45, "latitude"),
    "lat45-90": _Subset(45, 90, "latitude"),
}


def _entries(objects: ImageObjects) -> list[dict[str, Any]]:
    columns = {
        "id": torch.arange(1, len(objects) + 1),
        "score": objects.scores,
        # To pycocotools, a crowd is ignored and can absorb any number of detections.
        "iscrowd": objects.ignored,
        "ignore": objects.ignored,
        "pixels": (rectangle_area(objects.boxes) * objects.fill).round(decimals=6),
    } | objects.places()
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


class _Evaluation(COCOeval):
    def __init__(self, images: int, classes: int, subsets: list[_Subset], limit: int) -> None:
        super().__init__(iouType="bbox")
        self.params.imgIds, self.params.catIds = list(range(images)), list(range(classes))
        self.params.areaRng, self.params.maxDets = subsets, [limit]
        self._overlaps: dict[tuple[int, int], Any] = defaultdict(list)

    def add(
        self, image: int, labels: ImageObjects, detections: ImageObjects, overlap: Overlap
    ) -> None:
        detections = detections[detections.scores.argsort(descending=True, stable=True)]
        shared, area = overlap.intersection(detections, labels), overlap.area(detections)[:, None]
        ious = intersection_over_union(shared, area, overlap.area(labels))
        overlaps = torch.where(labels.crowd, (shared / area).nan_to_num(), ious).numpy()
        label_entries, detection_entries = _entries(labels), _entries(detections)
        label_classes, detection_classes = labels.classes.numpy(), detections.classes.numpy()
        for class_id in np.setdiff1d(np.union1d(label_classes, detection_classes), ANY_CLASS):
            rows = np.flatnonzero(detection_classes == class_id)[: self.params.maxDets[0]]
            columns = np.flatnonzero((label_classes == class_id) | (label_classes == ANY_CLASS))
            self._dts[image, class_id] = [detection_entries[row] for row in rows]
            self._gts[image, class_id] = [label_entries[column] for column in columns]
            if len(rows) and len(columns):
                self._overlaps[image, class_id] = overlaps[np.ix_(rows, columns)]

    def _prepare(self) -> None:
        """`add` has done it."""

    def computeIoU(self, image: int, class_id: int) -> Any:
        return self._overlaps[image, class_id]

    def evaluateImg(self, image: int, class_id: int, subset: _Subset, limit: int) -> Any:
        for entry in self._gts[image, class_id] + self._dts[image, class_id]:
            entry["area"] = entry[subset.property]
        return super().evaluateImg(image, class_id, subset, limit)


def average_precision(
    images: Sequence[tuple[ImageObjects, ImageObjects]],
    classes: Sequence[str],
    overlap: Overlap,
    limit: int,
) -> tuple[dict[str, float], dict[str, list[float]]]:
    """For (labels, detections) per image: scores in percent, NaN where there are no such labels.

    Also each labelled class's precision at IoU 0.5, at 101 even recalls from 0 to 1.
    """
    measures = images[0][0].places() if images else {}
    places = {name: subset for name, subset in _PLACES.items() if subset.property in measures}
    subsets = [_ALL, *_SIZES.values(), *places.values()]
    evaluation = _Evaluation(len(images), len(classes), subsets, limit)
    for image, (labels, found) in enumerate(images):
        evaluation.add(
            image, overlap.prepare_labels(labels), overlap.prepare_detections(found), overlap
        )
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation.evaluate()
        evaluation.accumulate()

    def scores(subset: _Subset, class_id: int | slice = slice(None)) -> dict[str, float]:
        precision = evaluation.eval["precision"][:, :, class_id, subsets.index(subset)]
        parts = {"AP": precision, "AP50": precision[0], "AP75": precision[5]}
        known = {name: part[part > -1] for name, part in parts.items()}
        return {name: 100 * float(p.mean()) if p.size else math.nan for name, p in known.items()}

    results = scores(_ALL) | {f"AP{size}": scores(subset)["AP"] for size, subset in _SIZES.items()}
    for place, subset in places.items():
        results |= {f"{metric}@{place}": value for metric, value in scores(subset).items()}
    for class_id, name in enumerate(classes):
        results |= {f"{metric}-{name}": value for metric, value in scores(_ALL, class_id).items()}
    curves = zip(classes, evaluation.eval["precision"][0, :, :, 0, 0].T, strict=True)
    return results, {name: curve.round(4).tolist() for name, curve in curves if curve[0] > -1}
