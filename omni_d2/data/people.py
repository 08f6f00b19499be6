"""The people of one image, labelled or detected, as ground boxes."""

from dataclasses import dataclass, field, replace
from typing import Self

import torch
from detectron2.structures import Instances
from torch import Tensor

from ..geometry import Camera
from .objects import ImageObjects
from .records import Record, entries_of


@dataclass(frozen=True)
class People(ImageObjects):
    """A row of `ground` is NaN for a label that no ground box can stand for."""

    ground: Tensor = field(default_factory=lambda: torch.empty(0, 4))

    @classmethod
    def from_record(cls, record: Record, camera: Camera) -> Self:
        rows = [entry.get("ground_box", [torch.nan] * 4) for entry in entries_of(record)]
        ground = torch.tensor(rows, dtype=torch.float32).view(-1, 4)
        return replace(super().from_record(record, camera), ground=ground)

    @classmethod
    def from_detections(cls, instances: Instances, camera: Camera) -> Self:
        ground = instances.pred_ground_boxes.cpu()
        return replace(super().from_detections(instances, camera), ground=ground)

    @property
    def on_ground(self) -> Tensor:
        return self.ground[:, 0].isfinite()

    def flipped(self) -> Self:
        """As the image is, left to right."""
        x1, y1, x2, y2 = self.boxes.unbind(1)
        boxes = torch.stack([self.camera.width - x2, y1, self.camera.width - x1, y2], dim=1)
        ground = self.ground * self.ground.new_tensor([1, -1, 1, 1])
        return replace(self, camera=self.camera.flipped(), boxes=boxes, ground=ground)
