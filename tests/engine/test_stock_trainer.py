"""The manual's script for detectron2's own trainer, as it is written there."""

import json
import re
from pathlib import Path

import pytest

from omni_d2 import Predictor

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("config", "data"), [("gscnn/r18_fast", "scenes"), ("omnidrl/fast", "mirror_scenes")]
)
def test_it_trains_and_scores(config, data, small, request, tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    (script,) = (block for block in blocks if "DefaultTrainer" in block)
    config, data = ROOT / f"configs/{config}.yaml", request.getfixturevalue(data)
    monkeypatch.setattr(
        "sys.argv", list(map(str, ["", config, data, *small, "OUTPUT_DIR", tmp_path]))
    )
    exec(script, namespace := {})
    logged = [json.loads(line) for line in (tmp_path / "metrics.json").read_text().splitlines()]
    assert {"total_loss", "bbox/AP50"} <= {key for line in logged for key in line}
    options = [*small, "MODEL.ROI_HEADS.NUM_CLASSES", str(len(namespace["mine"].classes))]
    predictor = Predictor(
        tmp_path / "model_final.pth", config, options, next(data.glob("camera.yaml"), None)
    )
    assert predictor(data / "test/00000.jpg").has("scores")
