"""The whole job on generated scenes: render, train, score and draw."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..config.loading import load_config
from ..detectors.predictor import Predictor
from ..errors import InputError
from ..io.images import encode_image, read_image
from ..io.output_folder import holds_files
from ..limits import SURE
from ..methods import method_of
from ..synth import GENERIC_MIRROR, write_people_scenes, write_scenes
from ..vis import draw_detections, draw_episode, draw_map
from .run import train_or_evaluate
from .run_folder import FINAL_MODEL, RunFolder

TRAIN_SCENES, TEST_SCENES, PICTURES = 160, 32, 6
_CONFIGS = {"gscnn": "configs/gscnn/r18_demo.yaml", "omnidrl": "configs/omnidrl/demo.yaml"}


def run_demo(output: Path, methods: Sequence[str], options: Sequence[str] = ()) -> list[Path]:
    """Run the demo in the folder `output`.

    Args:
        methods: "gscnn", "omnidrl" or both.
        options: KEY VALUE overrides of their configs.

    Returns:
        The folders with each method's model, scores and pictures.
    """
    configs = [
        load_config(_CONFIGS[method], ["OUTPUT_DIR", str(output / method), *options])
        for method in methods
    ]
    folders = [Path(cfg.OUTPUT_DIR) for cfg in configs]
    if len(set(folders)) < len(folders):
        raise InputError("Two methods cannot share an OUTPUT_DIR. Use --output, or --only.")
    for cfg, folder in zip(configs, folders, strict=True):
        data = _scenes(output / "data", mirror=method_of(cfg).finds_positions)
        train_or_evaluate(cfg, data)
        predictor = Predictor(folder / FINAL_MODEL)
        with RunFolder(folder) as results:
            for path in sorted((data / "test").glob("*.jpg"))[:PICTURES]:
                for suffix, picture in _pictures(predictor, read_image(path)).items():
                    name = f"pictures/{path.stem}{suffix}.png"
                    results.write(name, encode_image(picture, ".png"), "demo")
    return folders


def _scenes(home: Path, mirror: bool) -> Path:
    folder = home / ("mirror" if mirror else "panorama")
    if holds_files(folder):
        return folder
    if mirror:
        write_people_scenes(folder, TRAIN_SCENES, TEST_SCENES, GENERIC_MIRROR)
    else:
        write_scenes(folder, TRAIN_SCENES, TEST_SCENES, width=640)
    return folder


def _pictures(predictor: Predictor, image: np.ndarray) -> dict[str, np.ndarray]:
    found = predictor(image)
    pictures = {"": draw_detections(image, found, predictor.classes)}
    if predictor.detector.finds_positions:
        pictures["_map"] = draw_map(found)
        sure = (found.scores >= SURE).nonzero()[:, 0]
        if len(sure):
            longest = int(sure[found.steps[sure].argmax()])
            pictures["_episode"] = draw_episode(image, found, longest, predictor.camera)
    return pictures
