import json
import shutil
from pathlib import Path

import pytest

from omni_d2.cli import main
from omni_d2.reproduce import runs
from omni_d2.reproduce.tables import Table


@pytest.fixture
def calls(monkeypatch):
    """Runs in this process, with each step said to take 10 seconds."""
    calls = []

    def each(study, work, jobs, keep=lambda *_: None):
        for job in jobs:
            calls.append((work.__name__, job.name))
            keep(job, work(job))

    monkeypatch.setattr(runs, "_each", each)
    monkeypatch.setattr(runs, "seconds_per_step", lambda cfg, data: 10.0)
    return calls


def reproduce(paper, data, output, small, *flags):
    pairs = zip(small[::2], small[1::2], strict=True)
    small = [part for pair in pairs if not pair[0].startswith(("SEED", "SOLVER.")) for part in pair]
    options = [
        "--set",
        *small,
        "TEST.MAX_IMAGES",
        "1",
        "TEST.ONE_ROTATION_EACH",
        "True",
        "SOLVER.IMS_PER_BATCH",
        "1",
    ]
    return main(
        ["reproduce", paper, "--data", str(data), "--output", str(output), *flags, *options]
    )


def test_gscnns_tables_are_written_and_a_rerun_goes_on(calls, scenes, small, tmp_path):
    flags = ["--budget", "40s", "--tables", "2", "5", "6"]
    assert reproduce("gscnn", scenes, tmp_path, small, *flags[:4]) == 0
    assert {name for _, name in calls if "spherical" in name} == {
        "classifier_spherical_random",
        "classifier_spherical_left_right",
    }
    calls.clear()
    assert reproduce("gscnn", scenes, tmp_path, small, *flags) == 0
    assert not [name for _, name in calls if "classifier" in name]
    tables = json.loads((tmp_path / "tables.json").read_text())
    assert [table["title"][:7] for table in tables] == ["Table 2", "Table 5", "Table 6"]
    (result,) = tables[2]["rows"]["SSD"]["mAP50"]
    run = tmp_path / "ssd512_rotations/seed0"
    assert result == json.loads((run / "results.json").read_text())["rotated_bbox"]["AP50"]
    assert "MAX_ITER: 2\n" in (run / "config.yaml").read_text()
    assert (tmp_path / "feature_maps.png").is_file()
    assert (tmp_path / "precision_recall_rotations.png").is_file()
    assert reproduce("gscnn", scenes, tmp_path, small, "--budget", "2h") == 2


def test_a_budget_of_zero_only_times(calls, scenes, small, tmp_path):
    assert (
        reproduce(
            "gscnn",
            scenes,
            tmp_path,
            small,
            "--budget",
            "0",
            "--size",
            "paper",
            "--tables",
            "7",
            "8",
            "9",
        )
        == 0
    )
    assert {work for work, _ in calls} == {"_time"}
    _, hours, encoders = json.loads((tmp_path / "tables.json").read_text())
    assert hours["rows"]["FPN"]["hours for 70,000 steps"] == [pytest.approx(194.4, abs=0.1)]
    assert len(encoders["rows"]) == 5


def test_omnidrls_tables(calls, mirror_scenes, small, tmp_path):
    assert reproduce("omnidrl", mirror_scenes, tmp_path, small, "--budget", "0.5m") == 0
    finding, _ = json.loads((tmp_path / "tables.json").read_text())
    assert list(finding["rows"]) == ["SotA", "SotAU", "Ours", "OursV2"]
    assert 0 < finding["rows"]["SotAU"]["transitions"][0] <= 9
    assert (tmp_path / "rewards.png").is_file()


def test_an_error_in_a_runs_own_process_is_a_message(scenes, small, tmp_path, capsys):
    assert reproduce("omnidrl", scenes, tmp_path, small, "--budget", "1m") == 2
    assert "needs the camera's height" in capsys.readouterr().err


def test_class_names_stay_text_and_seeds_are_summed_up():
    table = Table(1, "T", {"a": {"<b>|x": [10.0, 12.0], "none": [None]}}).markdown()
    assert r"\<b\>\|x" in table
    assert "11.0 ± 1.4" in table


def test_tables_add_up_and_other_labels_are_another_study(calls, scenes, small, tmp_path):
    data, output = shutil.copytree(scenes, tmp_path / "data"), tmp_path / "out"
    for number in "98":
        assert reproduce("gscnn", data, output, small, "--budget", "0", "--tables", number) == 0
    assert [table["number"] for table in json.loads((output / "tables.json").read_text())] == [8, 9]
    (data / "test.json").write_text((data / "train.json").read_text())
    assert reproduce("gscnn", data, output, small, "--budget", "0") == 2


def test_a_run_that_diverges_is_named_and_stops_no_other(
    calls, scenes, small, tmp_path, monkeypatch
):
    def diverge(cfg, data, resume):
        Path(cfg.OUTPUT_DIR).mkdir(parents=True)
        raise FloatingPointError

    monkeypatch.setattr(runs, "train_or_evaluate", diverge)
    assert reproduce("gscnn", scenes, tmp_path, small, "--budget", "1m", "--tables", "2", "3") == 0
    assert "ssd512/seed0" in (tmp_path / "tables.md").read_text()


def test_a_study_whose_settings_were_edited_is_not_taken_for_another(
    calls, scenes, small, tmp_path
):
    assert reproduce("gscnn", scenes, tmp_path, small, "--budget", "0", "--tables", "8") == 0
    (tmp_path / "study.json").write_text((tmp_path / "study.json").read_text() + "\n")
    assert reproduce("gscnn", scenes, tmp_path, small, "--budget", "8h", "--tables", "8") == 2
