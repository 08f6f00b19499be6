"""Detection on single images, from Python."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from detectron2.structures import Instances

from ..data.instances import CameraInstances, from_proposals, to_instances
from ..errors import InputError
from ..geometry import Camera, load_camera
from ..geometry.camera import WHOLE_SPHERE
from .detector import Picture, camera_of
from .models import load_detector


class Predictor:
    """`Predictor(checkpoint)(image)` gives detectron2 `Instances`, in the image's own pixels.

    They have `pred_boxes`, `scores` and `pred_classes`, and know their image's `camera`. A box on
    the seam has x2 past the image's width. A spherical-box model adds `pred_spherical_boxes`, in
    degrees in the level frame. A lens adds those and `pred_outlines`, and `OmniDRL` lists what it
    adds.

    Args:
        checkpoint: one of omni_d2's, or with `config` a stock one, which then runs without a seam.
        config: a config file, in place of the checkpoint's own.
        options: KEY VALUE overrides of the config.
        camera: that of the images, or its file. By default, images of the size that the model was
            trained on have the camera of its training, and others are panoramas.

    Attributes:
        classes: the names that `pred_classes` index.
        category_ids: the ids of those classes in the label files of the training.
        camera: the given one, or else that of the training, or else a whole sphere.
        cfg: the config in use.
        model: rewritten for speed, so it can no longer be trained or saved.
        detector: the `Detector` behind it, which gives `Detections`.
    """

    def __init__(
        self,
        checkpoint: Path | str,
        config: Path | str | None = None,
        options: Sequence[str] = (),
        camera: Camera | Path | str | None = None,
    ) -> None:
        self._stated = load_camera(camera) if isinstance(camera, Path | str) else camera
        self.detector = detector = load_detector(checkpoint, config, options)
        self.cfg, self.model = detector.cfg, detector.model
        self.classes, self.category_ids = detector.classes, detector.category_ids
        self.camera = self._stated or detector.camera or WHOLE_SPHERE

    def __call__(self, image: Picture, proposals: Instances | None = None) -> CameraInstances:
        """The objects in one image, best first, on the CPU.

        Args:
            image: a file, or a uint8 BGR array of shape [height, width, 3].
            proposals: another detector's proposals or detections, for OmniDRL to refine.
        """
        if isinstance(image, np.ndarray):
            _check_array(image)
        camera = camera_of(image, self._stated, self.detector)
        seeds = None if proposals is None else from_proposals(proposals, camera)
        return to_instances(self.detector.detect(self.detector.prepare(image, camera, seeds)))


def _check_array(image: np.ndarray) -> None:
    if image.dtype != np.uint8 or image.shape[2:] != (3,) or image.size == 0:
        found = f"{image.dtype} {image.shape}"
        raise InputError(f"Expected a uint8 BGR image of shape [height, width, 3], got {found}")
