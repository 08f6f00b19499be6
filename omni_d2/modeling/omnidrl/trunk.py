"""The paper's shared layers."""

from collections.abc import Sequence

from detectron2.config import CfgNode
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, Backbone
from torch import Tensor, nn

_KERNELS_AND_STRIDES = ((8, 4), (4, 2), (4, 2))


class OmniDRLTrunk(Backbone):
    """Three convolutions with so many `channels`. The paper gives only their number."""

    def __init__(self, channels: Sequence[int] = (32, 64, 64)) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        sizes = zip((3, *channels), channels, _KERNELS_AND_STRIDES, strict=False)
        for before, after, (kernel, stride) in sizes:
            self.layers.extend([nn.Conv2d(before, after, kernel, stride, stride // 2), nn.ReLU()])
            nn.init.kaiming_normal_(self.layers[-2].get_parameter("weight"))
        self._out_features = ["c4"]
        self._out_feature_channels, self._out_feature_strides = {"c4": channels[-1]}, {"c4": 16}

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        """Normalized images [N, 3, H, W] to the feature "c4": [N, channels[-1], H / 16, W / 16]."""
        return {"c4": self.layers(images)}


@BACKBONE_REGISTRY.register()
def build_omnidrl_trunk(cfg: CfgNode, input_shape: ShapeSpec) -> Backbone:
    """The paper's trunk, which has no settings."""
    return OmniDRLTrunk()
