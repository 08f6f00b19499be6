"""detectron2's two-stage detector, on a panorama."""

import functools
import logging
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY, GeneralizedRCNN
from detectron2.structures import Instances

from ..data.inputs import Input
from ..data.mapper import stock_input_adapter
from ..data.structures import Panoramas
from ..errors import InputError
from ..geometry import Equirectangular
from ..limits import SURE, USUAL_LIMIT
from .box_spaces import BoxSpaces, SphericalSpace
from .circular import pad_circularly
from .matching import IGNORED
from .rpn import PanoramaRPN

NEEDS_A_CAMERA = (
    "This model needs each image's camera, which detectron2's DefaultPredictor and DatasetMapper "
    "do not give. Use omni_d2.Predictor(checkpoint), or omni_d2.build_mapper. A model of whole "
    "panoramas needs only the config.yaml of its run."
)
_PIXELS_PER_PROPOSAL = 3200  # a larger input gets at least so many
_PROPOSALS_PER_OBJECT = 4  # with fewer, the objects found may have crowded others out
_MOST_PROPOSALS = 4000  # unless the config asks for more

logger = logging.getLogger(__name__)


@META_ARCH_REGISTRY.register()
class PanoramaRCNN(GeneralizedRCNN):
    """Has the parameters of `GeneralizedRCNN`. Unless its boxes are planar, it has no seam.

    An input is one view: its `image`, and a `camera` that says which latitudes that covers.
    Training inputs may add `ignored`: `Instances` whose boxes are neither objects nor background.

    Args:
        spaces: the kind of boxes, and the latitudes of an input without a camera.
        adapter: makes a test input of one from detectron2's own predictor or mapper.
            None if those cannot serve this model.
        least_proposals: how many it allows in testing, even if the RPN's limit is lower.
    """

    @configurable
    def __init__(
        self,
        *,
        spaces: BoxSpaces,
        adapter: Callable[[Input], Input] | None = None,
        least_proposals: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.spaces, self.adapter, self.least_proposals = spaces, adapter, least_proposals
        self.coarsest_stride = max(shape.stride for shape in self.backbone.output_shape().values())
        if spaces.type.wraps:
            pad_circularly(self.backbone)
            pad_circularly(self.proposal_generator)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        return super().from_config(cfg) | {
            "spaces": BoxSpaces.from_config(cfg),
            "adapter": stock_input_adapter(cfg),
            "least_proposals": 0 if cfg.INPUT.TILE_SIZE else cfg.TEST.DETECTIONS_PER_IMAGE,
        }

    def forward(self, batched_inputs: list[Input]) -> Any:
        """The losses of `batched_inputs` in training, and else each one's `instances`."""
        if self.training:
            return super().forward([x | {"instances": _targets(x)} for x in batched_inputs])
        if "search" in batched_inputs[0]:  # see `evaluation_input`
            return [{"instances": given["search"](self)} for given in batched_inputs]
        if "camera" not in batched_inputs[0] and "height" in batched_inputs[0]:
            if self.adapter is None:
                raise InputError(NEEDS_A_CAMERA)
            return self.forward(list(map(self.adapter, batched_inputs)))
        return self.inference(batched_inputs)

    def preprocess_image(self, batched_inputs: list[Input]) -> Panoramas:
        images, cameras = super().preprocess_image(batched_inputs), []
        for (height, width), given in zip(images.image_sizes, batched_inputs, strict=True):
            self.check_padding((height, width), images.tensor.shape[2:])
            grid = given["camera"].grid if "camera" in given else None
            latitude = grid.latitude if grid else self.spaces.latitude
            cameras.append(Equirectangular(width, height, latitude))
        return Panoramas(images.tensor, cameras)

    def check_padding(self, size: tuple[int, int], padded: Sequence[int]) -> None:
        """Refuse an image of (height, width) `size` that is, or in a layer would be, `padded`.

        Padding at the side is a seam. Below, it would move the latitudes of spherical boxes.
        """
        (height, width), stride = size, self.coarsest_stride
        at_side = width != padded[1] or width % stride
        below = self.spaces.type is SphericalSpace and (height != padded[0] or height % stride)
        if (at_side or below) and self.spaces.type.wraps:
            raise InputError(
                f"A {width}x{height} input would be padded, which leaves a seam. Set INPUT.WIDTH "
                f"and INPUT.HEIGHT to multiples of {stride}, for PanoramaMapper to resize to."
            )

    def inference(
        self,
        batched_inputs: list[Input],
        detected_instances: None = None,
        do_postprocess: bool = True,
    ) -> list[Any]:
        """As detectron2's, which would clip the boxes at the seam."""
        if isinstance(self.proposal_generator, PanoramaRPN):
            detections = self._detect(
                self.preprocess_image(batched_inputs), self.proposal_generator
            )
        else:
            detections = super().inference(batched_inputs, do_postprocess=False)
        if not do_postprocess:
            return detections
        return [{"instances": found} for found in map(self._results, detections, batched_inputs)]

    def _detect(self, images: Panoramas, rpn: PanoramaRPN) -> list[Instances]:
        """The limits on proposals grow with the input, and again while it proves crowded."""
        features = self.backbone(images.tensor)
        propose = rpn.proposer(features, images.image_sizes)
        usual = max(rpn.post_nms_topk[False], USUAL_LIMIT)
        by_size = min(images.tensor[0, 0].numel() // _PIXELS_PER_PROPOSAL, _MOST_PROPOSALS)
        allowed = max(usual, by_size, self.least_proposals)
        while True:
            detections, _ = self.roi_heads(images, features, propose(allowed / usual), None)
            sure = max(int((found.scores >= SURE).sum()) for found in detections)
            needed = sure * _PROPOSALS_PER_OBJECT
            if needed < allowed:
                return detections
            if allowed >= _MOST_PROPOSALS:
                _report_crowd()
                return detections
            allowed = min(2 * needed, _MOST_PROPOSALS)

    def _results(self, found: Instances, given: Input) -> Instances:
        height, width = found.image_size
        space = self.spaces(found.image_size)
        return space.results(found, given.get("width", width), given.get("height", height))


@functools.cache
def _report_crowd() -> None:
    logger.warning(
        "An image is so crowded that the limit on proposals may hide objects. Raise "
        "TEST.DETECTIONS_PER_IMAGE."
    )


def _targets(given: Input) -> Instances:
    """The objects and then the ignored regions. An object without `gt_scores` is sure."""
    objects = given["instances"]
    regions = given.get("ignored", objects[:0])
    scores = objects.gt_scores if objects.has("gt_scores") else torch.ones(len(objects))
    return Instances(
        objects.image_size,
        gt_boxes=type(objects.gt_boxes).cat([objects.gt_boxes, regions.gt_boxes]),
        gt_classes=F.pad(objects.gt_classes, (0, len(regions)), value=IGNORED),
        gt_scores=F.pad(scores, (0, len(regions))),
    )
