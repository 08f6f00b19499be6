import json
import math
import shutil

import pytest
import torch
import yaml

from omni_d2 import Predictor
from omni_d2.checkpoints.reading import read_checkpoint
from omni_d2.data import read_image
from omni_d2.engine import load_config, train_or_evaluate
from omni_d2.engine.run_folder import RunFolder
from omni_d2.errors import InputError
from omni_d2.synth import CLASSES


@pytest.fixture
def run(scenes, small, tmp_path):
    def run(*options, data=scenes, **flags):
        options = [*small, "OUTPUT_DIR", tmp_path / "run", *options]
        cfg = load_config("configs/gscnn/r18_fast.yaml", list(map(str, options)))
        return train_or_evaluate(cfg, data, **flags)

    return run


def weights(folder, name="model_final.pth"):
    return read_checkpoint(folder / name).weights


def test_a_run_leaves_scores_and_a_whole_checkpoint(trained):
    scores = json.loads((trained / "results.json").read_text())["bbox"]
    assert {"AP", "AP50", "AP75", "AP50-car", "AP50@seam"} <= scores.keys()
    checkpoint = torch.load(trained / "model_final.pth", weights_only=True)
    assert (checkpoint["format_version"], checkpoint["classes"]) == (1, list(CLASSES))
    assert checkpoint["camera"] == {"model": "equirectangular", "latitude": [-90, 90]}


def test_the_predictor_needs_the_checkpoint_alone(trained, scenes, tmp_path):
    predictor = Predictor(shutil.copy(trained / "model_final.pth", tmp_path))
    path = scenes / "test" / "00000.jpg"
    found = predictor(path)
    assert (predictor.classes, found.image_size) == (list(CLASSES), (128, 256))
    assert len(found) > 0
    assert found.pred_boxes.tensor.equal(predictor(read_image(path)).pred_boxes.tensor)


def test_evaluation_alone_repeats_the_scores(trained, run, tmp_path):
    run("MODEL.WEIGHTS", trained / "model_final.pth", eval_only=True)
    assert (tmp_path / "run/results.json").read_text() == (trained / "results.json").read_text()


def test_resuming_keeps_the_optimizer_and_the_schedule(trained, run, tmp_path):
    (folder := tmp_path / "run").mkdir()
    shutil.copy(trained / "model_0000001.pth", folder)
    (folder / "last_checkpoint").write_text("model_0000001.pth")
    run(resume=True)
    resumed, straight = (
        read_checkpoint(each / "model_final.pth").training for each in (folder, trained)
    )
    assert resumed["iteration"] == 3
    assert resumed["optimizer"]["state"][0]["step"] == 4
    assert resumed["optimizer"]["param_groups"] == straight["optimizer"]["param_groups"]


def test_fine_tuning_on_other_classes_resets_only_the_predictor(trained, scenes, run, tmp_path):
    (tmp_path / "cars.yaml").write_text(f"root: {scenes}\nclasses: [car]")
    start = "MODEL.WEIGHTS", trained / "model_final.pth"
    run(*start, "SOLVER.BASE_LR", 0, "SOLVER.MAX_ITER", 1, data=tmp_path / "cars.yaml")
    before, after = weights(trained), weights(tmp_path / "run")
    changed = {name.rsplit(".", 2)[0] for name in before if not before[name].equal(after[name])}
    assert changed == {"roi_heads.box_predictor"}
    assert "The predictor is reset for car" in (tmp_path / "run/log.txt").read_text()


def test_weights_that_match_nothing_are_an_error(run, tmp_path):
    torch.save({"model": {"other.weight": torch.ones(1)}}, tmp_path / "other.pth")
    for eval_only in (False, True):
        with pytest.raises(InputError, match="does not fit this model"):
            run("MODEL.WEIGHTS", tmp_path / "other.pth", eval_only=eval_only)


def test_a_new_run_keeps_the_earlier_one(trained, run, tmp_path):
    shutil.copytree(trained, tmp_path / "run")
    run("SOLVER.MAX_ITER", 1)
    torch.testing.assert_close(weights(tmp_path / "run/earlier_run_1"), weights(trained))
    metrics = [each / "metrics.json" for each in (trained, tmp_path / "run/earlier_run_1")]
    assert metrics[0].read_text() == metrics[1].read_text()
    assert (tmp_path / "run/metrics.json").read_text().count("total_loss") == 1


def test_a_newer_format_is_refused(tmp_path):
    torch.save({"model": {}, "format_version": 99}, tmp_path / "new.pth")
    with pytest.raises(InputError, match="Upgrade"):
        Predictor(tmp_path / "new.pth")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["MODEL.GSCNN.BANDWIDTHS", "[14, 8, 6]"], "was trained with"),
        (["MODEL.ROI_BOX_HEAD.NUM_FC", "1"], "no place for"),
    ],
)
def test_another_model_than_the_trained_one_is_not_scored(options, message, trained, run):
    with pytest.raises(InputError, match=message):
        run(*options, "MODEL.WEIGHTS", trained / "model_final.pth", eval_only=True)


def test_resuming_past_the_schedule_is_refused(trained, run, tmp_path):
    shutil.copytree(trained, tmp_path / "run")
    with pytest.raises(InputError, match="has done 4 steps"):
        run("SOLVER.MAX_ITER", 2, resume=True)


