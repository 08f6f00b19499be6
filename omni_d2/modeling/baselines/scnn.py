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
    """Resize a panorama and its boxes to a square grid over the whole sphere.

    Args:
        image: [C, H, W]. Padding past the camera's size is left out.
        camera: the panorama's size and band of latitudes.
        boxes: [N, 4] wrapped XYXY boxes in its pixels.
        side: of the grid, in cells.

    Returns:
        The [C, side, side] grid, which is 0 outside the band, and the boxes as int64 [N, 4] XYXY
            cells. Each covers at least one.
    """
    top, bottom = (round((90 - latitude) / 180 * side) for latitude in camera.latitude[::-1])
    rows, image = max(1, bottom - top), image[None, :, : camera.height, : camera.width].float()
    grid = F.interpolate(image, (rows, side), mode="bilinear", antialias=True)[0]
    scale = boxes.new_tensor([side / camera.width, rows / camera.height] * 2)
    cells = (boxes * scale + boxes.new_tensor([0, top] * 2)).round().long()
    first = cells[:, :2].clamp(0, side - 1)
    last = cells[:, 2:].maximum(first + 1)
    return F.pad(grid, (0, 0, top, side - top - rows)), torch.cat([first, last], dim=1)


def patch_spectra(
    net: PatchSphericalNet, image: Tensor, camera: Equirectangular, boxes: Tensor
) -> Tensor:
    """The input of `net` for each box: the spectrum of its pixels on an otherwise empty sphere.

    `image`, `camera` and `boxes` are as `on_grid` takes them.
    """
    return _GAIN * net.spectra(*on_grid(image, camera, boxes, 2 * net.bandwidths[0]))


@ROI_HEADS_REGISTRY.register()
class SCNNROIHeads(GSCNNROIHeads):
    """Classifies each ROI's pixels by a spherical CNN. Boxes come from G-SCNN's planar branch."""

    @staticmethod
    def _build_net(channels: list[int], gscnn: CfgNode) -> nn.Module:
        kernels = gscnn.S2_KERNEL, gscnn.SO3_KERNEL
        return PatchSphericalNet([3, *channels[1:]], gscnn.BANDWIDTHS, *kernels)

    def _net_inputs(self, images: Panoramas, boxes: list[Any], pooled: Tensor) -> tuple:
        parts = zip(images.tensor, images.cameras, (each.tensor for each in boxes), strict=True)
        return (torch.cat([patch_spectra(self.spherical_head.net, *part) for part in parts]),)
