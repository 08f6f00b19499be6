"""The original spherical CNN as an ROI head: it sees each ROI's own pixels, on the whole sphere."""

from typing import Any

import torch
import torch.nn.functional as F
from detectron2.config import CfgNode
from detectron2.modeling import ROI_HEADS_REGISTRY
from torch import Tensor, nn

from ...data.structures import Panoramas
from ...geometry import Equirectangular
from ...spherical import PatchSphericalNet
from ..gscnn import GSCNNROIHeads

# An object covers about a hundredth of the sphere. Unscaled, the biases would drown it at once.
_GAIN = 64


def on_grid(
    image: Tensor, camera: Equirectangular, boxes: Tensor, side: int
) -> tuple[Tensor, Tensor]:
    """A [C, H, W] panorama on the whole sphere's square grid, and the cells of its XYXY boxes."""
    top, bottom = (round((90 - latitude) / 180 * side) for latitude in camera.latitude[::-1])
    rows, image = max(1, bottom - top), image[None, :, : camera.height, : camera.width].float()
    grid = F.interpolate(image, (rows, side), mode="bilinear", antialias=True)[0]
    scale = boxes.new_tensor([side / camera.width, rows / camera.height] * 2)
    cells = (boxes * scale + boxes.new_tensor([0, top] * 2)).round().long()
    first = cells[:, :2].clamp(0, side - 1)
    return F.pad(grid, (0, 0, top, side - top - rows)), torch.cat(
        [first, cells[:, 2:].maximum(first + 1)], 1
    )


def patch_spectra(
    net: PatchSphericalNet, image: Tensor, camera: Equirectangular, boxes: Tensor
) -> Tensor:
    return _GAIN * net.spectra(*on_grid(image, camera, boxes, 2 * net.bandwidths[0]))


@ROI_HEADS_REGISTRY.register()
class SCNNROIHeads(GSCNNROIHeads):
    """Boxes come from the same planar branch as G-SCNN's."""

    @staticmethod
    def _build_net(channels: list[int], gscnn: CfgNode) -> nn.Module:
        kernels = gscnn.S2_KERNEL, gscnn.SO3_KERNEL
        return PatchSphericalNet([3, *channels[1:]], gscnn.BANDWIDTHS, *kernels)

    def _net_inputs(self, images: Panoramas, boxes: list[Any], pooled: Tensor) -> tuple:
        parts = zip(images.tensor, images.cameras, (each.tensor for each in boxes), strict=True)
        return (torch.cat([patch_spectra(self.spherical_head.net, *part) for part in parts]),)
