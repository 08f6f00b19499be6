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
    """Takes BGR bytes on the CPU, runs on the weights' device, and answers on the CPU."""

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
        """Of [N, rows, columns, 3] crops, each recoloured at random by up to `jitter`."""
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
        parts = crops.split(max(1, _PIXELS_AT_ONCE // crops.shape[1:3].numel()))
        judged = [self.head(self.features(part, jitter)) for part in parts]
        return Judgement(*(torch.cat(column).cpu() for column in zip(*judged, strict=True)))

    def judge(self, states: States, jitter: float = 0.0) -> Judgement:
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
