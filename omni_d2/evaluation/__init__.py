"""COCO-style AP with a pluggable overlap, and errors of position."""

from .evaluator import GroundEvaluator, PanoramaEvaluator
from .overlaps import OVERLAPS, Overlap
from .rotation_test import rotated_records

__all__ = ["OVERLAPS", "GroundEvaluator", "Overlap", "PanoramaEvaluator", "rotated_records"]
