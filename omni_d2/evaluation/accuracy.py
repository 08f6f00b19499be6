"""The accuracy of a classifier of single objects."""

from collections import Counter
from typing import Any

import torch
from detectron2.data import MetadataCatalog
from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm

from .findings import Answers
from .support import COMMON, FEW_LABELS, count_key


class AccuracyEvaluator(DatasetEvaluator):
    """Scores `ObjectClassifier` on the registered data set `dataset_name`.

    After `evaluate`, `answers` holds what the scores rest on.
    """

    def __init__(self, dataset_name: str) -> None:
        self._classes = MetadataCatalog.get(dataset_name).thing_classes
        self.reset()

    def reset(self) -> None:
        """Forget the objects seen so far."""
        self._pairs: list[tuple[int, int]] = []
        self.answers: Answers | None = None

    def process(self, inputs: list[dict[str, Any]], outputs: list[dict[str, Any]]) -> None:
        """Take in a batch: each input's `object_class`, and each output's [classes] `scores`."""
        for given, output in zip(inputs, outputs, strict=True):
            self._pairs.append((given["object_class"], int(output["scores"].argmax())))

    def evaluate(self) -> dict[str, dict[str, float]]:
        """The scores in percent, under "classification". Empty but in the main process.

        They are `accuracy` over all objects, its `class_mean`, `accuracy-<class>` for each class,
        and `commonest_class`, which is what always naming that class would score. `labels` and
        `labels-<class>` count the objects. `class_mean_common` leaves out the classes with few.
        """
        pairs = [pair for part in comm.gather(self._pairs) for pair in part]
        if not pairs:
            return {}
        self.answers = Answers(self._classes, Counter(pairs))
        labels, predicted = torch.tensor(pairs).T
        right = 100 * (labels == predicted).double()
        each = torch.stack([right[labels == index].mean() for index in range(len(self._classes))])
        counts = labels.bincount(minlength=len(self._classes))
        common = counts >= FEW_LABELS
        scores = {
            "accuracy": right.mean(),
            "class_mean": each.nanmean(),
            f"class_mean{COMMON}": each[common].mean(),
            "commonest_class": 100 * counts.max() / len(labels),
        } | {f"accuracy-{name}": value for name, value in zip(self._classes, each, strict=True)}
        results = {name: float(value) for name, value in scores.items()}
        results |= {"labels": len(labels), count_key(COMMON): int(counts[common].sum())}
        for name, count in zip(self._classes, counts.tolist(), strict=True):
            results[count_key(f"-{name}")] = count
        return {"classification": results}
