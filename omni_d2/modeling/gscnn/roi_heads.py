"""The G-SCNN ROI head: classes from the sphere, and boxes from a planar branch."""

from collections import OrderedDict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling import ROI_HEADS_REGISTRY
from detectron2.structures import Instances
from torch import Tensor, nn

from ...data.structures import Panoramas
from ...errors import InputError
from ...spherical import GridSphericalNet
from ...spherical.tables import PATCH_SIZE
from ..output_layers import PanoramaOutputLayers
from ..roi_heads import PanoramaROIHeads


class SphericalHead(nn.Module):
    """S2, ReLU, SO(3), ReLU, the integral over SO(3), and all FC layers but the last.

    Args:
        net: the layers up to the integral. It gives [ROIs, net.channels[-1]].
        fc_dims: the widths of the FC layers.
        layer_norm: whether to normalise the integral.
    """

    def __init__(self, net: Any, fc_dims: Sequence[int], layer_norm: bool) -> None:
        super().__init__()
        self.net = net
        layers: OrderedDict[str, nn.Module] = OrderedDict()
        if layer_norm:
            layers["norm"] = nn.LayerNorm(net.channels[-1])
        for number, sizes in enumerate(pairwise([net.channels[-1], *fc_dims]), start=1):
            layers[f"fc{number}"] = linear = nn.Linear(*sizes)
            layers[f"relu{number}"] = nn.ReLU()
            nn.init.kaiming_normal_(linear.weight, nonlinearity="relu")
            nn.init.zeros_(linear.bias)
        self.layers = nn.Sequential(layers)

    def forward(self, *inputs: Any) -> Tensor:
        return self.layers(self.net(*inputs))


class GSCNNOutputLayers(PanoramaOutputLayers):
    """The integral cannot tell left from right, so boxes come from the planar features alone.

    Args:
        input_shape: of the planar branch's features.
        spherical_dim: the width of the spherical branch's.
        planar_scores: whether the planar branch adds to the class scores.
    """

    cls_score: nn.Linear | None

    @configurable
    def __init__(
        self, input_shape: ShapeSpec, *, spherical_dim: int, planar_scores: bool, **kwargs: Any
    ) -> None:
        super().__init__(input_shape, **kwargs)
        self.spherical_score = nn.Linear(spherical_dim, self.num_classes + 1)
        nn.init.normal_(self.spherical_score.weight, std=0.01)
        nn.init.zeros_(self.spherical_score.bias)
        if not planar_scores:
            self.cls_score = None

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: ShapeSpec) -> dict[str, Any]:
        gscnn = cfg.MODEL.GSCNN
        return super().from_config(cfg, input_shape) | {
            "spherical_dim": [*gscnn.CHANNELS, *gscnn.FC_DIMS][-1],
            "planar_scores": gscnn.PLANAR_SCORES,
        }

    def forward(self, planar: Tensor, spherical: Tensor) -> tuple[Tensor, Tensor]:
        """[ROIs, classes + 1] logits and box deltas, from [ROIs, C] `planar` and `spherical`."""
        planar = planar.flatten(1)
        scores = self.spherical_score(spherical)
        if self.cls_score is not None:
            scores = scores + self.cls_score(planar)
        return scores, self.bbox_pred(planar)


@ROI_HEADS_REGISTRY.register()
class GSCNNROIHeads(PanoramaROIHeads):
    """The planar branch has the names of a stock box head, so it can start from one."""

    @configurable
    def __init__(self, *, spherical_head: SphericalHead, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.spherical_head = spherical_head

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: dict[str, ShapeSpec]) -> dict[str, Any]:
        if cfg.MODEL.ROI_BOX_HEAD.POOLER_RESOLUTION != PATCH_SIZE:
            raise InputError(f"G-SCNN needs MODEL.ROI_BOX_HEAD.POOLER_RESOLUTION {PATCH_SIZE}")
        gscnn = cfg.MODEL.GSCNN
        channels = [input_shape[cfg.MODEL.ROI_HEADS.IN_FEATURES[0]].channels, *gscnn.CHANNELS]
        head = SphericalHead(cls._build_net(channels, gscnn), gscnn.FC_DIMS, gscnn.LAYER_NORM)
        return super().from_config(cfg, input_shape) | {"spherical_head": head}

    @staticmethod
    def _build_net(channels: list[int], gscnn: CfgNode) -> nn.Module:
        return GridSphericalNet(channels, gscnn.BANDWIDTHS, gscnn.S2_KERNEL, gscnn.SO3_KERNEL)

    def _net_inputs(self, images: Panoramas, boxes: list[Any], pooled: Tensor) -> tuple:
        spaces = map(self.box_predictor.spaces.type, images.cameras)
        centres = [space.centres(each.tensor) for space, each in zip(spaces, boxes, strict=True)]
        return pooled, torch.cat(centres)

    @classmethod
    def _build_predictor(cls, cfg: CfgNode, input_shape: ShapeSpec) -> nn.Module:
        return GSCNNOutputLayers(cfg, input_shape)

    def forward(
        self,
        images: Panoramas,
        features: dict[str, Tensor],
        proposals: list[Instances],
        targets: list[Instances] | None = None,
    ) -> tuple[list[Instances], dict[str, Tensor]]:
        if self.training:
            proposals = self.label_and_sample_proposals(proposals, targets or [])
        boxes = [each.proposal_boxes for each in proposals]
        pooled = self.box_pooler([features[name] for name in self.box_in_features], boxes)
        spherical = self.spherical_head(*self._net_inputs(images, boxes, pooled))
        predictions = self.box_predictor(self.box_head(pooled), spherical)
        if self.training:
            return proposals, self.box_predictor.losses(predictions, proposals)
        return self.box_predictor.inference(predictions, proposals)[0], {}
