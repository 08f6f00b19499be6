"""The objects of one image, labelled or detected, and how they move with the image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from detectron2.structures import BoxMode, Instances
from torch import Tensor

from .. import geometry
from ..conventions import edge_tolerance
from ..geometry import Camera, Equirectangular, LonLatGrid
from ..geometry.rotations import rotate
from ..geometry.spherical_fitting import spherical_within_rectangles
from ..geometry.wrapped_boxes import rectangle_area
from .records import Record, entries_of

ANY_CLASS = -1


@dataclass(frozen=True)
class ImageObjects:
    """What objects have with any camera. `boxes` are XYXY.

    An `ignored` object is neither a target nor an error, for its class or for `ANY_CLASS`.
    `spherical` is set where the source had such boxes.
    """

    camera: Camera
    boxes: Tensor
    classes: Tensor
    scores: Tensor
    ignored: Tensor
    crowd: Tensor
    fill: Tensor  # the share of its box that an object covers
    spherical: Tensor | None = None

    @classmethod
    def from_record(cls, record: Record, camera: Camera) -> Self:
        entries = entries_of(record)
        corners = [BoxMode.convert(e["bbox"], e["bbox_mode"], BoxMode.XYXY_ABS) for e in entries]
        boxes = torch.tensor(corners, dtype=torch.float64).view(-1, 4)
        boxes[:, 1::2].clamp_(0, camera.height)
        if camera.wraps:
            boxes[(boxes[:, 0] < 0) & (boxes[:, 0] >= -edge_tolerance(camera.width)), 0] = 0
            boxes = geometry.wrap_boxes(boxes, camera.width)

        def column(key: str, default: float, dtype: torch.dtype) -> Tensor:
            return torch.tensor([entry.get(key, default) for entry in entries], dtype=dtype)

        classes = column("category_id", ANY_CLASS, torch.long)
        crowd = column("iscrowd", 0, torch.bool)
        ignored = crowd | column("difficult", 0, torch.bool) | (classes == ANY_CLASS)
        fill = (column("area", torch.nan, boxes.dtype) / rectangle_area(boxes)).nan_to_num(1)
        objects = cls(camera, boxes, classes, torch.ones(len(boxes)), ignored, crowd, fill)
        given = [index for index, entry in enumerate(entries) if "spherical_box" in entry]
        if not given and isinstance(camera, LonLatGrid):
            return objects
        everywhere = len(given) == len(boxes)
        spherical = boxes.new_empty(len(boxes), 5) if everywhere else objects.spherical_boxes()
        spherical[given] = boxes.new_tensor([entries[i]["spherical_box"] for i in given]).view(
            -1, 5
        )
        return replace(objects, spherical=spherical)

    @classmethod
    def from_detections(cls, instances: Instances, camera: Camera) -> Self:
        instances = instances.to("cpu")
        no = torch.zeros(len(instances), dtype=torch.bool)
        boxes, fill = instances.pred_boxes.tensor.double(), torch.ones(len(instances))
        spherical = instances.get_fields().get("pred_spherical_boxes")
        spherical = None if spherical is None else spherical.double()
        return cls(camera, boxes, instances.pred_classes, instances.scores, no, no, fill, spherical)

    @staticmethod
    def cat(parts: Sequence["ImageObjects"]) -> "ImageObjects":
        """They share their type and camera."""
        names = [name for name, value in vars(parts[0]).items() if torch.is_tensor(value)]
        columns: dict[str, Any] = {k: torch.cat([getattr(p, k) for p in parts]) for k in names}
        return replace(parts[0], **columns)

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, index: Tensor) -> Self:
        columns: dict[str, Any] = {k: v[index] for k, v in vars(self).items() if torch.is_tensor(v)}
        return replace(self, **columns)

    def spherical_boxes(self) -> Tensor:
        if self.spherical is not None:
            return self.spherical
        if isinstance(self.camera, LonLatGrid):
            return geometry.wrapped_to_spherical(self.boxes, self.camera)
        return spherical_within_rectangles(self.boxes, self.camera)

    def centres(self) -> Tensor:
        """[N, 2] longitude and latitude."""
        if self.spherical is not None:
            return self.spherical[:, :2]
        middles = (self.boxes[:, :2] + self.boxes[:, 2:]) / 2
        if not isinstance(self.camera, LonLatGrid):
            return geometry.rays_to_lonlat(self.camera.unproject_level(middles)[0])
        lon, lat = self.camera.to_lonlat(middles).T
        return torch.stack([(lon + 180) % 360 - 180, lat], dim=1)

    def joined(self) -> Self:
        """With halves at the two side edges made one object, if those edges meet."""
        return self

    def cut(self) -> Self:
        """With objects on the seam cut in two, if there is a seam."""
        return self


@dataclass(frozen=True)
class Objects(ImageObjects):
    """Of a 360-degree panorama. `boxes` are wrapped."""

    camera: Equirectangular

    def outlines(self) -> Tensor:
        if self.spherical is None:
            return geometry.rectangle_outlines(self.boxes, self.camera)
        return geometry.spherical_outlines(self.spherical)

    def joined(self) -> Self:
        if (
            self.spherical is not None
            or not (self.boxes[:, 0] <= edge_tolerance(self.camera.width)).any()
        ):
            return self
        boxes, halves = geometry.join_at_seam(
            self.boxes, 2 * self.classes + self.crowd, self.camera.width
        )
        return replace(self[halves[:, 0]], boxes=boxes, ignored=self.ignored[halves].all(dim=1))

    def cut(self) -> Self:
        boxes, source = geometry.cut_at_seam(self.boxes, self.camera.width)
        return replace(self[source], boxes=boxes, spherical=None)

    def resized(self, width: int, height: int) -> Self:
        scale = self.boxes.new_tensor([width / self.camera.width, height / self.camera.height] * 2)
        return replace(self, camera=self.camera.resized(width, height), boxes=self.boxes * scale)

    def in_band(self, top: int, bottom: int) -> Self:
        """As the image is by `image[top:bottom]`, which must hold them all."""
        boxes = self.boxes - self.boxes.new_tensor([0, top, 0, top])
        return replace(self, camera=self.camera.band(top, bottom), boxes=boxes)

    def rolled(self, columns: int) -> Self:
        """As the image is by `np.roll`. Halves are joined, since they end up side by side."""
        width = self.camera.width
        if columns % width == 0:
            return self
        whole = self.joined()
        boxes = whole.boxes + whole.boxes.new_tensor([columns, 0, columns, 0])
        spherical = None if whole.spherical is None else whole.spherical.clone()
        if spherical is not None:
            spherical[:, 0] = (spherical[:, 0] + 360 * columns / width + 180) % 360 - 180
        return replace(whole, boxes=geometry.wrap_boxes(boxes, width), spherical=spherical)

    def flipped(self) -> Self:
        x1, y1, x2, y2 = self.boxes.unbind(1)
        width, mirror = self.camera.width, self.boxes.new_tensor([-1, 1, 1, 1, -1])
        boxes = geometry.wrap_boxes(torch.stack([width - x2, y1, width - x1, y2], dim=1), width)
        spherical = None if self.spherical is None else self.spherical * mirror
        return replace(self, boxes=boxes, spherical=spherical)

    def upside_down(self) -> Self:
        """For pixel boxes alone."""
        x1, y1, x2, y2 = self.boxes.unbind(1)
        boxes = torch.stack([x1, self.camera.height - y2, x2, self.camera.height - y1], dim=1)
        return replace(self, boxes=boxes, spherical=None)

    def rotated(self, rotation: Tensor) -> Self:
        """With each ray r moved to `rotation @ r`."""
        whole = self.joined()
        outlines = rotate(rotation.to(self.boxes), whole.outlines())
        return replace(
            whole,
            boxes=geometry.enclose_outlines(outlines, self.camera),
            spherical=geometry.rotate_spherical_boxes(whole.spherical_boxes(), rotation),
        )


def objects_for(camera: Camera) -> type[ImageObjects]:
    return Objects if camera.wraps else ImageObjects