def test_an_ignored_class_is_not_scored_though_the_model_knows_it(trained, scenes, run, tmp_path):
    (data := tmp_path / "no_cars.yaml").write_text(f"root: {scenes}\nignore: [car]")
    scores = run("MODEL.WEIGHTS", trained / "model_final.pth", data=data, eval_only=True)["bbox"]
    assert math.isnan(scores["AP-car"])
    assert not math.isnan(scores["AP-light"])


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("INPUT.WIDTH", "1000", "multiples of 16"),
        ("INPUT.LATITUDE", "[-30, 30]", "description"),
        ("MODEL.GSCNN.CHANNELS", "[64]", "as many channels as bandwidths"),
        ("MODEL.ROI_BOX_HEAD.POOLER_RESOLUTION", "14", "POOLER_RESOLUTION 7"),
        ("MODEL.BACKBONE.NAME", "build_timm_backbone", "no 'p3'"),
        ("MODEL.TIMM.NAME", "resnet19", "no backbone"),
    ],
)
def test_a_model_that_cannot_work_is_refused_before_training(key, value, message, run):
    with pytest.raises(InputError, match=message):
        run(key, value)


def test_a_checkpoint_of_the_first_release_predicts_and_resumes(trained, scenes, run, tmp_path):
    keys = "format_version", "model", "classes", "camera", "optimizer", "iteration"
    checkpoint = torch.load(trained / "model_0000001.pth")
    later = (
        "MODEL.OMNIDRL",
        "MODEL.CLASSIFIER",
        "MODEL.RPN.SCORE_THRESH_TEST",
        "INPUT.TILE_SIZE",
        "INPUT.UNWRAPPED",
    )
    config = {
        k: v for k, v in yaml.safe_load(checkpoint["config"]).items() if not k.startswith(later)
    }
    (folder := tmp_path / "run").mkdir()
    old = {key: checkpoint[key] for key in keys} | {"config": yaml.safe_dump(config)}
    torch.save(old, folder / "model_0000001.pth")
    before, after = (Predictor(each / "model_0000001.pth") for each in (folder, trained))
    image = read_image(scenes / "test/00000.jpg")
    assert before(image).scores.equal(after(image).scores)
    assert before(image[:40]).camera.latitude == (-90, 90)
    run(resume=True)
    assert (
        read_checkpoint(folder / "model_final.pth").training["optimizer"]["state"][0]["step"] == 4
    )


@pytest.mark.parametrize("flag", ["eval_only", "resume"])
def test_a_class_that_the_model_lacks_is_never_dropped(flag, trained, scenes, run, tmp_path):
    shutil.copytree(trained, tmp_path / "run")
    data = shutil.copytree(scenes, tmp_path / "data")
    for file in data.glob("*.json"):
        file.write_text(file.read_text().replace('"car"', '"Car"'))
    with pytest.raises(InputError, match=r"and not Car of .* If `Car` means `car`"):
        run(data=data, **{flag: True})
    (data / "dataset.yaml").write_text("ignore: [Car]")
    assert math.isnan(run(data=data, **{flag: True})["bbox"]["AP-car"])


def test_a_users_copy_of_a_model_is_not_resumed_from(trained, run, tmp_path):
    (tmp_path / "run").mkdir()
    shutil.copy(trained / "model_final.pth", tmp_path / "run/model_best.pth")
    run("SOLVER.MAX_ITER", 1, resume=True)
    assert read_checkpoint(tmp_path / "run/model_final.pth").training["iteration"] == 0


def test_no_scores_are_lost_to_later_ones(trained, run, tmp_path):
    for count in (2, 1):
        run("MODEL.WEIGHTS", trained / "model_final.pth", "TEST.MAX_IMAGES", count, eval_only=True)
    found = (trained / "coco_instances_results.json").read_text()
    assert (tmp_path / "run/earlier_run_1/coco_instances_results.json").read_text() == found
    assert (tmp_path / "run/coco_instances_results.json").read_text() != found

    shutil.copytree(trained, tmp_path / "finished")
    run("OUTPUT_DIR", tmp_path / "finished", "TEST.MAX_IMAGES", 1, resume=True)
    assert (tmp_path / "finished/coco_instances_results.json").read_text() == found
    assert (tmp_path / "finished/eval_1/coco_instances_results.json").read_text() != found


def test_a_resumed_runs_config_names_no_checkpoint_of_its_own(trained, run, tmp_path):
    shutil.copytree(trained, tmp_path / "run")
    run("SOLVER.MAX_ITER", 5, resume=True)
    assert load_config(tmp_path / "run/config.yaml").MODEL.WEIGHTS == ""


def test_fine_tuning_in_place_finds_its_weights_again_after_an_early_kill(trained, run, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "run")
    with RunFolder(folder) as opened:
        opened.start_anew()
    start = "MODEL.WEIGHTS", folder / "model_final.pth"
    run(*start, "SOLVER.BASE_LR", 0, "SOLVER.MAX_ITER", 1, resume=True)
    torch.testing.assert_close(weights(folder), weights(trained))


def test_a_checkpoint_that_is_only_unsafe_stops_a_resume_and_stays(trained, run, tmp_path):
    path = shutil.copytree(trained, tmp_path / "run") / "model_final.pth"
    torch.save(torch.load(path) | {"mine": tmp_path}, path)
    with pytest.raises(InputError, match="unsafe"):
        run(resume=True)
    assert path.is_file()
