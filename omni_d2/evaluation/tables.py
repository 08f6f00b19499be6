"""Scores as text."""

import math
from collections.abc import Sequence
from typing import Any

from tabulate import tabulate

from ..labels.model_labelled import agreement_note
from . import rows
from .rows import Row


def score_tables(results: dict[str, Any], labelled_by: str = "") -> str:
    """The `results` of one test set as tables for a terminal, and any model it is `labelled_by`."""
    tables = []
    if "bbox" in results:
        main = results["bbox"]
        parts = rows.class_rows(main) + rows.subset_rows(main)
        every = rows.overall_rows(results) + parts + rows.other_rows(results)
        tables.append(_table(every, ["", *rows.AP_METRICS], ".1f"))
    if "positions" in results:
        tables.append(_table(rows.position_rows(results["positions"]), ["positions", ""], ".4g"))
    if "classification" in results:
        accuracies = rows.accuracy_rows(results["classification"])
        tables.append(_table(accuracies, ["classification", ""], ".4g"))
    if labelled_by:
        tables.append(f"Note: {agreement_note(labelled_by)}.")
    return "\n\n".join(tables)


def _table(scores: Sequence[Row], headers: list[str], layout: str) -> str:
    lines = []
    for row in scores:
        values = [None if math.isnan(value) else value for value in row.values]
        lines.append([row.name, *values, row.labels, "*" if row.has_few_labels else ""])
    text = tabulate(lines, [*headers, "labels", ""], floatfmt=layout, missingval="-")
    return f"{text}\n* {rows.FEW_NOTE}" if any(row.has_few_labels for row in scores) else text
