"""Detection on single images, from Python."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, overload

import numpy as np
from detectron2.structures import Instances
from PIL import Image

from ..data.instances import CameraInstances, from_proposals, to_instances
from ..errors import InputError
from ..geometry import Camera, RigCamera
from ..geometry.panoramas import WHOLE_SPHERE
from ..io.images import from_pillow, read_image
from ..views.rigs import SharedRig, load_camera_or_rig
from .cameras import CameraFinder
from .detector import Detector, Picture
from .flat import Find, FlatDetector
from .loading import load_detector
from .models import ModelDetector

AnyImage = Picture | Image.Image


class Predictor:
    """`Predictor(checkpoint)(image)` gives detectron2 `Instances`, in the image's own pixels.

    They have `pred_boxes`, `scores` and `pred_classes`, and know their image's `camera`. A box on
    the seam has x2 past the image's width. A spherical-box model adds `pred_spherical_boxes`, in
    degrees in the level frame. A lens adds those and `pred_outlines`, and `OmniDRL` lists what it
    adds. A camera with a height adds `pred_positions` in metres, and `pred_from_head`.

    Args:
        checkpoint: any model that `load_detector` takes, such as "coco". Or a `Detector`, or a
            function from images to boxes as `FlatDetector` takes it.
        config: a config file, in place of the checkpoint's own.
        options: KEY VALUE overrides of the config.
        camera: that of the images, or its file. By default, images of the size that the model was
            trained on have the camera of its training, and that of others is recognised. With a
            dual fisheye or a stereo pair, results are in the pixels of what `picture` gives.
        classes: the names of those to keep. For a function, the names that its classes index.
        detail: for a model of ordinary photos, 2 finds smaller objects, and 0.5 is faster.

    Attributes:
        classes: the names that `pred_classes` index.
        category_ids: the ids of those classes in the label files of the training.
        camera: the given one, or else that of the training, or else a whole sphere. With a
            rig, it is a whole sphere.
        cfg: the config in use, if the model is a checkpoint.
        model: such a one, rewritten for speed, so it can no longer be trained or saved.
        detector: the `Detector` behind it, which gives `Detections`.
    """

    def __init__(
        self,
        checkpoint: Path | str | Detector | Find,
        config: Path | str | None = None,
        options: Sequence[str] = (),
        camera: Camera | list[RigCamera] | Path | str | None = None,
        classes: Sequence[str] = (),
        detail: float | None = None,
    ) -> None:
        self._stated = _stated(camera)
        classes = [classes] if isinstance(classes, str) else classes
        self.detector = detector = _detector(checkpoint, config, options, classes, detail)
        self._finder = CameraFinder(detector)
        if isinstance(detector, ModelDetector):
            self.cfg, self.model = detector.cfg, detector.model
        self.classes, self.category_ids = detector.classes, detector.category_ids
        stated = WHOLE_SPHERE if isinstance(self._stated, SharedRig) else self._stated
        self.camera = stated or detector.camera or WHOLE_SPHERE

    @overload
    def __call__(self, image: AnyImage, proposals: Instances | None = None) -> CameraInstances: ...

    @overload
    def __call__(
        self, image: list | tuple, proposals: Sequence[Instances | None] | None = None
    ) -> list[CameraInstances]: ...

    def __call__(self, image: Any, proposals: Any = None) -> Any:
        """The objects in an image, best first, on the CPU. A list of images gives a list.

        Args:
            image: a file, a PIL image of any mode, or a uint8 BGR array [height, width, 3]. The
                first two are turned by their orientation, and their GPano tags count.
            proposals: another detector's proposals or detections, for OmniDRL to refine. For a
                list of images, a list of as many.
        """
        if not isinstance(image, list | tuple):
            return self._detect(image, proposals)
        seeds = [None] * len(image) if proposals is None else proposals
        if not isinstance(seeds, list | tuple) or len(seeds) != len(image):
            raise InputError(f"Expected a list of proposals for each of the {len(image)} images")
        return list(map(self._detect, image, seeds))

    def picture(self, image: AnyImage) -> np.ndarray:
        """The uint8 BGR [height, width, 3] array in whose pixels the results for `image` are.

        It is `image` turned upright, one eye of a stereo pair, or a rig's stitched panorama.
        """
        picture, _ = self._locate(image)
        return picture if isinstance(picture, np.ndarray) else read_image(picture)

    def _detect(self, image: AnyImage, proposals: Instances | None) -> CameraInstances:
        picture, camera = self._locate(image)
        seeds = None if proposals is None else from_proposals(proposals, camera)
        return to_instances(self.detector.detect(self.detector.prepare(picture, camera, seeds)))

    def _locate(self, image: AnyImage) -> tuple[Picture, Camera]:
        if isinstance(image, Image.Image):
            pixels, tagged = from_pillow(image)
            return self._finder.locate(pixels, self._stated, tagged)
        if isinstance(image, np.ndarray):
            _check_array(image)
        elif not isinstance(image, str | PathLike):
            raise InputError(f"Expected a file, a PIL image or a BGR array, got {type(image)}")
        return self._finder.locate(image, self._stated)


def _detector(
    model: Path | str | Detector | Find,
    config: Path | str | None,
    options: Sequence[str],
    classes: Sequence[str],
    detail: float | None,
) -> Detector:
    if isinstance(model, str | Path):
        return load_detector(model, config, options, classes, detail)
    if config is not None or options:
        raise InputError("Only a model that is given by its name takes a config or options")
    if not callable(model):
        if classes or detail is not None:
            raise InputError("A Detector has its classes and its detail already")
        return model
    if not classes:
        raise InputError("Give the names of the function's classes, as `classes=[...]`")
    return FlatDetector(model, classes, detail=1.0 if detail is None else detail)


def _stated(camera: Camera | list[RigCamera] | Path | str | None) -> Camera | SharedRig | None:
    if isinstance(camera, (Path, str)):
        return load_camera_or_rig(camera)
    if isinstance(camera, list):
        return camera[0].camera if len(camera) == 1 else SharedRig(tuple(camera))
    return camera


def _check_array(image: np.ndarray) -> None:
    if image.dtype != np.uint8 or image.shape[2:] != (3,) or image.size == 0:
        found = f"{image.dtype} {image.shape}"
        raise InputError(f"Expected a uint8 BGR image of shape [height, width, 3], got {found}")
