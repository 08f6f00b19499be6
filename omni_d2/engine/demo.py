"""The whole job on generated scenes: render, train, score and draw."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..io.images import read_image, write_image
from ..synth import GENERIC_MIRROR, write_people_scenes, write_scenes
from ..vis import draw_detections, draw_episode, draw_map
from .predictor import Predictor
from .run import train_or_evaluate
from .settings import load_config

TRAIN_SCENES, TEST_SCENES, PICTURES = 160, 32, 6
_CONFIGS = {"gscnn": "configs/gscnn/r18_demo.yaml", "omnidrl": "configs/omnidrl/demo.yaml"}


def run_demo(output: Path, methods: Sequence[str], options: Sequence[str] = ()) -> list[Path]:
    """Returns the folders with each method's model, scores and pictures."""
    configs = [
        load_config(_CONFIGS[method], ["OUTPUT_DIR", str(output / method), *options])
        for method in methods
    ]
    if len(set(folders := [Path(cfg.OUTPUT_DIR) for cfg in configs])) < len(folders):
        raise InputError("Two methods cannot share an OUTPUT_DIR. Use --output, or --only.")
    for cfg, folder in zip(configs, folders, strict=True):
        data = _scenes(output / "data", mirror=cfg.MODEL.BOX_TYPE == "ground")
        train_or_evaluate(cfg, data)
        predictor = Predictor(folder / "model_final.pth")
        for path in sorted((data / "test").glob("*.jpg"))[:PICTURES]:
            for suffix, picture in _pictures(predictor, read_image(path)).items():
                write_image(folder / "pictures" / f"{path.stem}{suffix}.png", picture)
    return folders


def _scenes(home: Path, mirror: bool) -> Path:
    if (folder := home / ("mirror" if mirror else "panorama")).exists():
        return folder
    if mirror:
        write_people_scenes(folder, TRAIN_SCENES, TEST_SCENES, GENERIC_MIRROR)
    else:
        write_scenes(folder, TRAIN_SCENES, TEST_SCENES, width=640)
    return folder


def _pictures(predictor: Predictor, image: np.ndarray) -> dict[str, np.ndarray]:
    found = predictor(image)
    pictures = {"": draw_detections(image, found, predictor.classes)}
    if predictor.finds_people:
        pictures["_map"] = draw_map(found)
        if len(sure := (found.scores >= 0.5).nonzero()[:, 0]):
            longest = int(sure[found.steps[sure].argmax()])
            pictures["_episode"] = draw_episode(image, found, longest, predictor.camera)
    return pictures
