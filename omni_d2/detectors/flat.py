"""The `Detector` of any model that knows only ordinary photos."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
import torch

from ..detections import Detections
from ..errors import InputError
from ..geometry import Camera
from ..geometry.wrapped_boxes import rectangle_area
from ..io.values import Identifier
from ..views.upright import UprightViewer
from ..views.viewer import Shot, View
from .classes import ClassChoice
from .detector import Picture

# From RGB images to the boxes, scores and classes of each.
Find = Callable[[list[np.ndarray]], Sequence[tuple[Any, Any, Any]]]

MOST_DETAIL = 8
_VIEWS_ON_ACCELERATOR = 8  # at once


class FlatDetector:
    """A `Detector`, whose protocol describes the members, for a model of ordinary photos.

    The model is shown upright views, and what it finds in them is merged on the sphere.

    Args:
        find: takes a list of uint8 RGB [height, width, 3] arrays. For each, it returns [N, 4] XYXY
            boxes in that array's pixels, [N] scores from 0 to 1, and [N] indices into `classes`,
            as lists, arrays or tensors.
        classes: their names.
        input_size: the (width, height) of the largest picture that `find` takes without shrinking.
        detail: 2 looks for objects half as large as 1 does, and takes longer. With 0, `find` gets
            the whole image as it is.
        wanted: the names of the classes to keep. By default, all are kept.
        category_ids: what results call the classes. By default, their indices.
        identity: gives a text that changes whenever the results of `find` would.
        runs_on_cpu: whether `find` does.
    """

    camera: Camera | None = None
    finds_positions = False
    one_at_a_time = False

    def __init__(
        self,
        find: Find,
        classes: Sequence[str],
        *,
        input_size: tuple[int, int] = (640, 640),
        detail: float = 1.0,
        wanted: Sequence[str] = (),
        category_ids: Sequence[Identifier] | None = None,
        identity: Callable[[], str] | None = None,
        runs_on_cpu: bool = True,
    ) -> None:
        check_detail(detail)
        if category_ids and len(category_ids) < len(classes):
            raise InputError(f"{len(classes)} classes have only {len(category_ids)} category ids")
        self._find, self._class_count = find, len(classes)
        self._identity = identity or find.__repr__
        self._choice = ClassChoice(classes, category_ids or range(len(classes)), wanted)
        self.classes, self.category_ids = self._choice.names, self._choice.ids
        self.runs_on_cpu = runs_on_cpu
        self.viewer = UprightViewer(input_size, detail, 1 if runs_on_cpu else _VIEWS_ON_ACCELERATOR)

    def assumed_camera(self, size: tuple[int, int], name: str) -> Camera | None:
        """None, for an image of any `size` and `name`: the model was trained on no one camera."""
        return None

    def prepare(self, image: Picture, camera: Camera, proposals: Detections | None = None) -> Shot:
        """Read the `image` of `camera`. It takes no `proposals`."""
        if proposals is not None:
            raise InputError("Only OmniDRL refines proposals")
        return self.viewer.shoot(image, camera)

    def detect(self, shot: Shot) -> Detections:
        """The objects in `shot`, best first."""
        return shot.search(self._network).placed(self.classes)

    def fingerprint(self, min_score: float | None) -> str:
        """Of the model, the views, the classes and `min_score`."""
        facts = [self._identity(), self.viewer.input_size, float(self.viewer.detail), self.classes]
        return hashlib.sha256(json.dumps([*facts, min_score]).encode()).hexdigest()

    def _network(self, views: Sequence[View]) -> list[Detections]:
        answers = self._find([cv2.cvtColor(view.image, cv2.COLOR_BGR2RGB) for view in views])
        try:
            pairs = zip(answers, views, strict=True)
            return [self._choice(self._read(answer, view.camera)) for answer, view in pairs]
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(
                f"The model should return (boxes, scores, classes) for each image: {error}"
            ) from error

    def _read(self, answer: tuple[Any, Any, Any], camera: Camera) -> Detections:
        boxes, scores, classes = (torch.as_tensor(each).detach().cpu().double() for each in answer)
        if not len(scores):
            return Detections.empty(camera)
        if boxes.shape != (len(scores), 4) or classes.shape != scores.shape or scores.ndim != 1:
            shapes = [list(each.shape) for each in (boxes, scores, classes)]
            raise ValueError(f"their shapes are {shapes}, and not [N, 4], [N] and [N]")
        if ((scores < 0) | (scores > 1)).any():
            raise ValueError("a score is not from 0 to 1")
        if not ((classes >= 0) & (classes < self._class_count)).all():
            raise ValueError(f"a class is not from 0 to {self._class_count - 1}")
        boxes = boxes.clamp(min=0).minimum(boxes.new_tensor([camera.width, camera.height] * 2))
        has_area = (boxes[:, 2] > boxes[:, 0]) & (rectangle_area(boxes) > 0)
        return Detections(camera, boxes, classes.long(), scores.float())[has_area & (scores > 0)]


def check_detail(detail: float) -> None:
    """Raise an `InputError` unless `detail` is one that a `FlatDetector` takes."""
    if not 0 <= detail <= MOST_DETAIL:
        raise InputError(f"The detail is {detail:g}, but should be from 0 to {MOST_DETAIL}")
