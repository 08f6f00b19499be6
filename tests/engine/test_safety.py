"""Signals, kills, full disks and divergence lose nothing, and no config runs code."""

import json
import os
import resource
import shutil
import signal

import pytest
import torch

from omni_d2.checkpoints.reading import read_checkpoint
from omni_d2.engine import Trainer, load_config, train_or_evaluate
from omni_d2.engine.run_folder import newest_readable
from omni_d2.errors import InputError, Stopped
from omni_d2.io.output_folder import OutputFolder


@pytest.fixture
def run(scenes, mirror_scenes, small, tmp_path):
    def run(*options, config="gscnn/r18_fast.yaml", folder="run", **flags):
        options = [*small, "OUTPUT_DIR", tmp_path / folder, "TEST.MAX_IMAGES", 1, *options]
        data = mirror_scenes if "omnidrl" in config else scenes
        return train_or_evaluate(load_config(config, list(map(str, options))), data, **flags)

    return run


@pytest.fixture
def at_step(monkeypatch):
    """Calls `action(trainer)` right after the optimizer's step of that number, once."""

    def at_step(number, action):
        actions, run_step = {number: action}, Trainer.run_step

        def step(trainer):
            run_step(trainer)
            actions.pop(trainer.iter + 1, bool)(trainer)

        monkeypatch.setattr(Trainer, "run_step", step)

    return at_step


@pytest.mark.parametrize(
    ("config", "number"),
    [("gscnn/r18_fast.yaml", signal.SIGINT), ("omnidrl/fast.yaml", signal.SIGTERM)],
)
def test_a_signal_saves_and_the_resumed_run_equals_a_straight_one(
    config, number, run, at_step, tmp_path, monkeypatch
):
    schedule = "SOLVER.MAX_ITER", 20, "SOLVER.CHECKPOINT_PERIOD", 99
    run(*schedule, config=config, folder="straight")
    monkeypatch.setattr("omni_d2.engine.loaders._threads", lambda cfg: 2)
    at_step(10, lambda _: os.kill(os.getpid(), number))
    with pytest.raises(Stopped, match="saved after step 10"):
        run(*schedule, config=config)
    run(*schedule, "SEED", -1, config=config, resume=True)
    models = (
        read_checkpoint(tmp_path / k / "model_final.pth").weights for k in ("straight", "run")
    )
    torch.testing.assert_close(*models, atol=0, rtol=0)


@pytest.mark.parametrize("step", [3, 4], ids=["loss", "weights"])
def test_divergence_leaves_the_last_good_checkpoint(step, run, at_step, tmp_path):
    at_step(step, lambda t: t.bare_model.roi_heads.box_head.fc1.weight.data.fill_(torch.nan))
    with pytest.raises(FloatingPointError, match=r"goes on from .*model_0000001\.pth"):
        run()
    assert [file.name for file in tmp_path.glob("run/*.pth")] == ["model_0000001.pth"]


def test_a_full_disk_leaves_the_last_good_checkpoint(run, at_step, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    at_step(3, lambda _: resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, limits[1])))
    try:
        with pytest.raises(OSError, match=r"Cannot write .*model_final\.pth"):
            run()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert newest_readable(tmp_path / "run").training["iteration"] == 1
    assert not list(tmp_path.glob("run/**/*partial*"))


def test_resuming_mends_what_a_kill_leaves(trained, run, tmp_path):
    shutil.copytree(trained, folder := tmp_path / "run")
    (folder / "model_final.pth").unlink()
    (folder / "last_checkpoint").unlink()
    with (folder / "metrics.json").open("a") as file:
        file.write('{"iteration": 4, "tot')
    run(resume=True)
    lines = (folder / "metrics.json").read_text().splitlines()
    assert [json.loads(line)["iteration"] for line in lines] == [3]
    assert (folder / "results.json").is_file()
    assert not list(folder.glob("earlier_run*"))


def test_two_runs_cannot_share_a_folder(run, tmp_path):
    with OutputFolder(tmp_path / "run"), pytest.raises(InputError, match="Another run"):
        run()


