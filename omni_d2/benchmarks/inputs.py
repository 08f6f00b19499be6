"""Generated inputs, for when none are given."""

from pathlib import Path

import cv2
import numpy as np
import torch
from detectron2.config import CfgNode, get_cfg
from detectron2.modeling import build_model

from ..config.libraries import quieten_libraries
from ..config.loading import find_config
from ..data import read_image, write_image
from ..synth import write_scenes
from .measure import Setup

R50_FPN = "COCO-Detection/faster_rcnn_R_50_FPN_3x.yaml"
_SIZE_4K = (3840, 1920)
_SCENES = 4


def panoramas(setup: Setup, count: int) -> Path:
    """The folder of `setup`'s --data, or of `count` 4K images: a few noisy scenes, turned."""
    if setup.data:
        return setup.data
    if not (scenes := setup.scratch / "scenes").exists():
        write_scenes(scenes, _SCENES, 0, width=1280)
    if not (folder := setup.scratch / f"panoramas_{count}").exists():
        noise = np.random.default_rng(0).integers(8, size=(*_SIZE_4K[::-1], 3), dtype=np.uint8)
        for first, file in enumerate(sorted(scenes.glob("train/*.jpg"))):
            image = cv2.add(cv2.resize(read_image(file), _SIZE_4K), noise)
            for number in range(first, count, _SCENES):
                write_image(folder / f"{number:04d}.jpg", np.roll(image, 97 * number, axis=1))
    return folder


def stock_config(file: Path | str, weights: Path | str, device: str) -> CfgNode:
    """detectron2's own config from `file`, for these `weights` on that `device`."""
    quieten_libraries()
    cfg = get_cfg()
    cfg.merge_from_file(str(find_config(file)), allow_unsafe=False)
    cfg.MODEL.WEIGHTS, cfg.MODEL.DEVICE = str(weights), device
    return cfg


def untrained_r50(setup: Setup) -> Path:
    """A file in the scratch folder of `setup`, with R50-FPN weights that give finite outputs.

    They cannot tell background, so no proposal is filtered out.
    """
    if not (file := setup.scratch / "r50.pth").exists():
        weights = build_model(stock_config(R50_FPN, "", "cpu")).state_dict()
        for name in (
            name
            for name in weights
            if name.endswith(("conv3.norm.weight", "stem.conv1.norm.weight"))
        ):
            weights[name] *= 0.02
        torch.save({"model": weights}, file)
    return file
