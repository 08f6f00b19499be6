"""Models. Importing this package registers them in detectron2."""

from .aligned_rpn import AlignedRPN
from .backbone import TimmBackbone, build_timm_backbone, build_timm_fpn_backbone
from .baselines import SSD512, ObjectClassifier, PlanarGridROIHeads, SCNNROIHeads
from .build import build_model
from .gscnn import GSCNN, GSCNNROIHeads
from .omnidrl import OmniDRL
from .rcnn import PanoramaRCNN
from .roi_heads import PanoramaRes5ROIHeads, PanoramaROIHeads
from .rpn import PanoramaRPN, SphericalAnchorGenerator

__all__ = [
    "GSCNN",
    "SSD512",
    "AlignedRPN",
    "GSCNNROIHeads",
    "ObjectClassifier",
    "OmniDRL",
    "PanoramaRCNN",
    "PanoramaROIHeads",
    "PanoramaRPN",
    "PanoramaRes5ROIHeads",
    "PlanarGridROIHeads",
    "SCNNROIHeads",
    "SphericalAnchorGenerator",
    "TimmBackbone",
    "build_model",
    "build_timm_backbone",
    "build_timm_fpn_backbone",
]
