"""COCO-style AP with a pluggable overlap."""

from .evaluator import PanoramaEvaluator
from .overlaps import OVERLAPS, Overlap
from .rotation_test import rotated_records

__all__ = ["OVERLAPS", "Overlap", "PanoramaEvaluator", "rotated_records"]
