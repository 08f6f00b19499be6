"""Training for a time, and validation."""

import json
import math
import os
import shlex
import shutil
import signal
from itertools import pairwise
from types import SimpleNamespace

import pytest
import torch
from detectron2.data import MetadataCatalog
from detectron2.solver import build_lr_scheduler

from omni_d2 import Predictor
from omni_d2.checkpoints import read_checkpoint
from omni_d2.cli import main
from omni_d2.engine import Trainer, load_config, loaders, train_or_evaluate, validation_sets
from omni_d2.engine.run_folder import checkpoints_in
from omni_d2.engine.schedule import Schedule
from omni_d2.engine.solver import rate_factor
from omni_d2.engine.validation import Validation
from omni_d2.errors import InputError, Stopped

FAST = "gscnn/r18_fast.yaml"


@pytest.fixture
def run(scenes, small, tmp_path):
    def run(*options, config=FAST, data=scenes, **flags):
        own = "OUTPUT_DIR", tmp_path / "run", "TEST.MAX_IMAGES", 1, "SOLVER.CHECKPOINT_PERIOD", 99
        cfg = load_config(config, list(map(str, [*small, *own, *options])))
        return train_or_evaluate(cfg, data, **flags)

    return run


@pytest.fixture
def clock(monkeypatch):
    """Each step takes the next of `clock.steps` seconds. Ctrl-C comes in the step `stop_in`."""
    clock, run_step = SimpleNamespace(now=0.0, steps=[], stop_in=0, seen=[]), Trainer.run_step

    def step(trainer):
        learner = getattr(trainer.bare_model, "learner", None)
        clock.seen.append(learner.level if learner else trainer.optimizer.param_groups[-1]["lr"])
        run_step(trainer)
        clock.now += clock.steps[trainer.iter] if clock.steps else 0
        if trainer.iter + 1 == clock.stop_in:
            os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(Trainer, "run_step", step)
    for module in ("trainer", "validation"):
        fake = SimpleNamespace(perf_counter=lambda: clock.now)
        monkeypatch.setattr(f"omni_d2.engine.{module}.time", fake)
    return clock


@pytest.fixture
def spare_one(monkeypatch):
    """A set of three or four images holds one out."""
    monkeypatch.setattr(validation_sets, "_HELD_SHARE", 0.3)
    monkeypatch.setattr(validation_sets, "_SHORTEST_STRETCH", 1)
    monkeypatch.setattr(validation_sets, "_class_counts", lambda records: {0: len(records)})


def logged(folder, key):
    lines = map(json.loads, (folder / "metrics.json").read_text().splitlines())
    return {line["iteration"] + 1: line[key] for line in lines if key in line}


def frames(count, category=lambda index: 0):
    return [
        {
            "file_name": f"/video/frame_{index}.jpg",
            "annotations": [{"category_id": category(index)}],
        }
        for index in range(count)
    ]


@pytest.mark.parametrize("name", ["WarmupCosineLR", "WarmupMultiStepLR"])
def test_the_rates_by_steps_are_detectron2s(name):
    options = f"SOLVER.LR_SCHEDULER_NAME {name} SOLVER.MAX_ITER 700 SOLVER.STEPS (300,500)"
    cfg, optimizer = load_config(FAST, options.split()), torch.optim.SGD([torch.ones(1)], 1.0)
    scheduler = build_lr_scheduler(cfg, optimizer)
    for step in range(700):
        assert rate_factor(cfg, step / 700, 700) == optimizer.param_groups[0]["lr"]
        optimizer.step()
        scheduler.step()


def test_a_timed_run_follows_a_machine_that_slows_down_and_resumes(run, clock, tmp_path):
    clock.steps, clock.stop_in = [5, 5, 5, 15, 15, 10, 10, 10], 4
    options = "SOLVER.WARMUP_ITERS", 1, "SOLVER.BASE_LR", 0.001, "TEST.VALIDATIONS", 0
    with pytest.raises(Stopped):
        run(*options, "SOLVER.MINUTES", 1)
    clock.now += 1000
    run(*options, resume=True)
    cosine = [0.0005 * (1 + math.cos(math.pi * seconds / 60)) for seconds in (5, 10, 15, 30, 45)]
    assert clock.seen[1:] == pytest.approx(cosine)
    assert read_checkpoint(tmp_path / "run/model_final.pth").training["seconds"] == 55
    assert "reached 6 steps" in (tmp_path / "run/log.txt").read_text()


def test_resuming_with_another_time():
    def resumed(minutes, **changes):
        state = {"iteration": 9, "seconds": 58.0, "minutes": 1.0, "is_over": True} | changes
        cfg = load_config(FAST, ["SOLVER.MINUTES", str(minutes)])
        return Schedule(cfg, {key: value for key, value in state.items() if value is not None})

    assert resumed(1).is_over
    assert resumed(1, seconds=61.0).is_over
    assert (resumed(2).is_over, resumed(2).progress) == (False, 58 / 120)
    with pytest.raises(InputError, match=r"has trained for 0\.967 minutes"):
        resumed(0.5)
    with pytest.raises(InputError, match="kept no time"):
        resumed(1, seconds=None)
    with pytest.raises(InputError, match="0 or more"):
        resumed(-1)


