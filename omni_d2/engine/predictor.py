"""Detection on single images."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode
from detectron2.structures import Instances

from ..data import GroundMapper, PanoramaMapper, read_image
from ..errors import InputError
from ..geometry import Camera, load_camera
from ..geometry.camera_file import parse_camera
from ..modeling import OmniDRL, TimmBackbone, build_model
from .checkpoints import load_exactly
from .config_checks import check_against_training
from .hardware import autocast
from .progress import quieten_libraries
from .settings import load_config, restore_config
from .weights import read_checkpoint


class Predictor:
    """`Predictor(checkpoint)(image)` gives detectron2 `Instances`, in the image's own pixels.

    They have `pred_boxes`, `scores` and `pred_classes`, which index `classes`. A box on the seam
    has x2 past the image's width. A spherical-box model adds `pred_spherical_boxes`, and
    `OmniDRL` lists what it adds.

    Args:
        checkpoint: one of omni_d2's, or with `config` a stock one, which then runs without a seam.
        options: KEY VALUE overrides of the config.
        camera: for OmniDRL, a camera or its file, in place of the one that it was trained with.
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
        if config is not None:
            band = stored.get("camera", {}).get("latitude")
            cfg = load_config(config, [*(["INPUT.LATITUDE", str(band)] if band else []), *options])
        elif "config" in stored:
            cfg = restore_config(stored["config"], options)
        else:
            raise InputError(f"{checkpoint} holds no config. Give the one it was trained with.")
        check_against_training(cfg, stored)
        if cfg.MODEL.META_ARCHITECTURE == "ObjectClassifier":
            raise InputError(f"{checkpoint} classifies given objects, and detects nothing")
        cfg.MODEL.WEIGHTS = str(checkpoint)
        numbered = [str(index) for index in range(cfg.MODEL.ROI_HEADS.NUM_CLASSES)]
        self.classes: list[str] = stored.get("classes", numbered)
        cfg.MODEL.ROI_HEADS.NUM_CLASSES = len(self.classes)
        self.cfg, self.model = cfg, build_model(cfg).eval()
        load_exactly(self.model, stored, checkpoint)
        self.camera = _ground_camera(cfg, stored, camera)
        if isinstance(self.model, OmniDRL) and isinstance(self.model.backbone, TimmBackbone):
            self.model.backbone.fold_batch_norm()
            self.model.to(memory_format=torch.channels_last)

    def __call__(
        self, image: Path | str | np.ndarray, proposals: Instances | None = None
    ) -> Instances:
        """`image` is a path, or an 8-bit BGR array of shape [height, width, 3].

        OmniDRL refines `proposals` if they are given: another detector's proposals or detections.
        """
        name = "The image" if isinstance(image, np.ndarray) else str(image)
        if not isinstance(image, np.ndarray):
            image = read_image(image)
        if image.dtype != np.uint8 or image.shape[2:] != (3,) or image.size == 0:
            found = f"{image.dtype} {image.shape}"
            raise InputError(f"Expected a uint8 image of shape [height, width, 3], got {found}")
        if self.camera is not None:
            given = GroundMapper.model_input(image, self.camera, name) | {"proposals": proposals}
        elif proposals is None:
            given = PanoramaMapper(self.cfg, is_train=False).model_input(image)
        else:
            raise InputError("Only OmniDRL refines proposals")
        with torch.no_grad(), autocast(self.cfg):
            return self.model([given])[0]["instances"].to("cpu")


def _ground_camera(
    cfg: CfgNode, checkpoint: dict[str, Any], given: Camera | Path | str | None
) -> Camera | None:
    if cfg.MODEL.BOX_TYPE != "ground":
        if given is not None:
            raise InputError("Only OmniDRL takes a camera")
        return None
    if given is None:
        if "camera" not in checkpoint:
            raise InputError("The checkpoint holds no camera. Give one as `camera`.")
        return parse_camera(checkpoint["camera"])
    return given if isinstance(given, Camera) else load_camera(given)
