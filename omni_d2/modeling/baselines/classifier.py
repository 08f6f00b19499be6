"""The two classifiers of section 4.2, which see one object on an otherwise empty sphere."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY
from torch import Tensor, nn

from ...geometry import Equirectangular
from ...spherical import PatchSphericalNet, to_so3_grid
from .scnn import on_grid, patch_spectra

Inputs = list[dict[str, Any]]
_STRIDES = (5, 3)  # ours: they give about the paper's 443,000 parameters


class _PlanarNet(nn.Sequential):
    def __init__(self, channels: Sequence[int], side: int) -> None:
        super().__init__()
        self.side = side
        for before, after, stride in zip(channels[:-1], channels[1:], _STRIDES, strict=True):
            self.extend([nn.Conv2d(before, after, 5, stride), nn.ReLU()])
            side = (side - 5) // stride + 1
        self.outputs = channels[-1] * side**2


@META_ARCH_REGISTRY.register()
class ObjectClassifier(nn.Module):
    """Names the class of one given object of a panorama.

    Args:
        net: the spherical or the planar convolutions.
        num_classes: how many classes there are. There is no background.
        latitude: the (south, north) band that the panoramas cover, in degrees.
        layer_norm: whether to normalize the features before the output layer.
        pixel_mean, pixel_std: for each channel, on a scale of 0 to 255.
    """

    pixel_mean: Tensor
    pixel_std: Tensor

    @configurable
    def __init__(
        self,
        *,
        net: PatchSphericalNet | _PlanarNet,
        num_classes: int,
        latitude: tuple[float, float],
        layer_norm: bool,
        pixel_mean: Sequence[float],
        pixel_std: Sequence[float],
    ) -> None:
        super().__init__()
        self.net, self.latitude = net, latitude
        width = net.outputs if isinstance(net, _PlanarNet) else net.channels[-1]
        self.norm = nn.LayerNorm(width) if layer_norm else nn.Identity()
        self.output = nn.Linear(width, num_classes)
        for name, values in {"pixel_mean": pixel_mean, "pixel_std": pixel_std}.items():
            self.register_buffer(name, torch.tensor(values).view(3, 1, 1), persistent=False)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        """The arguments, from MODEL.CLASSIFIER and the sizes in MODEL.GSCNN."""
        sizes, spherical = cfg.MODEL.GSCNN, cfg.MODEL.CLASSIFIER.NETWORK == "spherical"
        channels, kernels = [3, *sizes.CHANNELS], (sizes.S2_KERNEL, sizes.SO3_KERNEL)
        net: nn.Module
        if spherical:
            net = PatchSphericalNet(channels, sizes.BANDWIDTHS, *kernels)
        else:
            net = _PlanarNet(channels, 2 * sizes.BANDWIDTHS[0])
        return {
            "net": net,
            "num_classes": cfg.MODEL.ROI_HEADS.NUM_CLASSES,
            "latitude": tuple(cfg.INPUT.LATITUDE),
            "layer_norm": spherical and sizes.LAYER_NORM,
            "pixel_mean": cfg.MODEL.PIXEL_MEAN,
            "pixel_std": cfg.MODEL.PIXEL_STD,
        }

    def _net_input(self, given: dict[str, Any]) -> Tensor:
        image = (given["image"].to(self.pixel_mean.device) - self.pixel_mean) / self.pixel_std
        camera = Equirectangular(image.shape[2], image.shape[1], self.latitude)
        box = image.new_tensor([given["object_box"]]) * image.new_tensor(image.shape[:0:-1] * 2)
        if isinstance(self.net, PatchSphericalNet):
            return patch_spectra(self.net, image, camera, box)[0]
        grid, cells = on_grid(image, camera, box, self.net.side)
        left, top, right, bottom = cells[0].tolist()
        kept, columns = torch.zeros_like(grid), torch.arange(left, right) % self.net.side
        kept[:, top:bottom, columns] = grid[:, top:bottom, columns]
        return kept

    def forward(self, batched_inputs: Inputs) -> Any:
        """Classify a batch of objects.

        Args:
            batched_inputs: `PanoramaMapper`'s outputs for the records of `register_objects`. Each
                has an `image` [3, H, W], an `object_box` as XYXY in shares of the image's sides,
                and in training an `object_class`.

        Returns:
            In training, {"loss_cls": loss}. Otherwise, for each object, {"scores": [num_classes]
                probabilities}.
        """
        features = self.net(torch.stack([self._net_input(given) for given in batched_inputs]))
        logits = self.output(self.norm(features.flatten(1))).float()
        if not self.training:
            return [{"scores": scores} for scores in logits.softmax(dim=1)]
        classes = torch.tensor([given["object_class"] for given in batched_inputs])
        return {"loss_cls": F.cross_entropy(logits, classes.to(logits.device))}

    @torch.no_grad()
    def feature_maps(self, given: dict[str, Any]) -> Tensor:
        """The maps after the last ReLU, for one of `forward`'s inputs.

        Returns:
            [C, rows, columns] of the planar network, or [C, gamma, beta, alpha] on SO(3).
        """
        inputs = self._net_input(given)[None]
        if isinstance(self.net, _PlanarNet):
            return self.net(inputs)[0]
        grid = to_so3_grid(self.net.convolve(inputs), 4 * self.net.bandwidths[-1])
        return grid[0].relu().permute(0, 3, 2, 1)
