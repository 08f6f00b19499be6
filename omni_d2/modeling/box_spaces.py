"""All that differs between planar, wrapped and spherical boxes, for the RPN and the ROI heads."""

from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.modeling.box_regression import Box2BoxTransform
from detectron2.structures import Boxes, Instances
from torch import Tensor
from torchvision.ops import generalized_box_iou_loss

from .. import geometry
from ..data.structures import SphericalBoxes
from ..geometry import Equirectangular
from ..geometry.spherical_boxes import box_rays
from ..geometry.wrapped_boxes import (
    intersection_over_union,
    nearest_turn,
    rectangle_area,
    rectangle_intersection,
    wrapped_intersection,
)
from .box_coding import SphericalBoxTransform

_IGNORED_SHARE = 0.5


class BoxSpace:
    """Boxes in the image of `camera`, as plain tensors. This base holds XYXY rectangles.

    B is the number of values in a box: 4 pixels, or for spherical boxes 5 angles in degrees, in the
    camera's own frame.
    """

    structure: Any = Boxes
    transform: Any = Box2BoxTransform
    wraps = False  # whether boxes may cross the seam, so that the network must too

    def __init__(self, camera: Equirectangular) -> None:
        self.camera = camera

    def area(self, boxes: Tensor) -> Tensor:
        """[N]: of [N, B] `boxes`, in square pixels or in steradians."""
        return rectangle_area(boxes)

    def intersection(self, a: Tensor, b: Tensor) -> Tensor:
        """[N, M]: the area that each of [N, B] boxes `a` shares with each of [M, B] `b`."""
        return rectangle_intersection(a[:, None], b)

    def iou(self, a: Tensor, b: Tensor) -> Tensor:
        """[N, M]: the IoU of each of [N, B] boxes `a` with each of [M, B] `b`."""
        return intersection_over_union(self.intersection(a, b), self.area(a)[:, None], self.area(b))

    def paired_iou(self, boxes: Tensor, targets: Tensor) -> Tensor:
        """[N]: the IoU of each of [N, B] `boxes` with its row of `regression_targets`."""
        shared = rectangle_intersection(boxes, targets)
        return intersection_over_union(shared, self.area(boxes), self.area(targets))

    def giou_loss(self, boxes: Tensor, targets: Tensor) -> Tensor:
        """[N]: 1 - `paired_iou`, plus a penalty that draws disjoint boxes together."""
        return generalized_box_iou_loss(boxes, targets)

    def mostly_inside(self, boxes: Tensor, regions: Tensor) -> Tensor:
        """[N] bool: the [N, B] `boxes` that lie by over half in one of [M, B] `regions`."""
        shared = self.intersection(regions, boxes)
        return (shared > _IGNORED_SHARE * self.area(boxes)).any(dim=0)

    def nms(
        self, boxes: Tensor, scores: Tensor, groups: Tensor, threshold: float, limit: int
    ) -> Tensor:
        """[K] indices of the best `limit` of [N, B] `boxes` with [N] `scores`, best first.

        A box goes if a better one of the same [N] `groups` overlaps it by over `threshold`.
        """
        return geometry.nms(boxes, scores, threshold, self.iou, groups, limit)

    def normalize(self, boxes: Tensor) -> Tensor:
        """Bring decoded [N, B] `boxes` into the image."""
        corner = boxes.new_tensor([self.camera.width, self.camera.height] * 2)
        return boxes.clamp(min=0).minimum(corner)

    def regression_targets(self, targets: Tensor, references: Tensor) -> Tensor:
        """Each of [N, B] `targets` in the form that its row of `references` is regressed to."""
        return targets

    def pixel_sides(self, boxes: Tensor) -> Tensor:
        """[N, 2]: the width and height of [N, B] `boxes`, in pixels at the equator."""
        return boxes[:, 2:] - boxes[:, :2]

    def centres(self, boxes: Tensor) -> Tensor:
        """[N, 2]: the longitude and latitude of the centres of [N, B] `boxes`, in degrees."""
        return self.camera.to_lonlat((boxes[:, :2] + boxes[:, 2:]) / 2)

    def sample_points(self, boxes: Tensor, positions: Tensor) -> Tensor:
        """[N, P, 2] pixels in [N, B] `boxes`, at [P, 2] `positions` from -1 to 1 across each."""
        return torch.lerp(boxes[:, None, :2], boxes[:, None, 2:], (positions + 1) / 2)

    def results(self, detections: Instances, width: int, height: int) -> Instances:
        """The `detections` as detectron2 returns them, for the image at `width` by `height`."""
        boxes = detections.pred_boxes.tensor
        scale = boxes.new_tensor([width / self.camera.width, height / self.camera.height] * 2)
        boxes = type(self)(self.camera.resized(width, height)).normalize(boxes * scale)
        results = Instances(
            (height, width), **detections.get_fields() | {"pred_boxes": Boxes(boxes)}
        )
        return results[results.pred_boxes.nonempty()]


