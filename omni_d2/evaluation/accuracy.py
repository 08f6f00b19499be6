"""The accuracy of a classifier of single objects."""

from typing import Any

import torch
from detectron2.data import MetadataCatalog
from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm


class AccuracyEvaluator(DatasetEvaluator):
    """In percent: over all objects, as the mean over classes, and for each class."""

    def __init__(self, dataset_name: str) -> None:
        self._classes = MetadataCatalog.get(dataset_name).thing_classes
        self.reset()

    def reset(self) -> None:
        self._pairs: list[tuple[int, int]] = []

    def process(self, inputs: list[dict[str, Any]], outputs: list[dict[str, Any]]) -> None:
        for given, output in zip(inputs, outputs, strict=True):
            self._pairs.append((given["object_class"], int(output["scores"].argmax())))

    def evaluate(self) -> dict[str, dict[str, float]]:
        if not (pairs := [pair for part in comm.gather(self._pairs) for pair in part]):
            return {}
        labels, predicted = torch.tensor(pairs).T
        right = 100 * (labels == predicted).double()
        each = torch.stack([right[labels == index].mean() for index in range(len(self._classes))])
        scores = {
            "accuracy": right.mean(),
            "class_mean": each.nanmean(),
            "commonest_class": 100 * labels.bincount().max() / len(labels),
        } | {f"accuracy-{name}": value for name, value in zip(self._classes, each, strict=True)}
        return {"classification": {name: float(value) for name, value in scores.items()}}
