"""Detection on single images."""

import functools
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode
from detectron2.data import MetadataCatalog
from detectron2.structures import Instances

from ..conventions import FULL_SPHERE, coverage_of
from ..data import GroundMapper, PanoramaMapper, read_image
from ..data.catalog import category_ids
from ..errors import InputError
from ..geometry import Camera, Equirectangular, load_camera
from ..geometry.calibration.camera_file import parse_camera
from ..io.images import image_header
from ..io.values import Identifier
from ..labels.placing import image_camera
from ..modeling import build_model
from ..modeling.inference import prepare_for_inference
from .checkpoints import load_exactly
from .config_checks import check_against_training
from .hardware import autocast, pick_precision
from .progress import quieten_libraries
from .settings import load_config, restore_config
from .weights import read_checkpoint

Picture = Path | str | np.ndarray
_BOXES_ONLY = ("MODEL.MASK_ON", "False", "MODEL.KEYPOINT_ON", "False")

logger = logging.getLogger(__name__)


class Predictor:
    """`Predictor(checkpoint)(image)` gives detectron2 `Instances`, in the image's own pixels.

    They have `pred_boxes`, `scores` and `pred_classes`, which index `classes` and `category_ids`.
    A box on the seam has x2 past the image's width. A spherical-box model adds
    `pred_spherical_boxes`, a lens adds those and `pred_outlines`, and `OmniDRL` lists what it adds.

    Args:
        checkpoint: one of omni_d2's, or with `config` a stock one, which then runs without a seam.
        options: KEY VALUE overrides of the config.
        camera: a camera or its file, in place of the one that the model was trained with.
    """

    def __init__(
        self,
        checkpoint: Path | str,
        config: Path | str | None = None,
        options: Sequence[str] = (),
        camera: Camera | Path | str | None = None,
    ) -> None:
        quieten_libraries()
        stored = read_checkpoint(checkpoint)
        self.cfg = cfg = _config(stored, checkpoint, config, options)
        self.classes, self.category_ids = _classes(stored, cfg)
        cfg.MODEL.ROI_HEADS.NUM_CLASSES = len(self.classes)
        self.model = build_model(cfg).eval()
        load_exactly(self.model, stored, checkpoint)
        prepare_for_inference(self.model, pick_precision(cfg))
        self.finds_people = cfg.MODEL.BOX_TYPE == "ground"
        self.camera, self._camera_stated = _camera(stored, cfg, camera)

    def __call__(self, image: Picture, proposals: Instances | None = None) -> Instances:
        """`image` is a path, or an 8-bit BGR array of shape [height, width, 3].

        OmniDRL refines `proposals` if they are given: another detector's proposals or detections.
        """
        if proposals is not None and not self.finds_people:
            raise InputError("Only OmniDRL refines proposals")
        return self.detect(self.prepare(image) | {"proposals": proposals})

    def prepare(self, image: Picture, camera: Camera | None = None) -> dict[str, Any]:
        """The model's input, with the image's own `camera`. Any thread may call it."""
        if isinstance(image, np.ndarray):
            if image.dtype != np.uint8 or image.shape[2:] != (3,) or image.size == 0:
                found = f"{image.dtype} {image.shape}"
                raise InputError(f"Expected a uint8 image of shape [height, width, 3], got {found}")
            size, coverage, name = (image.shape[1], len(image)), None, "The image"
        else:
            header = image_header(image)
            size, coverage, name = header.size, header.coverage, str(image)
        coverage = coverage_of(size, coverage, camera is not None or self._camera_stated)
        camera = image_camera(camera or self.camera, size, coverage, name)
        if self.finds_people:
            pixels = image if isinstance(image, np.ndarray) else read_image(image)
            return GroundMapper.model_input(pixels, camera, name)
        mapper = PanoramaMapper(self.cfg, is_train=False)
        _report_unsearched(
            getattr(camera, "latitude", mapper.camera.latitude), mapper.camera.latitude
        )
        pixels = image if isinstance(image, np.ndarray) else mapper.read(image, camera)
        return mapper.model_input(pixels, camera)

    def detect(self, prepared: dict[str, Any]) -> Instances:
        with torch.no_grad(), autocast(self.cfg):
            return self.model([prepared])[0]["instances"].to("cpu")


@functools.cache
def _report_unsearched(shown: tuple[float, float], searched: tuple[float, float]) -> None:
    if searched[0] > shown[0] + 2 or searched[1] < shown[1] - 2:
        logger.warning(
            f"The model searches latitudes {searched[0]:.0f} to {searched[1]:.0f}, as in its "
            "training, and an image shows more. INPUT.LATITUDE widens that."
        )


def _config(
    stored: dict[str, Any], checkpoint: Path | str, file: Path | str | None, options: Sequence[str]
) -> CfgNode:
    if file is not None:
        band = stored.get("camera", {}).get("latitude")
        latitude = ("INPUT.LATITUDE", str(band)) if band else ()
        cfg = load_config(file, [*_BOXES_ONLY, *latitude, *options])
    elif "config" in stored:
        cfg = restore_config(stored["config"], options)
    else:
        raise InputError(f"{checkpoint} holds no config. Give the one it was trained with.")
    check_against_training(cfg, stored)
    if cfg.MODEL.META_ARCHITECTURE == "ObjectClassifier":
        raise InputError(f"{checkpoint} classifies given objects, and detects nothing")
    cfg.MODEL.WEIGHTS = str(checkpoint)
    return cfg


def _classes(stored: dict[str, Any], cfg: CfgNode) -> tuple[list[str], list[Identifier]]:
    """A stock checkpoint has those of its config's training set, such as COCO's."""
    if names := stored.get("classes"):
        return names, stored.get("category_ids") or [*range(1, len(names) + 1)]
    count = 1 if cfg.MODEL.BOX_TYPE == "ground" else cfg.MODEL.ROI_HEADS.NUM_CLASSES
    for name in cfg.DATASETS.TRAIN[:1]:
        if len(names := MetadataCatalog.get(name).get("thing_classes", ())) == count:
            return list(names), category_ids(name)
    return [str(index) for index in range(count)], [*range(count)]


def _camera(
    stored: dict[str, Any], cfg: CfgNode, given: Camera | Path | str | None
) -> tuple[Camera, bool]:
    """Also whether someone stated it. If not, it is a panorama, whose shape tells its band."""
    band = tuple(cfg.INPUT.LATITUDE)
    if given is not None:
        return given if isinstance(given, Camera) else load_camera(given), True
    if not stored.get("camera_stated", "camera" in stored or band != FULL_SPHERE):
        if cfg.MODEL.BOX_TYPE == "ground":
            raise InputError("The checkpoint holds no camera. Give one.")
        return Equirectangular(2, 1), False
    return parse_camera(stored["camera"]) if "camera" in stored else Equirectangular(
        2, 1, band
    ), True
