"""No command replaces, moves or deletes a file that it did not write, or reads one that it did."""

import json
import random
import shutil
from pathlib import Path

import pytest

from omni_d2.cli import main
from omni_d2.engine import demo
from omni_d2.labels import load_dataset
from omni_d2.reproduce import runs

TRAIN = "train --config-file config.yaml --data data"
# Two command lines each, which write into the current folder.
COMMANDS = {
    "train": (f"{TRAIN} OPTIONS", f"{TRAIN} --resume OPTIONS SOLVER.MAX_ITER 3"),
    "train twice": (f"{TRAIN} OPTIONS",) * 2,
    "score": (f"{TRAIN} OPTIONS", f"{TRAIN} --eval-only OPTIONS MODEL.WEIGHTS MODEL"),
    "predict": ("predict MODEL data/test --output .", "predict MODEL . --output ."),
    "evaluate": ("evaluate MODEL --data data --output .",) * 2,
    "label": ("label MODEL data/test --output new --sure 0",) * 2,
    "check": ("check data --draw .",) * 2,
    "convert": ("convert data new --to yolo", "convert data new --to voc"),
    "reproject": ("reproject data new --to 64x32",) * 2,
    "synth": ("synth new --train 1 --test 1 --width 64",) * 2,
    "demo": ("demo --only gscnn --output . QUICK",) * 2,
    "reproduce": ("reproduce omnidrl --data mirror --budget 10s --output . --set STUDY",) * 2,
}


def in_this_process(study, work, jobs, keep=lambda *_: None):
    for job in jobs:
        keep(job, work(job))


@pytest.fixture
def run(scenes, mirror_scenes, trained, small, monkeypatch):
    """Runs a command line in a folder that it fills with the inputs."""
    monkeypatch.setattr(demo, "TRAIN_SCENES", 1)
    monkeypatch.setattr(demo, "TEST_SCENES", 1)
    monkeypatch.setattr(runs, "seconds_per_step", lambda cfg, data: 10.0)
    monkeypatch.setattr(runs, "_each", in_this_process)
    monkeypatch.setattr("omni_d2.reproduce.omnidrl._CONFIGS", {"Ours": "paper_single_task"})
    pairs = dict(zip(small[::2], small[1::2], strict=True)) | {"TEST.MAX_IMAGES": "1"}
    free = {key: value for key, value in pairs.items() if not key.startswith(("SEED", "SOLVER."))}
    quick = pairs | {"SOLVER.MAX_ITER": "2", "SOLVER.CHECKPOINT_PERIOD": "1"}
    words = {
        "OPTIONS": [*sum(quick.items(), ()), "OUTPUT_DIR", "."],
        "QUICK": sum(quick.items(), ()),
        "STUDY": sum(free.items(), ()),
        "MODEL": [str(trained / "model_final.pth")],
    }

    def run(line, folder):
        if not folder.exists():
            shutil.copytree(scenes, folder / "data")
            shutil.copytree(mirror_scenes, folder / "mirror")
            base = Path(__file__).parents[1] / "configs/gscnn/r18_fast.yaml"
            (folder / "config.yaml").write_text(f"_BASE_: {base}\n")
        monkeypatch.chdir(folder)
        return main([part for word in line.split() for part in words.get(word, [word])])

    return run


def files_of(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in paths if ".omni_d2" not in path.parts}


def plant(folder, names, model, rng):
    """A user's file under each name: noise, or a near copy of what we would write there."""
    planted = {}
    for name in names:
        like_ours = (model / name).read_bytes() if (model / name).is_file() else b"{}"
        if name.suffix == ".jpg" or rng.random() < 0.5:
            content = like_ours + b" " if name.suffix in (".jpg", ".pth") else b" " + like_ours
        else:
            content = rng.randbytes(rng.randrange(1, 99))
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        planted[name] = content
    return planted


@pytest.mark.parametrize("command", COMMANDS)
def test_a_users_files_under_our_own_names_stay_as_they_are(command, run, tmp_path):
    first, again = COMMANDS[command]
    run("check data", model := tmp_path / "model")
    inputs = {name: (model / name).read_bytes() for name in files_of(model)}
    assert run(first, model) == 0
    run(again, model)
    ours = sorted(files_of(model) - inputs.keys())
    assert ours

    for seed in range(3):
        rng, folder = random.Random(f"{command} {seed}"), tmp_path / str(seed)
        run("check data", folder)
        users = dict(inputs)
        for number, line in enumerate((first, again)):
            # With seed 0, every name is taken at once. With 1, only after the first command.
            share = [(1, 0), (0, 1), (0.3, 0.3)][seed][number]
            taken = [name for name in ours if rng.random() < share and name not in users]
            users |= plant(folder, taken, model, rng)
            assert run(line, folder) in (0, 1, 2)
            assert [name for name in users if (folder / name).read_bytes() != users[name]] == []


def test_training_goes_on_beside_the_users_config_metrics_and_results(run, tmp_path):
    run("check data", tmp_path := tmp_path / "project")
    for name in ("metrics.json", "results.json"):
        (tmp_path / name).write_text('{"mine": 1}\n')
    assert run(f"{TRAIN} OPTIONS", tmp_path) == 0
    assert run(f"{TRAIN} --resume OPTIONS SOLVER.MAX_ITER 3", tmp_path) == 0
    assert "AP50" in json.loads(Path("results_2.json").read_text())["bbox"]
    assert Path("metrics_2.json").read_text().count("total_loss") == 2
    assert "MAX_ITER: 3" in Path("config_2.yaml").read_text()


def test_scoring_again_keeps_the_runs_scores(run, tmp_path):
    run(f"{TRAIN} OPTIONS", tmp_path := tmp_path / "project")
    before = {
        name: Path(name).read_bytes() for name in ("results.json", "coco_instances_results.json")
    }
    assert run(f"{TRAIN} --eval-only OPTIONS TEST.MAX_IMAGES 2", tmp_path) == 0
    assert before == {name: Path(name).read_bytes() for name in before}
    assert (
        len(
            {
                x["image_id"]
                for x in json.loads(Path("eval_1/coco_instances_results.json").read_text())
            }
        )
        == 2
    )


def test_drawn_pictures_and_copies_never_count_as_training_images(run, tmp_path):
    assert run("convert data yolo --to yolo", tmp_path / "project") == 0
    (flat := tmp_path / "flat").mkdir()
    for file in Path("yolo").glob("*/train/*"):
        shutil.copy(file, flat)
    (flat / "data.yaml").write_text("train: .\nnames: [a, b, c, d, e]")
    lines = ["check . --draw samples", "predict MODEL .", "reproject . views --to 64x32"]
    assert [run(line, flat) for line in [*lines, *lines[:2]]] == [0] * 5
    dataset = load_dataset(flat)
    assert sorted(image.path.name for image in dataset.images) == [
        "00000.jpg",
        "00001.jpg",
        "00002.jpg",
    ]
    assert len(list(flat.glob("output/predict/pictures/**/*.jpg"))) == 3
