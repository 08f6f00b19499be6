import json
import subprocess
import sys

import pytest

from omni_d2.cli import main
from omni_d2.data import read_image
from omni_d2.engine import demo


def test_check_counts_whu(real_data, capsys):
    assert main(["check", str(real_data / "whu"), "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["images"] == 600
    assert summary["objects"] == {
        "light": 1777,
        "crosswalk": 867,
        "warning_line": 355,
        "car": 2059,
        "traffic_sign": 578,
    }
    assert [problem["kind"] for problem in summary["problems"]].count("missing image") == 596


def test_synth_then_check(tmp_path, capsys):
    assert main(["synth", str(tmp_path), "--train", "2", "--test", "1", "--width", "128"]) == 0
    assert main(["check", str(tmp_path)]) == 0
    assert "train: 2, 2 usable" in capsys.readouterr().out


def test_check_draws_the_labels(mirror_scenes, tmp_path):
    assert main(["check", str(mirror_scenes), "--draw", str(tmp_path), "--samples", "2"]) == 0
    first, _ = sorted(tmp_path.glob("*.jpg"))
    originals = mirror_scenes.glob(f"*/{first.name.rpartition('_')[2]}")
    changes = [
        abs(read_image(first).astype(int) - read_image(each)).max(2) > 60 for each in originals
    ]
    assert 0.005 < min(change.mean() for change in changes) < 0.3


def test_without_detectron2_the_message_says_how_to_get_it():
    script = """
import sys
class Hide:
    def find_spec(name, *_):
        if name == "detectron2":
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Hide)
from omni_d2.cli import main
sys.exit(main(["demo"]))
"""
    done = subprocess.run([sys.executable, "-c", script], text=True, capture_output=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "conda install -c conda-forge detectron2" in done.stderr


def test_the_demo_leaves_a_model_scores_and_pictures(small, tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "TRAIN_SCENES", 2)
    monkeypatch.setattr(demo, "TEST_SCENES", 1)
    assert main(["demo", "--output", str(tmp_path), *small]) == 0
    for file in ("model_final.pth", "results.json", "pictures/00000.png"):
        assert (tmp_path / "gscnn" / file).is_file()
        assert (tmp_path / "omnidrl" / file).is_file()
    assert (tmp_path / "gscnn/log.txt").read_text().count("Scores on") == 1
    assert (tmp_path / "omnidrl/pictures/00000_map.png").is_file()
    assert (tmp_path / "data/panorama/train.json").is_file()
    assert (tmp_path / "data/mirror/camera.yaml").is_file()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check nowhere", "no data set at nowhere"),
        ("synth new --width 3", "should be 64 to 8192"),
        ("synth new --people photos", "need --camera"),
        ("synth new --camera nothing.yaml", "no camera file at nothing.yaml"),
        ("synth new --camera mirror --people nowhere", "no folder at nowhere"),
        ("reproject nowhere new --to 64x32", "no data set at nowhere"),
        ("convert nowhere new", "no data set at nowhere"),
        ("predict x.pth nowhere", "no image, video or folder at nowhere"),
        ("predict x.pth . --min-score 50", "from 0 to 1"),
        ("benchmark nothing", "no benchmark nothing"),
        ("train --config-file nothing.yaml", "no config file"),
        ("train --config-file configs/gscnn/r18_fast.yaml", "Give --data"),
        ("train --config-file configs/gscnn/r18_fast.yaml --eval-only", "needs MODEL.WEIGHTS"),
        ("train --config-file configs/gscnn/r18_fast.yaml MODEL.WEIGHTS x.pth", "no weights at"),
    ],
)
def test_bad_input_gets_a_message(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("omni_d2.cli, omni_d2.labels", "torch"),
        ("omni_d2.geometry, omni_d2.spherical", "detectron2 e3nn"),
    ],
)
def test_imports_are_lazy(modules, unwanted):
    script = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not set(unwanted.split()) & set(loaded)
