"""Two processes on loopback."""

import json
import subprocess
import sys

import pytest
import torch

from omni_d2.cli import main

# `omni-d2 train`, and each process leaves its own weights.
SCRIPT = """
import sys, torch
from detectron2.utils import comm
from omni_d2.cli import main
from omni_d2.engine import run, validation_sets

def evaluate(cfg, model, description, evaluate=run.evaluate):
    torch.save(model.state_dict(), f"rank{comm.get_rank()}.pth")
    return evaluate(cfg, model, description)

run.evaluate = evaluate
validation_sets.held_out = lambda records, barred: records[:1]
if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
"""
TORCHRUN = [
    "-m",
    "torch.distributed.run",
    "--standalone",
    "--local-addr=127.0.0.1",
    "--nproc-per-node=2",
]


@pytest.mark.parametrize(
    ("config", "data", "before", "flags"),
    [
        ("gscnn/r18_fast.yaml", "scenes", TORCHRUN, ["--minutes", "0.02"]),
        ("omnidrl/fast.yaml", "mirror_scenes", [], ["--num-gpus", "2"]),
    ],
)
def test_they_end_with_one_model_and_score_as_one_process(
    config, data, before, flags, small, request, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.py").write_text(SCRIPT)
    given = ["--config-file", config, "--data", str(request.getfixturevalue(data))]
    options = [
        *small,
        "TEST.VALIDATIONS",
        "2",
        "MODEL.OMNIDRL.SEEDS.LEAST_SCORE",
        "0",
        "MODEL.ROI_HEADS.SCORE_THRESH_TEST",
        "0",
    ]
    command = [sys.executable, *before, "train.py", *flags, *given, *options, "OUTPUT_DIR", "two"]
    subprocess.run(command, check=True, timeout=240)
    torch.testing.assert_close(torch.load("rank0.pth"), torch.load("rank1.pth"), atol=0, rtol=0)
    assert (tmp_path / "two/model_best.pth").is_file()

    weights = "MODEL.WEIGHTS", "two/model_final.pth"
    assert main(["train", "--eval-only", *given, *options, *weights, "OUTPUT_DIR", "one"]) == 0
    one, two = (json.loads((tmp_path / k / "results.json").read_text()) for k in ("one", "two"))
    assert one["bbox"] == pytest.approx(two["bbox"], abs=1e-3)
    one, two = (
        json.loads((tmp_path / k / "coco_instances_results.json").read_text())
        for k in ("one", "two")
    )
    assert len({entry["image_id"] for entry in one}) == 2
    assert [x["score"] for x in one] == pytest.approx([x["score"] for x in two], abs=1e-4)
