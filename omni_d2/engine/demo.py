"""The whole job on generated scenes: render, train, score and draw."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..data.images import read_image, write_image
from ..data.scenes import write_scenes
from ..vis import draw_detections
from .predictor import Predictor
from .run import train_or_evaluate
from .settings import load_config

TRAIN_SCENES, TEST_SCENES, PICTURES = 160, 32, 6


def run_demo(output: Path, options: Sequence[str] = ()) -> Path:
    """Returns the folder with the model, its scores and the pictures."""
    cfg = load_config(
        "configs/gscnn/r18_demo.yaml", ["OUTPUT_DIR", str(output / "gscnn"), *options]
    )
    data, folder = output / "data" / "panorama", Path(cfg.OUTPUT_DIR)
    if not data.exists():
        data.parent.mkdir(parents=True, exist_ok=True)
        # Rendered aside, so that an interruption leaves no half data set for the next run.
        with tempfile.TemporaryDirectory(dir=data.parent) as scratch:
            write_scenes(Path(scratch, data.name), TRAIN_SCENES, TEST_SCENES, width=640)
            Path(scratch, data.name).rename(data)
    train_or_evaluate(cfg, data)
    predictor = Predictor(folder / "model_final.pth")
    for path in sorted((data / "test").glob("*.jpg"))[:PICTURES]:
        image = read_image(path)
        picture = draw_detections(image, predictor(image), predictor.classes)
        write_image(folder / "pictures" / f"{path.stem}.png", picture)
    return folder