def test_changed_labels_change_the_next_scores(trained, scenes, small, tmp_path):
    shutil.copytree(scenes, data := tmp_path / "data")
    options = [
        *small,
        "OUTPUT_DIR",
        str(tmp_path),
        "MODEL.WEIGHTS",
        str(trained / "model_final.pth"),
    ]
    cfg = load_config("gscnn/r18_fast.yaml", options)
    assert train_or_evaluate(cfg, data, eval_only=True)["bbox"]["AP"] < 20
    document = json.loads((data / "test.json").read_text())
    document["annotations"] = json.loads((tmp_path / "coco_instances_results.json").read_text())
    (data / "test.json").write_text(json.dumps(document))
    assert train_or_evaluate(cfg, data, eval_only=True)["bbox"]["AP50"] > 90


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(30))


@pytest.mark.parametrize(
    ("base", "message"),
    [
        ("SEED: !!python/object/apply:os.mkdir [ran]", "constructor"),
        ("_BASE_: https://example.invalid/a.yaml", "should be a file"),
        ("_BASE_: config.yaml", "its own _BASE_"),
        ("_BASE_: lazy.py", "could run code"),
        (ALIASES, "aliases"),
    ],
)
def test_a_configs_base_is_plain_local_yaml(base, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "base.yaml").write_text(base)
    (tmp_path / "config.yaml").write_text("_BASE_: base.yaml")
    with pytest.raises(InputError, match=message):
        load_config("config.yaml")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("change", [("MODEL.BACKBONE.FREEZE_AT", 0), ("SOLVER.OPTIMIZER", "SGD")])
def test_momentum_is_never_given_to_other_parameters(change, trained, run, tmp_path):
    shutil.copytree(trained, tmp_path / "run")
    with pytest.raises(InputError, match="Repeat its overrides"):
        run(*change, "SOLVER.MAX_ITER", 5, resume=True)


def test_extending_a_finished_run_keeps_its_final_model(trained, run, tmp_path):
    shutil.copytree(trained, tmp_path / "run")
    run("SOLVER.MAX_ITER", 5, resume=True)
    kept = tmp_path / "run/model_0000003.pth"
    assert kept.read_bytes() == (trained / "model_final.pth").read_bytes()


def test_a_damaged_image_does_not_end_a_run(scenes, small, tmp_path):
    shutil.copytree(scenes, data := tmp_path / "data")
    for file in data.glob("*/00001.jpg"):
        file.write_bytes(file.read_bytes()[:2000])
    cfg = load_config("gscnn/r18_fast.yaml", [*small, "OUTPUT_DIR", str(tmp_path)])
    assert train_or_evaluate(cfg, data)["bbox"]["AP"] >= 0
    assert (tmp_path / "log.txt").read_text().count("00001.jpg: it is damaged") >= 2


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def test_a_checkpoint_with_a_flipped_bit_is_refused(trained, tmp_path):
    flip_a_bit(shutil.copy(trained / "model_final.pth", tmp_path / "model.pth"))
    with pytest.raises(InputError, match=r"damaged .*CRC"):
        read_checkpoint(tmp_path / "model.pth")


@pytest.mark.parametrize("damage", [flip_a_bit, lambda path: os.truncate(path, 10**6)])
def test_resuming_goes_back_to_the_last_checkpoint_that_is_whole(damage, trained, run, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "run")
    damage(folder / "model_final.pth")
    damaged = (folder / "model_final.pth").read_bytes()
    with pytest.raises(InputError, match="damaged"):
        run(eval_only=True)
    run(resume=True)
    models = (read_checkpoint(each / "model_final.pth").weights for each in (trained, folder))
    torch.testing.assert_close(*models, atol=0, rtol=0)
    assert (folder / "model_final.pth.damaged").read_bytes() == damaged


def test_a_run_whose_checkpoints_are_all_damaged_does_not_start_again(trained, run, tmp_path):
    for file in shutil.copytree(trained, tmp_path / "run").glob("*.pth"):
        flip_a_bit(file)
    with pytest.raises(InputError, match="no other checkpoint"):
        run(resume=True)
