"""What is drawn of one image's misses, false alarms and hits."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..detections import ANY_CLASS, Detections
from ..evaluation.findings import Matches
from ..evaluation.verdicts import Judged, Verdict
from ..vis.drawing import outline_curves
from .errors import FALSE_ALARMS, MISSES
from .page.pictures import Outline


class Kind(NamedTuple):
    """A kind of mark: its `name`, its entry in the `legend`, and its `colour` as #rrggbb."""

    name: str
    legend: str
    colour: str

    @property
    def faint(self) -> str:
        """Its colour where another mark is to stand out."""
        return f"{self.colour}80"


MISS = Kind("Missed", "missed label (dashed)", "#ffc61a")
FALSE_ALARM = Kind("False alarm", "false alarm", "#ff5ca8")
HIT = Kind("Hit", "hit", "#2ee6c8")
IGNORED = Kind("Ignored", "ignored label (dashed)", "#c4c9d1")
KINDS = (MISS, FALSE_ALARM, HIT, IGNORED)


class Mark(NamedTuple):
    """One object: its `kind`, XYXY pixel `box` and `outline`, and a few `words` on it."""

    kind: Kind
    box: list[float]
    outline: Outline
    words: str


def marks_of(batch: Judged, image: int, matches: Matches) -> list[Mark]:
    """The marks of the image with that number in a `batch` of `matches`. Errors come first.

    Each has the shape by which it was compared.
    """
    marks = []
    rows = np.flatnonzero(batch.labels.images == image)
    rows = rows[batch.label_verdicts[rows] != Verdict.HIT]
    labels = matches.overlap.compared(batch.labels[rows].objects)
    for row, box, curve in zip(rows, labels.boxes.tolist(), _curves(labels), strict=True):
        index, verdict = batch.labels.classes[row], batch.label_verdicts[row]
        words = "any class" if index == ANY_CLASS else matches.classes[index]
        if verdict == Verdict.LEFT_OUT:
            marks.append(_mark(IGNORED, box, curve, words))
        else:
            marks.append(_mark(MISS, box, curve, f"{words}, {MISSES[verdict][0]}"))

    rows = np.flatnonzero((batch.found.images == image) & (batch.found_verdicts >= Verdict.HIT))
    rows = rows[np.argsort(-batch.found.scores[rows], kind="stable")]
    found = matches.overlap.compared(batch.found[rows].objects)
    for row, box, curve in zip(rows, found.boxes.tolist(), _curves(found), strict=True):
        verdict = batch.found_verdicts[row]
        words = f"{matches.classes[batch.found.classes[row]]} ({batch.found.scores[row]:.2f})"
        if verdict == Verdict.HIT:
            marks.append(_mark(HIT, box, curve, words))
        else:
            marks.append(_mark(FALSE_ALARM, box, curve, f"{words}, {FALSE_ALARMS[verdict][0]}"))
    return sorted(marks, key=lambda mark: KINDS.index(mark.kind))


def _mark(kind: Kind, box: list[float], curve: np.ndarray, words: str) -> Mark:
    outline = Outline(curve, kind.colour, f"{kind.name}: {words}", dashed=kind in (MISS, IGNORED))
    return Mark(kind, box, outline, words)


def _curves(objects: Detections) -> list[np.ndarray]:
    """A person whom no ground box can stand for is drawn as a rectangle."""
    if not len(objects):
        return []
    rectangles = outline_curves(replace(objects, spherical=None, ground=None))
    pairs = zip(outline_curves(objects), rectangles, strict=True)
    return [curve if np.isfinite(curve).any() else rectangle for curve, rectangle in pairs]
