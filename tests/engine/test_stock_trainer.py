"""detectron2's own trainer and predictor, with the manual's script as it is written there."""

import json
import re
import shutil
from pathlib import Path

import pytest
import torch
from detectron2.config import get_cfg
from detectron2.engine import DefaultPredictor

from omni_d2 import Predictor, add_omni_config
from omni_d2.checkpoints import read_checkpoint
from omni_d2.cli import main
from omni_d2.data import read_image
from omni_d2.engine import load_config, train_or_evaluate
from omni_d2.errors import InputError
from omni_d2.geometry import wrapped_iou
from omni_d2.synth import CLASSES

ROOT = Path(__file__).parents[2]
EAGER = ["MODEL.OMNIDRL.SEEDS.LEAST_SCORE", "0", "MODEL.ROI_HEADS.SCORE_THRESH_TEST", "0"]


@pytest.fixture
def script(small, tmp_path, monkeypatch):
    def script(config, data, *options):
        blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
        (code,) = (block for block in blocks if "DefaultTrainer" in block)
        words = ["", config, data, *small, *EAGER, "OUTPUT_DIR", tmp_path / "stock", *options]
        monkeypatch.setattr("sys.argv", list(map(str, words)))
        exec(code, {})
        lines = (tmp_path / "stock/metrics.json").read_text().splitlines()
        return {key: value for line in lines for key, value in json.loads(line).items()}

    return script


@pytest.mark.parametrize(
    ("config", "data"),
    [
        ("gscnn/r18_fast.yaml", "scenes"),
        ("gscnn/r18_tiles.yaml", "scenes"),
        ("gscnn/r18_fisheye.yaml", "mirror_scenes"),
        ("omnidrl/fast.yaml", "mirror_scenes"),
    ],
)
def test_its_checkpoint_predicts_alone_and_it_scores_as_we_do(
    config, data, script, small, request, tmp_path
):
    """The test labels are made the model's own detections, so that any shift lowers the score."""
    data = shutil.copytree(request.getfixturevalue(data), tmp_path / "data")
    options = ["INPUT.TILE_SIZE", "64"] if "tiles" in config else []
    assert "total_loss" in script(config, data, *options)
    checkpoint = shutil.move(tmp_path / "stock/model_final.pth", tmp_path / "model.pth")
    assert main(["predict", str(checkpoint), str(data / "test"), "--output", str(tmp_path)]) == 0
    labels = json.loads((data / "test.json").read_text())
    labels["annotations"] = json.loads((tmp_path / "detections.json").read_text())
    assert labels["annotations"]
    (data / "test.json").write_text(json.dumps(labels))

    options += ["MODEL.WEIGHTS", str(checkpoint)]
    unchanged = ["SOLVER.BASE_LR", 0, "SOLVER.MAX_ITER", 1]
    theirs = script(config, data, *options, *unchanged)["bbox/AP50"]
    cfg = load_config(config, [*small, *EAGER, *options, "OUTPUT_DIR", str(tmp_path / "ours")])
    assert theirs == pytest.approx(
        train_or_evaluate(cfg, data, eval_only=True)["bbox"]["AP50"], abs=3
    )
    assert theirs > 80


def test_weights_alone_predict_with_their_config(trained, scenes, small, tmp_path):
    torch.save(
        {"model": read_checkpoint(trained / "model_final.pth").weights}, tmp_path / "bare.pth"
    )
    with pytest.raises(InputError, match="fits its view and anchors"):
        Predictor(tmp_path / "bare.pth", "gscnn/r18_fast.yaml", small)
    bare = Predictor(tmp_path / "bare.pth", trained / "config.yaml", ["DATASETS.TRAIN", "()"])
    image = scenes / "test/00000.jpg"
    assert bare.classes == [str(index) for index in range(len(CLASSES))]
    assert bare(image).scores.equal(Predictor(trained / "model_final.pth")(image).scores)


def default_predictor(folder):
    add_omni_config(cfg := get_cfg())
    cfg.merge_from_file(str(folder / "config.yaml"))
    cfg.MODEL.WEIGHTS = str(folder / "model_final.pth")
    return DefaultPredictor(cfg)


def test_default_predictor_takes_a_trained_config(trained, scenes):
    image = read_image(scenes / "test/00000.jpg")
    theirs = default_predictor(trained)(image)["instances"]
    ours = Predictor(trained / "model_final.pth")(image)
    assert theirs.image_size == ours.image_size
    assert wrapped_iou(ours.pred_boxes.tensor, theirs.pred_boxes.tensor, 256).amax(1).median() > 0.9


@pytest.mark.parametrize("config", ["gscnn/r18_fisheye.yaml", "omnidrl/fast.yaml"])
def test_default_predictor_is_refused_where_a_camera_is_needed(
    config, mirror_scenes, small, tmp_path
):
    options = [*small, "SOLVER.MAX_ITER", "1", "TEST.MAX_IMAGES", "1", "OUTPUT_DIR", str(tmp_path)]
    train_or_evaluate(load_config(config, options), mirror_scenes)
    with pytest.raises(InputError, match=r"Use omni_d2\.Predictor"):
        default_predictor(tmp_path)(read_image(mirror_scenes / "test/00000.jpg"))
