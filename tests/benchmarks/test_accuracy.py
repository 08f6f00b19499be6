import json
import shutil
from pathlib import Path

import pytest

from omni_d2.benchmarks import accuracy
from omni_d2.cli import main
from omni_d2.engine.run_folder import RECORD, SCORES, RunFolder
from omni_d2.reproduce import runs

AP = {"gscnn": [30, 34, 38], "twin": [20, 22, 24], "planar": [29, 31, 33]}


@pytest.fixture
def calls(monkeypatch):
    """The names of the runs, which take place in this process."""
    calls = []

    def each(at_once, work, jobs, keep):
        for job in jobs:
            calls.append(job.name)
            keep(job, work(job))

    monkeypatch.setattr(runs, "_each", each)
    return calls


@pytest.fixture
def given_scores(monkeypatch):
    """In place of training, each run writes its figure of `AP`."""

    def train(cfg, data, resume):
        path = Path(cfg.OUTPUT_DIR)
        scores = dict.fromkeys(("AP", "AP50", "AP75"), AP[path.parent.name][cfg.SEED])
        with RunFolder(path) as folder:
            folder.write("metrics.json", b'{"iteration": 99}\n', RECORD)
            folder.write_json("results.json", {"bbox": scores}, SCORES)

    monkeypatch.setattr(runs, "train_or_evaluate", train)


def benchmark(output, line, *words):
    return main(["benchmark", "accuracy", "--output", *map(str, [output, *line.split(), *words])])


def test_a_timed_run_is_scored_plain_and_turned(calls, scenes, small, tmp_path):
    options = small[: small.index("SEED")]
    line = f"--data {scenes} --minutes 0.001 --seeds 1 --models twin --one-rotation --set"
    assert benchmark(tmp_path, line, *options) == 0
    plain, turned = json.loads((tmp_path / "accuracy.json").read_text())["scores"]
    results = json.loads((tmp_path / calls[0] / "results.json").read_text())
    assert plain["AP50"]["mean"] == results["bbox"]["AP50"]
    assert turned["AP50"]["mean"] == results["rotated_bbox"]["AP50"]
    log = (tmp_path / calls[0] / "log.txt").read_text()
    assert f"reached {plain['steps']['mean']} steps" in log


def test_a_rerun_adds_what_is_missing_and_mixes_nothing(
    calls, given_scores, scenes, tmp_path, monkeypatch, capsys
):
    a, b = (shutil.copytree(scenes, tmp_path / name) for name in "ab")
    output, data = tmp_path / "out", f"--data {a} {b}"
    monkeypatch.setitem(accuracy.MODELS, "planar", "laptop/faster_rcnn_plus.yaml")
    assert benchmark(output, f"{data} --seeds 2 --models gscnn twin") == 0
    assert calls == [f"{x}/{m}/seed{n}" for n in (0, 1) for x in "ab" for m in ("gscnn", "twin")]
    calls.clear()
    assert benchmark(output, f"--data {a}") == 0
    assert calls == [
        *("a/planar/seed0", "a/planar/seed1"),
        *("a/gscnn/seed2", "a/twin/seed2", "a/planar/seed2"),
    ]
    document = json.loads((output / "accuracy.json").read_text())
    assert document["scores"][0]["AP"] == {"mean": 34, "spread": 4, "values": AP["gscnn"]}
    assert {(x["set"], x["model"]): x["AP75"]["mean"] for x in document["leads"]} == {
        ("a", "planar"): 3,
        ("a", "twin"): 12,
        ("b", "twin"): 11,
        ("mean over the sets", "twin"): 11,
    }
    assert "34.0 ± 4.0" in capsys.readouterr().out

    calls.clear()
    assert benchmark(output, f"--data {b} --models planar --minutes 5") == 2
    assert "other --minutes" in capsys.readouterr().err
    monkeypatch.setitem(accuracy._TWIN_OPTIONS, "a", "INPUT.WIDTH 320")
    assert benchmark(output, f"--data {a} --models gscnn") == 2
    assert "other INPUT.WIDTH" in capsys.readouterr().err
    (b / "test.json").write_text((b / "train.json").read_text())
    assert benchmark(output, f"--data {b}") == 2
    assert not calls
    shutil.rmtree(output / "a/twin")
    assert benchmark(output, f"--data {a} --seeds 1") == 0
    assert calls == ["a/twin/seed0"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "missing: robocup at"),
        ("--sets nothing", "no nothing.yaml"),
        ("--data DATA --models other", "no model other"),
        ("--data DATA --set SEED 1", "decide SEED"),
        ("--data DATA --minutes 0", "above 0"),
    ],
)
def test_what_is_wrong_is_said(line, message, scenes, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    assert benchmark(tmp_path / "out", line.replace("DATA", str(scenes))) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
