"""What an evaluator keeps of its work, so that a report can explain the scores."""

from collections.abc import Sequence
from dataclasses import dataclass

from .batches import Batch
from .overlaps import Overlap
from .verdicts import Confusions


@dataclass(frozen=True)
class Matches:
    """Of a detector.

    Attributes:
        classes: the names that the objects index.
        files: of the images, by their numbers.
        overlap: that of the main result.
        batches: the images, matched by it.
    """

    classes: Sequence[str]
    files: Sequence[str]
    overlap: Overlap
    batches: Sequence[Batch]


@dataclass(frozen=True)
class Answers:
    """Of a classifier: the names of its `classes`, and its `confusions` among them."""

    classes: Sequence[str]
    confusions: Confusions
