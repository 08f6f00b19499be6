"""What the code of release 0.2.0 wrote still opens, gives the same detections, and resumes.

Each test works in a folder with two data sets, a run of a tiny model on each, predictions, drawn
labels and a converted data set. `rebuilding.py` says how that is made.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
import torch

from omni_d2 import Predictor
from omni_d2.checkpoints import read_checkpoint
from omni_d2.cli import main
from omni_d2.detectors import ModelDetector
from omni_d2.geometry import load_camera
from omni_d2.io.listing import IMAGE_SUFFIXES, files_under
from omni_d2.labels import load_dataset
from omni_d2.synth import CLASSES, GENERIC_MIRROR
from tests.compatibility.rebuilding import WRITTEN, rebuild

EXPECTED = json.loads((WRITTEN / "expected.json").read_text())
DATA = {"gscnn": "panoramas", "omnidrl": "mirror"}
CAMERA = (
    "Equirectangular(width=2, height=1, mount=Mount(height=None, pitch=0.0, roll=0.0, yaw=0.0, "
    "mirrored=False), latitude=(-90.0, 90.0))"
)


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release") / "0.2.0"
    rebuild(folder)
    for output in ("gscnn", "omnidrl", "predicted"):  # that release left an empty lock in each
        (folder / output / ".lock").touch()
    return folder


@pytest.fixture(autouse=True)
def _in_a_copy(rebuilt, tmp_path, monkeypatch):
    shutil.copytree(rebuilt, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def journal(tmp_path):
    """With the fingerprint and the stamps that 0.2.0 would have given these very files."""
    path = Path("predicted/journal.jsonl")
    header, *entries = map(json.loads, path.read_text().splitlines())
    model = hashlib.sha256(Path("gscnn/model_final.pth").read_bytes())
    model.update(json.dumps(EXPECTED["fingerprinted"], sort_keys=True).encode())
    header["model"] = model.hexdigest()
    ids = {name: number for number, name in enumerate(CLASSES, start=1)}
    for entry in entries:
        source = entry["file"][1].replace("ROOT", str(tmp_path.resolve()))
        status = Path(source).stat()
        facts = source, status.st_size, status.st_mtime_ns, entry["image_id"], ids
        text = f"{repr(facts)[:-1]}, {CAMERA})"
        entry["file"][1:] = source, status.st_size, hashlib.sha256(text.encode()).hexdigest()[:16]
    path.write_text(
        "".join(json.dumps(x, separators=(",", ":")) + "\n" for x in [header, *entries])
    )
    return path


def train(method, *words):
    """By the run's own config, given as a user's copy."""
    config = shutil.copy(f"{method}/config.yaml", "mine.yaml")
    return main(["train", "--config-file", config, "--data", DATA[method], *words])


@pytest.mark.parametrize("method", DATA)
def test_a_checkpoint_gives_the_same_detections(method):
    expected = EXPECTED[method]
    found = Predictor(f"{method}/model_final.pth")(f"{DATA[method]}/test/00000.jpg")
    assert found.scores.tolist() == pytest.approx(expected["scores"], abs=1e-4)
    assert (
        torch.cdist(torch.tensor(expected["boxes"]), found.pred_boxes.tensor).amin(1).max() < 0.05
    )


@pytest.mark.parametrize("method", DATA)
def test_a_run_resumes_in_its_own_files_and_beside_the_users(method):
    folder = Path(method)
    (folder / "my_results.json").write_text("mine")
    before = {path.name for path in folder.iterdir()}
    assert train(method, "--resume", "SOLVER.MAX_ITER", "152") == 0
    added = {path.name for path in folder.iterdir() if "tfevents" not in path.name} - before
    assert added == {".omni_d2", "model_0000149.pth", "report.html"}
    assert read_checkpoint(folder / "model_final.pth").training["iteration"] == 151
    steps = [
        json.loads(line)["iteration"] for line in (folder / "metrics.json").read_text().splitlines()
    ]
    assert {*range(19, 140, 20), 149, 151} <= set(steps)


def test_a_new_run_moves_the_old_one_and_no_file_of_the_users():
    folder = Path("gscnn")
    own = {path.name for path in folder.iterdir()} - {"log.txt", ".lock", "config.yaml"}
    for name in ("my_results.json", "model_best.pth"):
        (folder / name).write_text("mine")
    with (folder / "config.yaml").open("a") as file:
        file.write("# my note\n")
    assert train("gscnn", "SOLVER.MAX_ITER", "1") == 0
    assert {path.name for path in (folder / "earlier_run_1").iterdir()} == own
    assert (folder / "config.yaml").read_text().endswith("# my note\n")


def test_scoring_again_keeps_the_runs_scores():
    before = Path("gscnn/results.json").read_bytes()
    assert train("gscnn", "--eval-only") == 0
    assert Path("gscnn/results.json").read_bytes() == before
    again = json.loads(Path("gscnn/eval_1/results.json").read_text())["bbox"]
    old = json.loads(before)["bbox"]
    assert {key: again[key] for key in old} == pytest.approx(old, abs=0.01)


def test_a_half_finished_journal_resumes(journal, monkeypatch):
    calls, detect = [], ModelDetector.detect
    monkeypatch.setattr(ModelDetector, "detect", lambda *given: calls.append(1) or detect(*given))
    before = json.loads(Path("predicted/detections.json").read_text())
    journal.write_bytes(journal.read_bytes()[:-40])
    Path("predicted/pictures/00001.jpg").unlink()
    for table, lines in {"detections.csv": 6, "detections.json": 6}.items():
        path = Path("predicted", table)
        path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:lines]))

    assert (
        main(["predict", "gscnn/model_final.pth", "panoramas/test", "--output", "predicted"]) == 0
    )
    after = json.loads(Path("predicted/detections.json").read_text())
    assert (len(calls), after[:5]) == (1, before[:5])
    assert [x["score"] for x in after] == pytest.approx([x["score"] for x in before], abs=1e-4)
    assert not list(Path("predicted").rglob("*_2.*"))


def test_a_renamed_image_is_known_by_an_old_journal(journal):
    Path("panoramas/test").rename("panoramas/moved")
    Path("panoramas/test.json").write_text(
        Path("panoramas/test.json").read_text().replace("test/", "moved/")
    )
    assert (
        main(["predict", "gscnn/model_final.pth", "panoramas/moved", "--output", "predicted"]) == 0
    )
    files = [x["file_name"] for x in json.loads(Path("predicted/detections.json").read_text())]
    assert files == ["panoramas/moved/00000.jpg"] * 5 + ["panoramas/moved/00001.jpg"] * 5


def test_old_pictures_are_no_inputs():
    homes = {path.parts[0] for path in files_under(Path(), IMAGE_SUFFIXES)}
    assert homes == {"panoramas", "mirror", "yolo"}


def test_a_description_and_a_camera_file_open_whole():
    converted, original = load_dataset("yolo"), load_dataset("mirror")
    assert converted.object_counts == original.object_counts
    assert {name: len(images) for name, images in converted.splits.items()} == {
        "train": 2,
        "test": 2,
    }
    assert load_camera("yolo/camera.yaml") == GENERIC_MIRROR.resized(128, 128)


def test_a_picture_drawn_just_before_a_kill_is_ours(journal):
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:2]))
    assert (
        main(["predict", "gscnn/model_final.pth", "panoramas/test", "--output", "predicted"]) == 0
    )
    assert list(files_under(Path("predicted"), IMAGE_SUFFIXES)) == []
    assert not list(Path("predicted").glob("detections_2.*"))


def test_files_of_an_old_journal_are_known_by_their_content_once_it_has_resumed(journal):
    words = ["predict", "gscnn/model_final.pth", "panoramas/test", "--output", "predicted"]
    assert main(words) == 0
    shutil.copytree("panoramas/test", "copied", copy_function=shutil.copyfile)
    shutil.rmtree("panoramas/test")
    assert main([*words[:2], "copied", *words[3:]]) == 0
    files = {x["file_name"] for x in json.loads(Path("predicted/detections.json").read_text())}
    assert files == {"copied/00000.jpg", "copied/00001.jpg"}
