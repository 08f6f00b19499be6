from detectron2.modeling import META_ARCH_REGISTRY

from ..rcnn import PanoramaRCNN


@META_ARCH_REGISTRY.register()
class GSCNN(PanoramaRCNN):
    """The detector of the paper's Figure 3: a backbone, `PanoramaRPN` and `GSCNNROIHeads`."""
