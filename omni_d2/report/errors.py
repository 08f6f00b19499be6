"""Misses and false alarms: their causes, by size and by place."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..evaluation.batches import Pooled
from ..evaluation.subsets import SUBSETS
from ..evaluation.verdicts import LEAST_IOU, Judged, Verdict
from .page.markup import Html, note, section, tag
from .page.tables import table, with_bar
from .scores import label_count

# Each cause's name, and what it means.
Causes = Mapping[Verdict, tuple[str, str]]
MISSES: Causes = {
    Verdict.POOR_BOX: ("poor box", "a detection of its class is there, but fits too loosely"),
    Verdict.WRONG_CLASS: ("wrong class", "it was taken for another class"),
    Verdict.LOW_SCORE: ("low score", "it was found, but under the threshold"),
    Verdict.UNSEEN: ("not seen", "none of those"),
}
FALSE_ALARMS: Causes = {
    Verdict.POOR_BOX: ("poor box", f"on an object of its class, at an IoU of {LEAST_IOU} to 0.5"),
    Verdict.WRONG_CLASS: ("wrong class", "on a missed object of another class"),
    Verdict.DUPLICATE: ("duplicate", "a second box on one object, of any class"),
    Verdict.BACKGROUND: ("background", "none of those, so perhaps an object that lacks its label"),
}


def errors_section(judged: Sequence[Judged], min_score: float) -> Html:
    """Tables of the errors in the batches that were `judged` at the threshold `min_score`."""
    cameras = {batch.labels.objects.camera for batch in judged}
    is_known = {
        "size": True,
        "seam": any(camera.wraps for camera in cameras),
        "latitude": not any(camera.guessed for camera in cameras),
    }
    shown = [index for index, subset in enumerate(SUBSETS) if is_known[subset.measure]]
    labels = np.sum([_tally(x.labels, x.label_verdicts) for x in judged], axis=0)
    found = np.sum([_tally(x.found, x.found_verdicts) for x in judged], axis=0)
    about = f"From here on, detections are kept from a score of {min_score:g}."
    if is_known["latitude"]:
        about += " Latitude is the angle above or below the horizon, in degrees."
    if is_known["seam"]:
        about += " The seam is where a panorama's side edges meet."
    return section(
        "Where it errs",
        about,
        tag("h3", "Misses: labelled objects that were not found"),
        _table(labels, shown, ["Labels", "Missed"], MISSES),
        tag("h3", "False alarms: detections that match no label"),
        _table(found, shown, ["Detections", "False"], FALSE_ALARMS),
    )


def _tally(objects: Pooled, verdicts: np.ndarray) -> np.ndarray:
    """[subsets, verdicts]: how many objects there are of each."""
    return np.stack([np.bincount(verdicts[row], minlength=len(Verdict)) for row in objects.subsets])


def _table(tally: np.ndarray, shown: Sequence[int], headers: list[str], causes: Causes) -> list:
    lines = []
    for index in shown:
        counts = tally[index]
        total, errors = counts[Verdict.HIT :].sum(), counts[Verdict.HIT + 1 :].sum()
        if total:
            share = with_bar(f"{errors / total:.0%}", errors / total)
            by_cause = [f"{counts[verdict]:,}" for verdict in causes]
            size = label_count(total) if causes is MISSES else f"{total:,}"
            lines.append([SUBSETS[index].title, size, f"{errors:,}", share, *by_cause])
    if not lines:
        return [note(f"There are no {headers[0].lower()}.")]
    names = [name.capitalize() for name, _ in causes.values()]
    meanings = [[tag("b", name.capitalize()), f": {words}. "] for name, words in causes.values()]
    return [table(["", *headers, "Share", *names], lines), note(meanings)]
