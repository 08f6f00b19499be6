"""detectron2's two-stage detector, on a panorama."""

from collections.abc import Sequence
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY, GeneralizedRCNN
from detectron2.structures import Instances

from ..data.structures import Panoramas
from ..errors import InputError
from ..geometry import Equirectangular
from .box_spaces import BoxSpaces, SphericalSpace
from .circular import pad_circularly
from .matching import IGNORED

Inputs = list[dict[str, Any]]


@META_ARCH_REGISTRY.register()
class PanoramaRCNN(GeneralizedRCNN):
    """Has the parameters of `GeneralizedRCNN`. Unless its boxes are planar, it has no seam.

    Training inputs may add `ignored`: `Instances` whose boxes are neither objects nor background.
    An input that covers another band than INPUT.LATITUDE gives its own `latitude`.
    """

    @configurable
    def __init__(self, *, spaces: BoxSpaces, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.spaces = spaces
        self.coarsest_stride = max(shape.stride for shape in self.backbone.output_shape().values())
        if not spaces.type.has_seam:
            pad_circularly(self.backbone)
            pad_circularly(self.proposal_generator)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        return super().from_config(cfg) | {"spaces": BoxSpaces.from_config(cfg)}

    def forward(self, batched_inputs: Inputs) -> Any:
        if self.training:
            batched_inputs = [each | {"instances": _targets(each)} for each in batched_inputs]
        return super().forward(batched_inputs)

    def preprocess_image(self, batched_inputs: Inputs) -> Panoramas:
        images = super().preprocess_image(batched_inputs)
        for size in images.image_sizes:
            self.check_padding(size, images.tensor.shape[2:])
        cameras = [
            Equirectangular(width, height, each.get("latitude", self.spaces.latitude))
            for (height, width), each in zip(images.image_sizes, batched_inputs, strict=True)
        ]
        return Panoramas(images.tensor, cameras)

    def check_padding(self, size: tuple[int, int], padded: Sequence[int]) -> None:
        """Padding at the side is a seam. Below, it would move the latitudes of spherical boxes."""
        (height, width), stride = size, self.coarsest_stride
        at_side = width != padded[1] or width % stride
        below = self.spaces.type is SphericalSpace and (height != padded[0] or height % stride)
        if (at_side or below) and not self.spaces.type.has_seam:
            raise InputError(
                f"A {width}x{height} input would be padded, which leaves a seam. Set INPUT.WIDTH "
                f"and INPUT.HEIGHT to multiples of {stride}, for PanoramaMapper to resize to."
            )

    def inference(
        self, batched_inputs: Inputs, detected_instances: None = None, do_postprocess: bool = True
    ) -> list[Any]:
        detections = super().inference(batched_inputs, detected_instances, do_postprocess=False)
        if not do_postprocess:
            return detections
        results = []
        for found, inputs in zip(detections, batched_inputs, strict=True):
            height, width = found.image_size
            original = inputs.get("width", width), inputs.get("height", height)
            results.append({"instances": self.spaces(found.image_size).results(found, *original)})
        return results


def _targets(inputs: dict[str, Any]) -> Instances:
    if "ignored" not in inputs:
        return inputs["instances"]
    ignored = inputs["ignored"]
    classes = torch.full_like(ignored.gt_classes, IGNORED)
    regions = Instances(ignored.image_size, gt_boxes=ignored.gt_boxes, gt_classes=classes)
    return Instances.cat([inputs["instances"], regions])
