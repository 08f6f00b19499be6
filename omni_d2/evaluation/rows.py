"""The rows of a table of scores, each with its number of labels. Terminal and report share them."""

from typing import Any, NamedTuple

from .subsets import SUBSETS
from .support import COMMON, FEW_LABELS, count_key

AP_METRICS = ("AP", "AP50", "AP75")
FEW_NOTE = f"Fewer than {FEW_LABELS} labels, so the score says little."
_COMMON_TITLE = f"classes with {FEW_LABELS}+ labels"


class Row(NamedTuple):
    """The scores in `values` of something with that `name`, and the number of its `labels`."""

    name: str
    values: list[float]
    labels: int

    @property
    def has_few_labels(self) -> bool:
        """Whether chance decides much of its scores."""
        return self.labels < FEW_LABELS


def overall_rows(results: dict[str, Any]) -> list[Row]:
    """Of one test set's `results`: AP of the main one, and of its common classes if others pull."""
    main = results["bbox"]
    rows = [_ap_row("bbox", main, "")]
    if _has_rare_and_common(main):
        rows.append(_ap_row(_COMMON_TITLE, main, COMMON))
    return rows


def other_rows(results: dict[str, Any]) -> list[Row]:
    """Of one test set's `results`: AP by the further overlaps, and of the rotation test."""
    tasks = [task for task in results if "bbox" in task and task != "bbox"]
    return [_ap_row(task, results[task], "") for task in tasks]


def class_rows(scores: dict[str, Any]) -> list[Row]:
    """AP of each class that has labels, from the `scores` of one result."""
    return [_ap_row(name, scores, f"-{name}") for name in _labelled_classes(scores)]


def subset_rows(scores: dict[str, Any]) -> list[Row]:
    """AP of each size and place that has labels, from the `scores` of one result."""
    labelled = [subset for subset in SUBSETS[1:] if scores.get(count_key(subset.suffix))]
    return [_ap_row(subset.title, scores, subset.suffix) for subset in labelled]


def accuracy_rows(scores: dict[str, Any]) -> list[Row]:
    """A classifier's `scores`: overall, and then of each class that has labels."""
    overall = "accuracy", "class_mean", "commonest_class"
    rows = [Row(name, [scores[name]], scores["labels"]) for name in overall]
    if _has_rare_and_common(scores):
        mean, labels = scores[f"class_mean{COMMON}"], scores[count_key(COMMON)]
        rows.insert(2, Row(f"mean of {_COMMON_TITLE}", [mean], labels))
    for name in _labelled_classes(scores):
        key = f"accuracy-{name}"
        rows.append(Row(key, [scores[key]], scores[count_key(f"-{name}")]))
    return rows


def position_rows(scores: dict[str, Any]) -> list[Row]:
    """OmniDRL's `scores` of position. An error rests on the people that have a detection."""
    rows = []
    for name, value in scores.items():
        if name.startswith(("rmse_", "std_", "steps")):
            people = scores["people_paired"]
        else:
            _, at, band = name.partition("@")
            people = scores[f"people{at}{band}"]
        if people and not name.startswith("people"):
            rows.append(Row(name, [value], int(people)))
    return rows


def _ap_row(name: str, scores: dict[str, Any], suffix: str) -> Row:
    return Row(name, [scores[metric + suffix] for metric in AP_METRICS], scores[count_key(suffix)])


def _labelled_classes(scores: dict[str, Any]) -> list[str]:
    start = count_key("-")
    return [key.removeprefix(start) for key in scores if key.startswith(start) and scores[key]]


def _has_rare_and_common(scores: dict[str, Any]) -> bool:
    return 0 < scores[count_key(COMMON)] < scores["labels"]
