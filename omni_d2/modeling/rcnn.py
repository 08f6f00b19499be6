"""detectron2's two-stage detector, on a panorama."""

from collections.abc import Sequence
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY, GeneralizedRCNN
from detectron2.structures import Instances

from ..data.structures import Panoramas
from ..data.tiles import Tiling
from ..data.unwrapping import is_resized_to, wrap_detections
from ..errors import InputError
from ..geometry import Equirectangular
from .box_spaces import BoxSpace, BoxSpaces, SphericalSpace, WrappedSpace
from .circular import pad_circularly
from .matching import IGNORED
from .tiled import detect_in_tiles

Inputs = list[dict[str, Any]]
_TILES_ON_ACCELERATOR = 16  # at once


@META_ARCH_REGISTRY.register()
class PanoramaRCNN(GeneralizedRCNN):
    """Has the parameters of `GeneralizedRCNN`. Unless its boxes are planar, it has no seam.

    Training inputs may add `ignored`: `Instances` whose boxes are neither objects nor background.
    An input that covers another band than INPUT.LATITUDE gives its own `latitude`. Detections
    come back in the pixels of the input's `camera`, or else of its `width` and `height`.
    """

    @configurable
    def __init__(self, *, spaces: BoxSpaces, tile_size: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.spaces, self.tiling = spaces, Tiling(tile_size) if tile_size else None
        self.coarsest_stride = max(shape.stride for shape in self.backbone.output_shape().values())
        if not spaces.type.has_seam:
            pad_circularly(self.backbone)
            pad_circularly(self.proposal_generator)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        return super().from_config(cfg) | {
            "spaces": BoxSpaces.from_config(cfg),
            "tile_size": cfg.INPUT.TILE_SIZE,
        }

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
        if self.tiling:
            detections = [
                self._detect_in_tiles(each["image"], self.tiling) for each in batched_inputs
            ]
        else:
            detections = self._detect(batched_inputs)
        if not do_postprocess:
            return detections
        return [{"instances": found} for found in map(self._results, detections, batched_inputs)]

    def _detect(self, batched_inputs: Inputs) -> list[Instances]:
        return super().inference(batched_inputs, do_postprocess=False)

    def _space(self, size: Sequence[int]) -> BoxSpace:
        """Of a whole input. Tiles are planar, and the panorama that they make up is not."""
        space = self.spaces((size[0], size[1]))
        return WrappedSpace(space.camera) if self.tiling else space

    def _detect_in_tiles(self, image: torch.Tensor, tiling: Tiling) -> Instances:
        space, predictor = self._space(image.shape[1:]), self.roi_heads.box_predictor
        batch_size = 1 if self.device.type == "cpu" else _TILES_ON_ACCELERATOR
        found = detect_in_tiles(self._detect, image, space, tiling, batch_size)
        limits = predictor.test_nms_thresh, predictor.test_topk_per_image
        return found[space.nms(found.pred_boxes.tensor, found.scores, found.pred_classes, *limits)]

    def _results(self, found: Instances, inputs: dict[str, Any]) -> Instances:
        (height, width), space = found.image_size, self._space(found.image_size)
        if space.has_seam or is_resized_to(inputs.get("camera", space.camera), space.camera):
            return space.results(found, inputs.get("width", width), inputs.get("height", height))
        return wrap_detections(space.results(found, width, height), space.camera, inputs["camera"])


def _targets(inputs: dict[str, Any]) -> Instances:
    if "ignored" not in inputs:
        return inputs["instances"]
    ignored = inputs["ignored"]
    classes = torch.full_like(ignored.gt_classes, IGNORED)
    regions = Instances(ignored.image_size, gt_boxes=ignored.gt_boxes, gt_classes=classes)
    return Instances.cat([inputs["instances"], regions])