class WrappedSpace(BoxSpace):
    """Rectangles that may run on past the right edge."""

    wraps = True

    def intersection(self, a: Tensor, b: Tensor) -> Tensor:
        return wrapped_intersection(a[:, None], b, self.camera.width)

    def normalize(self, boxes: Tensor) -> Tensor:
        boxes = geometry.wrap_boxes(boxes, self.camera.width)
        boxes[:, 1::2].clamp_(0, self.camera.height)
        return boxes

    def regression_targets(self, targets: Tensor, references: Tensor) -> Tensor:
        return nearest_turn(targets, references, self.camera.width)


class SphericalSpace(BoxSpace):
    """Boxes of (lon, lat, fov_x, fov_y, roll). Their results add `pred_spherical_boxes`."""

    structure = SphericalBoxes
    transform = SphericalBoxTransform
    wraps = True

    def area(self, boxes: Tensor) -> Tensor:
        return geometry.spherical_area(boxes)

    def intersection(self, a: Tensor, b: Tensor) -> Tensor:
        return geometry.spherical_intersection(a, b)

    def paired_iou(self, boxes: Tensor, targets: Tensor) -> Tensor:
        return geometry.spherical_iou(boxes, targets, aligned=True)

    def giou_loss(self, boxes: Tensor, targets: Tensor) -> Tensor:
        return geometry.spherical_giou_loss(boxes, targets)

    def normalize(self, boxes: Tensor) -> Tensor:
        return boxes

    def pixel_sides(self, boxes: Tensor) -> Tensor:
        return boxes[:, 2:4] * (self.camera.width / 360)

    def centres(self, boxes: Tensor) -> Tensor:
        return boxes[:, :2]

    def sample_points(self, boxes: Tensor, positions: Tensor) -> Tensor:
        return self.camera.project(box_rays(boxes, positions))[0]

    def results(self, detections: Instances, width: int, height: int) -> Instances:
        spherical = detections.pred_boxes.tensor
        boxes = geometry.spherical_to_wrapped(spherical, self.camera.resized(width, height))
        fields = {"pred_boxes": Boxes(boxes), "pred_spherical_boxes": spherical}
        return Instances((height, width), **detections.get_fields() | fields)


SPACES = {"planar": BoxSpace, "wrapped": WrappedSpace, "spherical": SphericalSpace}


class BoxSpaces:
    """Called with an image's (height, width), it gives that image's box space.

    Args:
        box_type: a key of `SPACES`.
        latitude: the (south, north) band that the images cover, in degrees.
    """

    def __init__(self, box_type: str, latitude: tuple[float, float] = (-90, 90)) -> None:
        self.type = SPACES[box_type]
        self.latitude = latitude

    @classmethod
    def from_config(cls, cfg: CfgNode) -> "BoxSpaces":
        """Those of `cfg`. Tiles cross the seam themselves, so their network has planar boxes."""
        return cls(
            "planar" if cfg.INPUT.TILE_SIZE else cfg.MODEL.BOX_TYPE, tuple(cfg.INPUT.LATITUDE)
        )

    def __call__(self, image_size: tuple[int, int]) -> BoxSpace:
        return self.type(Equirectangular(image_size[1], image_size[0], self.latitude))
