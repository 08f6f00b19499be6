"""The mapper from a record with a mounted camera to OmniDRL's input."""

from typing import Any

import cv2
import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.structures import Boxes, BoxMode, Instances

from ..geometry import Camera
from ..io.images import read_image
from ..views.augmentation import or_global
from .people import People
from .records import Record

_KEPT = ("file_name", "image_id", "height", "width")


def read_flipped(file: str, flipped: bool) -> np.ndarray:
    return cv2.flip(read_image(file), 1) if flipped else read_image(file)


class GroundMapper:
    """Gives the BGR `image` at full size, and its `camera`. In training, it flips them at random.

    A training input has `instances` with `gt_ground_boxes`. Labels that no ground box can stand
    for join the `ignored` ones. A test record's proposals, under detectron2's keys, are passed on.
    """

    @configurable
    def __init__(self, is_train: bool, *, flip: bool = True, most_proposals: int = 100) -> None:
        self.is_train, self.flip, self.most_proposals = is_train, flip, most_proposals

    @classmethod
    def from_config(cls, cfg: CfgNode, is_train: bool = True) -> dict[str, Any]:
        return {
            "is_train": is_train,
            "flip": cfg.INPUT.RANDOM_FLIP != "none",
            "most_proposals": cfg.DATASETS.PRECOMPUTED_PROPOSAL_TOPK_TEST,
        }

    def __call__(self, record: Record, random: np.random.Generator | None = None) -> dict[str, Any]:
        flipped = self.is_train and self.flip and or_global(random).random() < 0.5
        image = read_flipped(record["file_name"], flipped)
        given = {key: record[key] for key in _KEPT if key in record}
        given |= self.model_input(image, record["camera"], record["file_name"])
        if not self.is_train:
            return given | self._proposals(record)
        people = People.from_record(record, given["camera"])
        people = people.flipped() if flipped else people
        targets = people.on_ground & ~people.ignored
        return given | {
            "camera": people.camera,
            "flipped": flipped,
            "instances": _instances(people[targets]),
            "ignored": _instances(people[~targets]),
        }

    @staticmethod
    def model_input(image: np.ndarray, camera: Camera, name: str = "The image") -> dict[str, Any]:
        """The input for predicting on a BGR image."""
        height, width = image.shape[:2]
        tensor = torch.from_numpy(np.require(image, requirements=["C", "W"])).permute(2, 0, 1)
        fitted = camera.for_image(width, height, name)
        return {"image": tensor, "camera": fitted, "height": height, "width": width}

    def _proposals(self, record: Record) -> dict[str, Instances]:
        if "proposal_boxes" not in record:
            return {}
        logits = torch.as_tensor(record["proposal_objectness_logits"], dtype=torch.float32)
        boxes = np.asarray(record["proposal_boxes"], np.float32).reshape(-1, 4)
        corners = BoxMode.convert(boxes, record["proposal_bbox_mode"], BoxMode.XYXY_ABS)
        size = record["height"], record["width"]
        proposals = Instances(size, proposal_boxes=Boxes(corners), objectness_logits=logits)
        return {"proposals": proposals[logits.argsort(descending=True)[: self.most_proposals]]}


def _instances(people: People) -> Instances:
    return Instances(
        (people.camera.height, people.camera.width),
        gt_boxes=Boxes(people.boxes),
        gt_classes=people.classes,
        gt_ground_boxes=people.ground,
    )
