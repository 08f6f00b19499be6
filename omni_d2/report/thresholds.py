"""The trade between misses and false alarms: its curves, and the best point on each."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..evaluation.rows import class_rows
from ..evaluation.thresholds import Threshold
from .page.charts import line_chart
from .page.markup import Content, Html, note, section, side_by_side, tag
from .page.tables import table, with_bar
from .scores import label_count

Thresholds = Mapping[str, Threshold | None]  # by class

_MOST_CURVES = 24
_ABOUT_CURVES = (
    "Keeping weaker detections finds more of the objects (recall), but fewer of the detections are "
    "then right (precision). The nearer a curve comes to the top right corner, the better. The "
    "ring marks the best threshold. Here and below, a box is right from an IoU of 0.5."
)
_ABOUT_THRESHOLDS = (
    "Each detection has a score from 0 to 1. These thresholds give the best balance (F1) of "
    "precision and recall. They are fitted to these very images, so expect a little less on others."
)


def curves_section(
    curves: Mapping[str, Sequence[float]], scores: dict[str, Any], thresholds: Thresholds
) -> Html | None:
    """A chart for each class, or for the commonest. None if there are no labels.

    Args:
        curves: by class, the precisions at even recalls from 0 to 1.
        scores: the main result.
        thresholds: to mark on them.
    """
    classes = sorted(class_rows(scores), key=lambda row: -row.labels)
    charts = []
    for row in classes[:_MOST_CURVES]:
        precisions, best = curves[row.name], thresholds[row.name]
        points = 100 * np.column_stack([np.linspace(0, 1, len(precisions)), precisions])
        title = [row.name, " ", tag("small", "labels: ", label_count(row.labels))]
        ring = (100 * best.recall, 100 * best.precision) if best else None
        axes = "recall, %", "precision, %"
        charts.append(line_chart(title, {"": points}, axes, (264, 210), [(100, 100)], ring))
    if not charts:
        return None
    rest = None
    if len(classes) > len(charts):
        rest = note(f"These are the {len(charts)} commonest. precision_recall.json has them all.")
    return section("Precision and recall", _ABOUT_CURVES, side_by_side(*charts, narrow=True), rest)


def thresholds_section(
    overall: Threshold | None, thresholds: Thresholds, scores: dict[str, Any]
) -> Html:
    """The `overall` threshold, and the `thresholds` of the classes with labels in `scores`."""
    if overall is None:
        return section("Best thresholds", "No detection is right, so no threshold is best.")
    lines = [_line("All classes at one threshold", overall, scores["labels"])]
    lines += [_line(row.name, thresholds[row.name], row.labels) for row in class_rows(scores)]
    command = tag("code", f"omni-d2 predict MODEL INPUT --min-score {overall.score:g}")
    advice = note(
        ["To use one threshold, run ", command, ". To give each class its own, leave that option "],
        ["out, and keep the rows of ", tag("code", "detections.csv"), " whose score reaches it."],
    )
    headers = ["Class", "Threshold", "Precision", "Recall", "F1", "Labels"]
    return section("Best thresholds", _ABOUT_THRESHOLDS, table(headers, lines), advice)


def _line(name: str, best: Threshold | None, labels: int) -> list[Content]:
    if best is None:
        return [name, "never found", "", "", "", label_count(labels)]
    shares = [with_bar(f"{share:.0%}", share) for share in (best.precision, best.recall, best.f1)]
    return [name, tag("b", f"{best.score:.3f}"), *shares, label_count(labels)]
