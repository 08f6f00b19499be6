"""Scores as text."""

import math
from typing import Any

from tabulate import tabulate

from ..labels.model_labelled import agreement_note

_METRICS = ("AP", "AP50", "AP75")


def score_tables(results: dict[str, Any], labelled_by: str = "") -> str:
    """The `results` of one test set as tables for a terminal, and any model it is `labelled_by`."""
    tables = [_ap_table(results)] if "bbox" in results else []
    for task in (task for task in results if task in ("positions", "classification")):
        known = [row for row in results[task].items() if not math.isnan(row[1])]
        tables.append(tabulate(known, [task, ""], floatfmt=".4g"))
    if labelled_by:
        tables.append(f"Note: {agreement_note(labelled_by)}.")
    return "\n\n".join(tables)


def _ap_table(results: dict[str, Any]) -> str:
    """The main result wherever it has labels, and the overall scores of the others."""
    main = results["bbox"]
    parts = [key.removeprefix("AP50") for key in main if key.startswith("AP50")]
    parts.sort(key=lambda part: part.startswith("@"))
    rows = [
        [f"  {part.removeprefix('-')}" if part else "bbox", *(main[m + part] for m in _METRICS)]
        for part in parts
        if not (part and math.isnan(main[f"AP{part}"]))
    ]
    others = [task for task in results if "bbox" in task and task != "bbox"]
    rows += [[task, *(results[task][m] for m in _METRICS)] for task in others]
    return tabulate(rows, ["", *_METRICS], floatfmt=".1f")
