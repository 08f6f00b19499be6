"""Learning curves, from the lines that detectron2's `JSONWriter` wrote."""

import json
import math
from collections import defaultdict
from pathlib import Path

import numpy as np

from .page.charts import line_chart
from .page.markup import Html, section, side_by_side

_SCORES = ("AP", "AP50", "AP75", "accuracy", "class_mean")
_SCORED_ON = {"Validation scores": ("val",), "Test scores": ("bbox", "classification")}
_ABOUT = (
    "The loss measures the errors on the training images, and should fall. If validation scores "
    "still rise at the end, train longer. If they fall while the loss does, the model is learning "
    "its images by heart, and needs more of them."
)


def learning_section(metrics: Path) -> Html | None:
    """Charts of the losses and scores in the file `metrics`. None if it has neither."""
    curves = _read(metrics)
    losses = {name: curve for name, curve in curves.items() if "loss" in name and "/" not in name}
    charts = []
    if "total_loss" in losses:
        charts.append(line_chart("Loss", {"": losses.pop("total_loss")}, ("step", "loss")))
    for title, groups in _SCORED_ON.items():
        keys = {f"{group}/{name}": name for group in groups for name in _SCORES}
        if scores := {name: curves[key] for key, name in keys.items() if key in curves}:
            charts.append(line_chart(title, scores, ("step", "score")))
    if len(losses) > 1:
        charts.append(line_chart("Parts of the loss", losses, ("step", "loss")))
    return section("Learning curves", _ABOUT, side_by_side(*charts)) if charts else None


def _read(metrics: Path) -> dict[str, np.ndarray]:
    """By name, [N, 2] steps and finite values. A line that a kill cut short is passed over."""
    curves: dict[str, dict[int, float]] = defaultdict(dict)
    for line in metrics.read_bytes().splitlines():
        try:
            values = json.loads(line)
            step = int(values["iteration"]) + 1
        except (ValueError, TypeError, KeyError):
            continue
        for name, value in values.items():
            if isinstance(value, int | float) and math.isfinite(value):
                curves[name][step] = value
    return {name: np.array(sorted(points.items())) for name, points in curves.items()}