def test_omnidrl_explores_by_the_clock_and_validates_with_its_camera(
    run, clock, spare_one, mirror_scenes, tmp_path
):
    clock.steps = [6, 6, 18, 20, 20]
    levels = "MODEL.OMNIDRL.EXPLORATION_LEVELS", [1.0, 0.2], "MODEL.OMNIDRL.EXPLORATION_SHARE", 0.5
    timed = "SOLVER.MINUTES", 1, "TEST.VALIDATIONS", 2
    run(*levels, *timed, config="omnidrl/fast.yaml", data=mirror_scenes)
    assert clock.seen == pytest.approx([1 - 0.8 * seconds / 30 for seconds in (0, 6, 12, 30)])
    assert list(logged(tmp_path / "run", "val/AP")) == [3, 4]
    held, whole = (MetadataCatalog.get(x).as_dict() for x in ("omni_d2_validation", "data_train"))
    assert held | {"name": "data_train"} == whole


def test_held_out_frames_are_a_few_stretches_whatever_their_order():
    held = validation_sets.held_out(frames(2000)[::-1])
    numbers = [int(record["file_name"][13:-4]) for record in held]
    assert len(numbers) == 64
    assert sum(b - a > 1 for a, b in pairwise(numbers)) == 3
    assert held == validation_sets.held_out(frames(2000))
    assert len(validation_sets.held_out(frames(400))) == 24
    assert validation_sets.held_out(frames(124)) == []

    barred = held[0]["file_name"]
    assert validation_sets.held_out(frames(2000), [barred]) == held[1:]
    with_a_rare_class = frames(2000, lambda index: int(index == numbers[0]))
    assert validation_sets.held_out(with_a_rare_class) == held[16:]


def test_a_val_split_is_used_and_changes_no_weight(run, trained, scenes, tmp_path):
    data = shutil.copytree(scenes, tmp_path / "data")
    shutil.copytree(data / "test", data / "val")
    (data / "val.json").write_text((data / "test.json").read_text().replace("test/", "val/"))
    run("TEST.VALIDATIONS", 2, data=data)
    assert "Validation is on data_val" in (tmp_path / "run/log.txt").read_text()
    assert list(logged(tmp_path / "run", "val/AP75")) == [2, 4]
    models = (read_checkpoint(x / "model_final.pth").weights for x in (trained, tmp_path / "run"))
    torch.testing.assert_close(*models, atol=0, rtol=0)


def test_the_best_model_outlasts_a_resume_and_a_new_run(
    run, clock, spare_one, scenes, tmp_path, monkeypatch
):
    folder, scores, read = tmp_path / "run", iter([10.0, 30.0, 20.0, 25.0]), set()
    watched, build_mapper = set(), loaders.build_mapper

    def score(self, records):
        watched.update(record["file_name"] for record in records)
        return dict.fromkeys(("AP", "AP50", "AP75"), next(scores))

    def noting_mapper(cfg, is_train):
        mapper = build_mapper(cfg, is_train)
        return lambda record, rng: read.add(record["file_name"]) or mapper(record, rng)

    monkeypatch.setattr(Validation, "_score", score)
    monkeypatch.setattr(loaders, "build_mapper", noting_mapper)
    clock.stop_in = 2
    with pytest.raises(Stopped):
        run("TEST.VALIDATIONS", 4)
    run("TEST.VALIDATIONS", 4, resume=True)
    assert (len(read), len(watched), read & watched) == (2, 1, set())
    assert logged(folder, "val/AP") == {1: 10, 2: 30, 3: 20, 4: 25}
    best, second = (read_checkpoint(folder / f"model_{x}.pth") for x in ("best", "0000001"))
    torch.testing.assert_close(best.weights, second.weights, atol=0, rtol=0)
    assert folder / "model_best.pth" not in checkpoints_in(folder)
    assert Predictor(folder / "model_best.pth")(scenes / "test/00000.jpg").image_size == (128, 256)

    ending = (folder / "log.txt").read_text().splitlines()[-1]
    assert "25.0 AP on validation. Step 2 had 30.0" in ending
    assert main(shlex.split(ending.partition("To score it: omni-d2")[2])) == 0
    assert (folder / "eval_1/results.json").is_file()
    run("SOLVER.MAX_ITER", 1, "TEST.VALIDATIONS", 0)
    assert list(folder.glob("**/model_best.pth")) == [folder / "earlier_run_1/model_best.pth"]


def test_a_run_that_held_nothing_out_resumes_exactly(run, trained, spare_one, tmp_path):
    (folder := tmp_path / "run").mkdir()
    state = torch.load(trained / "model_0000001.pth")
    for key in ("seconds", "minutes", "is_over", "holds_out"):
        del state[key]
    torch.save(state, folder / "model_0000001.pth")
    run("TEST.VALIDATIONS", 4, resume=True)
    models = (read_checkpoint(x / "model_final.pth").weights for x in (trained, folder))
    torch.testing.assert_close(*models, atol=0, rtol=0)


@pytest.mark.parametrize(
    ("name", "message"), [("data_test", "also tested on"), ("other", "no such data set")]
)
def test_validation_is_never_on_a_test_set(name, message, run):
    with pytest.raises(InputError, match=message):
        run("TEST.VALIDATIONS", 2, "DATASETS.VAL", (name,))
