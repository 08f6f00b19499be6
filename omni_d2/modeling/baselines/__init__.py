"""The rivals of the G-SCNN paper that detectron2 lacks."""

from .classifier import ObjectClassifier
from .planar_grid import PlanarGridROIHeads
from .scnn import SCNNROIHeads
from .ssd import SSD512

__all__ = ["SSD512", "ObjectClassifier", "PlanarGridROIHeads", "SCNNROIHeads"]
