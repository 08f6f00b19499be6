"""Builds a model from a config, a stock one included."""

from itertools import chain

import torch
from detectron2 import modeling
from detectron2.config import CfgNode
from detectron2.modeling.poolers import ROIPooler
from detectron2.modeling.proposal_generator import StandardRPNHead
from detectron2.modeling.roi_heads import FastRCNNOutputLayers
from torch import Tensor, nn

from ..data.mapper import network_panorama
from ..errors import InputError
from .box_spaces import SPACES, BoxSpace
from .rcnn import PanoramaRCNN
from .roi_heads import PanoramaSampling
from .rpn import PanoramaRPN

# The anchors of a config that leaves them to INPUT.FIT_VIEW, if no data has settled them.
_UNFITTED_SIZES, _UNFITTED_RATIOS = [[16, 28, 48], [80, 130, 220]], [[0.4, 1.0, 2.5]]
# Each stock part, and the part with the same parameters that has no seam.
_SEAM_FREE = {
    "GeneralizedRCNN": "PanoramaRCNN",
    "RPN": "PanoramaRPN",
    "StandardROIHeads": "PanoramaROIHeads",
    "Res5ROIHeads": "PanoramaRes5ROIHeads",
}


def build_model(cfg: CfgNode) -> nn.Module:
    """The model of `cfg`. A stock Faster R-CNN loses its seam, unless MODEL.BOX_TYPE is planar."""
    wraps = SPACES.get(cfg.MODEL.BOX_TYPE, BoxSpace).wraps
    cfg = cfg.clone()
    cfg.defrost()
    anchors = cfg.MODEL.ANCHOR_GENERATOR
    if not anchors.SIZES:
        has_two_levels = len(cfg.MODEL.RPN.IN_FEATURES) == 2
        anchors.SIZES = _UNFITTED_SIZES if has_two_levels else [[*chain(*_UNFITTED_SIZES)]]
    anchors.ASPECT_RATIOS = anchors.ASPECT_RATIOS or _UNFITTED_RATIOS
    try:
        if wraps:
            _remove_seam(cfg.MODEL)
        model = modeling.build_model(cfg)
    except InputError:
        raise
    except KeyError as error:
        hint = "RPN.IN_FEATURES and ROI_HEADS.IN_FEATURES must name outputs of the backbone"
        raise InputError(f"The config's model has no {error}. {hint}.") from error
    except (AssertionError, ValueError) as error:  # how detectron2 refuses a setting
        raise InputError(f"The config describes no model: {error}") from error
    if isinstance(model, PanoramaRCNN):
        camera = network_panorama(cfg)
        model.check_padding((camera.height, camera.width), (camera.height, camera.width))
    for module in model.modules():
        if isinstance(module, StandardRPNHead | FastRCNNOutputLayers):
            module.register_forward_hook(_checked_in_float32)
        elif isinstance(module, ROIPooler):
            module.register_forward_pre_hook(_pool_in_float32)
    return model.to(memory_format=torch.channels_last)


def _remove_seam(model: CfgNode) -> None:
    parts = (
        (model, "META_ARCHITECTURE"),
        (model.PROPOSAL_GENERATOR, "NAME"),
        (model.ROI_HEADS, "NAME"),
    )
    for node, key in parts:
        node[key] = _SEAM_FREE.get(node[key], node[key])
    _require(modeling.META_ARCH_REGISTRY.get(model.META_ARCHITECTURE), PanoramaRCNN)
    _require(modeling.PROPOSAL_GENERATOR_REGISTRY.get(model.PROPOSAL_GENERATOR.NAME), PanoramaRPN)
    _require(modeling.ROI_HEADS_REGISTRY.get(model.ROI_HEADS.NAME), PanoramaSampling)


def _require(part: type, seam_free: type) -> None:
    if not issubclass(part, seam_free):
        raise InputError(f"{part.__name__} has no seam-free form. Set MODEL.BOX_TYPE planar.")


def _checked_in_float32(module: nn.Module, inputs: tuple, outputs: tuple) -> tuple:
    """Scores near 1 would tie in bfloat16, and boxes would be decoded to the nearest few pixels."""

    def checked(values: Tensor) -> Tensor:
        if module.training and not values.isfinite().all():
            raise FloatingPointError("The predictions are not finite. Training has diverged.")
        return values.float()

    # The RPN's head gives a list of levels for each of its outputs.
    return tuple(list(map(checked, x)) if isinstance(x, list) else checked(x) for x in outputs)


def _pool_in_float32(module: nn.Module, inputs: tuple) -> tuple:
    """detectron2 would round the boxes to the features' type."""
    features, boxes = inputs
    return [maps.float() for maps in features], boxes
