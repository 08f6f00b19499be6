"""The scores, each beside its number of labels."""

from collections.abc import Sequence
from typing import Any

from ..evaluation import rows
from ..evaluation.overlaps import OVERLAPS
from ..evaluation.rows import Row
from ..evaluation.support import FEW_LABELS
from .page.markup import Content, Html, headline, join, note, section, side_by_side, tag, warning
from .page.tables import number, table, with_bar

_FEW = tag("span", "few", class_="few", title=rows.FEW_NOTE)
_MEANINGS = {
    "AP": "Score over all fits, out of 100",
    "AP50": "If a loose box is good enough",
    "AP75": "If boxes must fit tightly",
}
_ABOUT_AP = (
    "Average precision (AP) runs from 0 to 100. It is high if the model finds most objects before "
    "it raises false alarms. A box is right if it shares enough of its area with a label (IoU): "
    "half for AP50, and three quarters for AP75. Each class weighs the same, however rare it is."
)
_ABOUT_POSITIONS = (
    "How well each labelled person was placed: rho is the distance from the camera, and beta the "
    "direction. Errors (rmse, std) are better low. Recall and the other shares are in percent."
)
_ABOUT_ACCURACY = (
    "The percentage of objects that are named rightly. In class_mean, each class weighs the same. "
    "commonest_class is what always naming that class would score."
)


def label_count(labels: int) -> Html:
    """The number of `labels` behind a score, with a mark if they are few."""
    return join([_FEW if labels < FEW_LABELS else None, f"{labels:,}"])


def scores_sections(results: dict[str, Any]) -> Content:
    """The headline figures and the tables of one test set's `results`."""
    parts = []
    if "bbox" in results:
        parts.append(_average_precision(results))
    if "positions" in results:
        positions = _single_values(rows.position_rows(results["positions"]), ".3g")
        parts.append(section("Positions", _ABOUT_POSITIONS, positions))
    if "classification" in results:
        accuracies = _single_values(rows.accuracy_rows(results["classification"]), ".1f")
        parts.append(section("Scores", _ABOUT_ACCURACY, accuracies))
    return parts


def _average_precision(results: dict[str, Any]) -> Content:
    main, *common = rows.overall_rows(results)
    if not main.labels:
        return warning("These images have no labels to find, so there are no scores.")
    classes, subsets = rows.class_rows(results["bbox"]), rows.subset_rows(results["bbox"])
    named = zip(rows.AP_METRICS, main.values, strict=True)
    figures = [(name, number(value), _MEANINGS[name]) for name, value in named]
    figures.append(("Labels", f"{main.labels:,}", f"Classes among them: {len(classes):,}"))
    caveat = None
    if common:
        rare = sum(row.has_few_labels for row in classes)
        caveat = warning(
            f"{rare} of the {len(classes)} classes {'has' if rare == 1 else 'have'} fewer than "
            f"{FEW_LABELS} labels, and the mean weighs all classes alike. Over the others, AP is "
            f"{common[0].values[0]:.1f}, and AP50 is {common[0].values[1]:.1f}."
        )
    elif main.has_few_labels:
        caveat = warning(rows.FEW_NOTE)

    others = [row._replace(name=_title_of(row.name)) for row in rows.other_rows(results)]
    by_class = _ap_table("Class", [main._replace(name="Mean of all classes"), *common, *classes])
    rest = [_ap_table("Size and place", subsets), _ap_table("Other tests", others)]
    tables = side_by_side(by_class, rest), _key_to_marks(classes + subsets)
    return [headline(figures), caveat, section("Scores", _ABOUT_AP, tables)]


def _title_of(task: str) -> str:
    """Words for a result such as "rotated_bbox_planar"."""
    turned, _, overlap = task.partition("bbox")
    words = ["turned to several angles"] if turned else []
    words += [f"as {OVERLAPS[overlap.removeprefix('_')].summary}"] if overlap else []
    return ", ".join(words)


def _ap_table(heading: str, scores: Sequence[Row]) -> Html | None:
    lines = []
    for row in scores:
        mean, loose, tight = row.values
        bar = with_bar(number(loose), loose / 100)
        lines.append([row.name, number(mean), bar, number(tight), label_count(row.labels)])
    return table([heading, *rows.AP_METRICS, "Labels"], lines) if lines else None


def _single_values(scores: Sequence[Row], layout: str) -> Content:
    lines = [[row.name, number(row.values[0], layout), label_count(row.labels)] for row in scores]
    return side_by_side(table(["Measure", "Value", "Labels"], lines)), _key_to_marks(scores)


def _key_to_marks(scores: Sequence[Row]) -> Html | None:
    return note(_FEW, rows.FEW_NOTE) if any(row.has_few_labels for row in scores) else None
