"""From states to what the trunk and the head make of them."""

from collections.abc import Sequence

import cv2
import torch
from torch import Tensor, nn

from .crops import Cropper
from .head import Judgement
from .states import States

_PIXELS_AT_ONCE = 2**21


class Network(nn.Module):
    """The trunk and the head, with all that turns a state into their input.

    It takes BGR bytes on the CPU, and runs on the weights' device.

    Args:
        backbone: the trunk.
        head: turns the trunk's features into a `Judgement`.
        cropper: cuts states out of their images.
        pixel_mean, pixel_std: for each channel of the trunk's input, on a scale of 0 to 255.
        rgb: whether the trunk takes RGB, and not BGR.
    """

    def __init__(
        self,
        backbone: nn.Module,
        head: nn.Module,
        cropper: Cropper,
        pixel_mean: Sequence[float],
        pixel_std: Sequence[float],
        rgb: bool,
    ) -> None:
        super().__init__()
        self.backbone, self.head, self.cropper = backbone, head, cropper
        self.pixel_mean, self.pixel_std, self.rgb = pixel_mean, pixel_std, rgb

    def features(self, crops: Tensor, jitter: float = 0.0) -> dict[str, Tensor]:
        """The trunk's feature maps by name, on the weights' device.

        Args:
            crops: uint8 [N, rows, columns, 3], BGR.
            jitter: how strongly each crop is recoloured at random. 0 leaves it as it is.
        """
        if self.rgb and crops.numel():
            crops = torch.from_numpy(
                cv2.cvtColor(crops.flatten(0, 1).numpy(), cv2.COLOR_BGR2RGB)
            ).view_as(crops)
        images = crops.to(next(self.head.parameters()).device).float()
        if jitter:
            images = _recolour(images, jitter)
        # Whole rows of pixels at a time: a last axis of three would not be vectorised.
        mean, std = images.new_tensor([self.pixel_mean, self.pixel_std]).repeat(1, crops.shape[2])
        images = images.flatten(2).sub_(mean).div_(std).view_as(images)
        return self.backbone(images.permute(0, 3, 1, 2))

    def forward(self, crops: Tensor, jitter: float = 0.0) -> Judgement:
        """Judge crops, which are as `features` takes them. The result is on the CPU."""
        parts = crops.split(max(1, _PIXELS_AT_ONCE // crops.shape[1:3].numel()))
        judged = [self.head(self.features(part, jitter)) for part in parts]
        return Judgement(*(torch.cat(column).cpu() for column in zip(*judged, strict=True)))

    def judge(self, states: States, jitter: float = 0.0) -> Judgement:
        """Crop the states and judge them. `jitter` is as for `features`."""
        return self(self.cropper(states), jitter)


def _recolour(images: Tensor, strength: float) -> Tensor:
    """Hue, saturation, contrast and brightness, as one affine map of colours for each image."""
    count = len(images)
    saturation, contrast, brightness = strength * (2 * torch.rand(3, count, 1, 1) - 1)
    grey = torch.full((3, 3), 1 / 3)
    tint = (torch.eye(3) + strength * torch.randn(count, 3, 3)) * (1 + saturation)
    with torch.autocast("cpu", enabled=False), torch.autocast(images.device.type, enabled=False):
        matrices = (grey + (torch.eye(3) - grey) @ tint) * contrast.exp()
        recoloured = (images.flatten(1, 2) - 110) @ matrices.to(images.device)
    return (recoloured + (110 + 80 * brightness).to(images.device)).clamp(0, 255).view_as(images)
