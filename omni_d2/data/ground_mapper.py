"""The mapper from a record with a mounted camera to OmniDRL's input."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from detectron2.config import CfgNode, configurable

from ..io.images import read_image
from ..views.augmentation import or_global
from ..views.viewer import View
from .inputs import Input, model_input
from .instances import ground_targets
from .proposals import record_proposals
from .records import Record, record_people

_KEPT = ("file_name", "image_id", "height", "width")


def read_flipped(file: str, flipped: bool) -> np.ndarray:
    """The BGR image in `file`, with left and right swapped if `flipped`."""
    return cv2.flip(read_image(file), 1) if flipped else read_image(file)


class GroundMapper:
    """Gives the BGR `image` at full size, and its `camera`.

    A training input adds `instances` with `gt_ground_boxes`, and says whether it is `flipped`.
    Labels that no ground box can stand for join the `ignored` ones.

    Args:
        is_train: whether to give labels.
        flip: whether to flip half of the training images.
        most_proposals: how many of a test record's proposals to pass on.
    """

    @configurable
    def __init__(self, is_train: bool, *, flip: bool = True, most_proposals: int = 100) -> None:
        self.is_train, self.flip, self.most_proposals = is_train, flip, most_proposals

    @classmethod
    def from_config(cls, cfg: CfgNode, is_train: bool = True) -> dict[str, Any]:
        """The arguments that `cfg` gives, for training if `is_train`."""
        return {
            "is_train": is_train,
            "flip": cfg.INPUT.RANDOM_FLIP != "none",
            "most_proposals": cfg.DATASETS.PRECOMPUTED_PROPOSAL_TOPK_TEST,
        }

    def __call__(self, record: Record, random: np.random.Generator | None = None) -> Input:
        """Map `record`. Without a `random` generator, numpy's global seed decides."""
        flipped = self.is_train and self.flip and or_global(random).random() < 0.5
        image = read_flipped(record["file_name"], flipped)
        view = View(
            image, record["camera"].for_image(image.shape[1], len(image), record["file_name"])
        )
        kept = {key: record[key] for key in _KEPT if key in record}
        if not self.is_train:
            proposals = record_proposals(record, view.camera, self.most_proposals)
            return kept | model_input(replace(view, proposals=proposals), "BGR")

        people = record_people(record, view.camera)
        people = people.flipped() if flipped else people
        is_target = people.ground_boxes()[:, 0].isfinite() & ~people.ignored
        labels = {
            "flipped": flipped,
            "instances": ground_targets(people[is_target]),
            "ignored": ground_targets(people[~is_target]),
        }
        return kept | model_input(View(image, people.camera), "BGR") | labels
