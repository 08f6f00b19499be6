"""Detection on single images."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from detectron2.structures import Instances

from ..data import PanoramaMapper, read_image
from ..errors import InputError
from ..modeling import build_model
from .checkpoints import load_exactly
from .config_checks import check_against_training
from .hardware import autocast
from .progress import quieten_libraries
from .settings import load_config, restore_config
from .weights import read_checkpoint


class Predictor:
    """`Predictor(checkpoint)(image)` gives detectron2 `Instances`, in the image's own pixels.

    They have `pred_boxes`, `scores` and `pred_classes`, which index `classes`. A box on the seam
    has x2 past the image's width. A spherical-box model adds `pred_spherical_boxes`.

    Args:
        checkpoint: one of omni_d2's, or with `config` a stock one, which then runs without a seam.
        options: KEY VALUE overrides of the config.
    """

    def __init__(
        self, checkpoint: Path | str, config: Path | str | None = None, options: Sequence[str] = ()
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
        cfg.MODEL.WEIGHTS = str(checkpoint)
        numbered = [str(index) for index in range(cfg.MODEL.ROI_HEADS.NUM_CLASSES)]
        self.classes: list[str] = stored.get("classes", numbered)
        cfg.MODEL.ROI_HEADS.NUM_CLASSES = len(self.classes)
        self.cfg, self.model = cfg, build_model(cfg).eval()
        load_exactly(self.model, stored, checkpoint)
        self._mapper = PanoramaMapper(cfg, is_train=False)

    def __call__(self, image: Path | str | np.ndarray) -> Instances:
        """`image` is a path, or an 8-bit BGR array of shape [height, width, 3]."""
        if not isinstance(image, np.ndarray):
            image = read_image(image)
        if image.dtype != np.uint8 or image.shape[2:] != (3,) or image.size == 0:
            found = f"{image.dtype} {image.shape}"
            raise InputError(f"Expected a uint8 image of shape [height, width, 3], got {found}")
        with torch.no_grad(), autocast(self.cfg):
            return self.model([self._mapper.model_input(image)])[0]["instances"].to("cpu")
