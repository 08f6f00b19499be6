"""COCO-style AP with a pluggable overlap, and errors of position."""

from .accuracy import AccuracyEvaluator
from .evaluator import GroundEvaluator, PanoramaEvaluator
from .overlaps import OVERLAPS, Overlap
from .rotation_test import rotated_records

__all__ = [
    "OVERLAPS",
    "AccuracyEvaluator",
    "GroundEvaluator",
    "Overlap",
    "PanoramaEvaluator",
    "rotated_records",
]
