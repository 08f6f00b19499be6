"""Puts the report together."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..evaluation.findings import Answers, Matches
from ..evaluation.thresholds import best_thresholds
from ..evaluation.verdicts import Confusions, judge
from ..labels.model_labelled import agreement_note
from ..limits import SURE
from .confusion import confusion_section
from .errors import errors_section
from .learning import learning_section
from .page.markup import Content, document, tag, warning
from .page.tables import facts
from .scores import scores_sections
from .thresholds import curves_section, thresholds_section
from .worst_images import worst_images_section


@dataclass(frozen=True)
class TestSet:
    """What scoring on one data set gave.

    Attributes:
        name: tells it from any others.
        facts: what was scored, by headings such as "Model".
        labelled_by: the model that made its labels, or "".
        results: as in results.json. Empty if it has no usable images.
        curves: as in precision_recall.json.
        findings: what the main result rests on.
    """

    name: str
    facts: dict[str, str]
    labelled_by: str
    results: dict[str, Any]
    curves: dict[str, Any]
    findings: Matches | Answers | None


def report_page(test_sets: Sequence[TestSet], metrics: Path | None = None) -> bytes:
    """The content of report.html, on any `test_sets` and on any training's file of `metrics`."""
    title = "Training report" if metrics else "Evaluation report"
    learning = learning_section(metrics) if metrics else None
    if not test_sets:
        return document(title, warning("There is no test set, so there are no scores."), learning)
    if len(test_sets) == 1:
        return document(title, _scores(test_sets[0]), learning, _explained(test_sets[0], 1))
    links, parts = [], []
    for index, each in enumerate(test_sets):
        links.append(tag("a", each.name, href=f"#set{index}"))
        heading = tag("h1", f"Test set {each.name}", id=f"set{index}")
        parts.append([heading, _scores(each), _explained(each, 1 / len(test_sets))])
    return document(title, tag("nav", links), learning, parts)


def _scores(test_set: TestSet) -> Content:
    known, findings = dict(test_set.facts), test_set.findings
    if isinstance(findings, Matches) and findings.files:
        folders = {str(Path(file).absolute().parent) for file in findings.files}
        known["Images"] = f"{len(findings.files):,} in {os.path.commonpath(folders)}"
        known["Compared as"] = findings.overlap.summary
    parts: list[Content] = [facts(known)]
    if test_set.labelled_by:
        parts.append(warning(f"Note: {agreement_note(test_set.labelled_by)}."))
    if not test_set.results:
        return [parts, warning(f"{test_set.name} has no usable images, so there are no scores.")]
    return [parts, scores_sections(test_set.results)]


def _explained(test_set: TestSet, share: float) -> Content:
    """The set has that `share` of the room for pictures."""
    findings = test_set.findings
    if isinstance(findings, Answers):
        return confusion_section(findings.confusions, findings.classes, has_background=False)
    if findings is None or not findings.batches:
        return None
    classes, scores = findings.classes, test_set.results["bbox"]
    overall, of_classes = best_thresholds(findings.batches, len(classes))
    thresholds = dict(zip(classes, of_classes, strict=True))
    min_score = overall.score if overall else SURE
    judged = [judge(batch, findings.overlap, min_score) for batch in findings.batches]
    confusions: Confusions = Counter()
    for batch in judged:
        confusions.update(batch.confusions)
    return [
        curves_section(test_set.curves["bbox"], scores, thresholds),
        thresholds_section(overall, thresholds, scores),
        errors_section(judged, min_score),
        confusion_section(confusions, classes, has_background=True),
        worst_images_section(judged, findings, share),
    ]
