"""Inputs that are renamed, moved, or put among the results."""

import csv
import os
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from omni_d2.cli import main
from omni_d2.data import read_image, write_image


@pytest.fixture
def predict(trained, scenes, tmp_path, monkeypatch):
    """Gives the number of rows for each file."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(scenes / "test", "a")

    def predict(*inputs, output="out", table="detections.csv"):
        assert main(["predict", str(trained / "model_final.pth"), *inputs, "--output", output]) == 0
        with Path(output, table).open(encoding="utf-8-sig", newline="") as file:
            return Counter(row["file"] for row in csv.DictReader(file))

    return predict


def test_photos_put_among_the_pictures_are_inputs_and_stay(predict, scenes):
    predict("a", output=".")
    for name in ("00000.jpg", "holiday.jpg"):
        shutil.copy(scenes / "train/00002.jpg", f"pictures/{name}")
    files = predict("pictures", output=".")
    assert files.keys() == {
        "a/00000.jpg",
        "a/00001.jpg",
        "pictures/00000.jpg",
        "pictures/holiday.jpg",
    }
    for name in ("00000.jpg", "holiday.jpg"):
        assert Path("pictures", name).read_bytes() == (scenes / "train/00002.jpg").read_bytes()


@pytest.mark.parametrize("move", [os.rename, lambda a, b: (shutil.copy(a, b), Path(a).unlink())])
def test_a_renamed_photo_is_listed_once(move, predict):
    before = predict("a")
    move("a/00000.jpg", "a/beach.jpg")
    expected = {"a/beach.jpg": before["a/00000.jpg"], "a/00001.jpg": before["a/00001.jpg"]}
    assert predict("a") == predict("a") == expected
    assert sorted(path.name for path in Path("out/pictures").iterdir()) == [
        "00001.jpg",
        "beach.jpg",
    ]


def test_a_copy_of_a_photo_is_another_photo(predict):
    predict("a")
    shutil.copy2("a/00000.jpg", "a/copy.jpg")
    assert len(predict("a")) == 3


def test_a_namesake_of_the_same_size_and_time_keeps_the_results_of_a_moved_file(predict):
    image = read_image("a/00000.jpg")
    for day, pixels in {"day1": image, "day2": np.roll(image, 99, axis=1)}.items():
        write_image(f"{day}/frame_0001.bmp", pixels)
        os.utime(f"{day}/frame_0001.bmp", (0, 0))
    first = predict("day1")
    Path("day1").rename("archive")
    both = predict("day2")
    assert both.keys() == {"day1/frame_0001.bmp", "day2/frame_0001.bmp"}
    assert both["day1/frame_0001.bmp"] == first["day1/frame_0001.bmp"]
    assert len(list(Path("out/pictures").rglob("*.jpg"))) == 2


def test_a_table_that_the_user_has_edited_stays(predict):
    before = predict("a")
    edited = Path("out/detections.csv").read_bytes().replace(b"a/00001.jpg", b"checked.jpg")
    Path("out/detections.csv").write_bytes(edited)
    assert predict("a", table="detections_2.csv") == before
    assert Path("out/detections.csv").read_bytes() == edited


def test_a_drawn_picture_is_no_input_even_by_name(predict, trained, capsys):
    predict("a")
    assert main(["predict", str(trained / "model_final.pth"), "out/pictures/00000.jpg"]) == 2
    assert "own results" in capsys.readouterr().err


@pytest.mark.parametrize("ledger", ["kept", "missing"])
@pytest.mark.parametrize(
    "edit", [lambda rows: rows[:2] + rows[3:], lambda rows: [*rows, b"a note"]]
)
def test_a_table_that_the_user_has_filtered_or_annotated_stays(edit, ledger, predict):
    before, table = predict("a"), Path("out/detections.csv")
    table.write_bytes(edited := b"".join(edit(table.read_bytes().splitlines(keepends=True))))
    if ledger == "missing":
        shutil.rmtree("out/.omni_d2")
    assert predict("a", table="detections_2.csv") == before
    assert table.read_bytes() == edited


def test_a_damaged_line_of_the_journal_costs_only_its_own_image(predict, scenes):
    before, journal = predict("a", str(scenes / "train")), Path("out/journal.jsonl")
    lines = journal.read_bytes().splitlines(keepends=True)
    journal.write_bytes(b"".join([*lines[:2], b"x" + lines[2], *lines[3:]]))
    del before["a/00001.jpg"]
    assert predict("a/00000.jpg") == before


def test_tables_outlive_their_journal(predict):
    predict("a")
    before = Path("out/detections.csv").read_bytes()
    Path("out/journal.jsonl").unlink()
    assert predict("a/00000.jpg").keys() == {"a/00000.jpg"}
    assert Path("out/earlier_run_1/detections.csv").read_bytes() == before


def test_pictures_behind_a_link_are_no_inputs(predict, tmp_path):
    for folder in ("a/out", "elsewhere"):
        Path(folder).mkdir()
    Path("a/out/pictures").symlink_to(tmp_path / "elsewhere")
    assert predict("a", output="a/out") == predict("a", output="a/out")
