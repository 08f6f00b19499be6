"""G-SCNN: Yu and Ji, "Grid Based Spherical CNN for Object Detection from Panoramic Images"."""

from .meta_arch import GSCNN
from .roi_heads import GSCNNROIHeads

__all__ = ["GSCNN", "GSCNNROIHeads"]
