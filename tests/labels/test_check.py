"""What `omni-d2 check` counts and finds."""

import io
import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from omni_d2.cli import main
from omni_d2.labels.review import is_cut_off

CAR = {"category_id": 1, "bbox": [1, 2, 30, 40]}
BUS = {"category_id": 2, "bbox": [1, 2, 30, 40]}


def split(name, *labels):
    document = {"images": [{"id": 0, "file_name": f"{name}.jpg"}]}
    document["categories"] = [{"id": 1, "name": "car"}, {"id": 2, "name": "bus"}]
    document["annotations"] = [label | {"image_id": 0} for label in labels]
    return {f"{name}.json": json.dumps(document), f"{name}.jpg": None}


def encoded(kind, **options):
    noise = np.random.default_rng(0).integers(0, 256, (50, 100, 3), np.uint8)
    Image.fromarray(noise).save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()


@pytest.fixture
def check(write, capsys):
    def check(files):
        status = main(["check", str(write(files)), "--json"])
        return status, json.loads(capsys.readouterr().out)

    return check


def test_objects_are_counted_by_class_and_split_with_crowds_and_ignored_ones_apart(check):
    others = CAR | {"iscrowd": 1}, BUS | {"difficult": 1}, CAR | {"bbox": [1, 2, 0, 0]}
    files = split("train", CAR, BUS) | split("val", CAR, *others)
    status, summary = check(files)
    assert (status, summary["objects"]) == (0, {"bus": 2, "car": 4})
    assert summary["objects_by_split"]["val"] == {
        "objects": {"car": 1},
        "crowds": {"car": 1},
        "ignored": {"bus": 1},
        "unusable": {"car": 1},
    }
    assert "the split `val` has no usable bus" in [x["message"] for x in summary["problems"]]
    _, summary = check(files | {"dataset.yaml": "crowds: objects"})
    assert summary["objects_by_split"]["val"]["objects"] == {"car": 2}


def test_identical_boxes_of_one_class_are_found(check):
    _, summary = check(split("train", CAR, BUS, CAR) | split("val", CAR, BUS))
    (problem,) = summary["problems"]
    assert problem["message"] == "train has 2 identical boxes of car at (1, 2, 31, 42)"


@pytest.mark.parametrize(("second", "repeats"), [("val_day2", 1), ("train_day2", 0)])
def test_ids_that_recordings_repeat_within_a_split_are_found(second, repeats, check):
    _, summary = check(split("val_day1", CAR) | split(second, CAR))
    found = [x["message"] for x in summary["problems"] if x["kind"] == "repeated image id"]
    assert len(found) == repeats
    assert all("2 images of `val` share ids" in message for message in found)


@pytest.mark.parametrize(
    "files",
    [
        split("train"),
        split("train", CAR | {"iscrowd": 1}),
        split("train", CAR) | {"train.jpg": "text"},
        split("train", CAR) | {"train.jpg": encoded("JPEG")[:2000]},
    ],
)
def test_it_fails_when_nothing_is_usable(files, check):
    assert check(files)[0] == 1


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("JPEG", {}),
        ("JPEG", {"progressive": True, "comment": b"a thumbnail's end: \xff\xd9"}),
        ("PNG", {}),
        ("WEBP", {}),
        ("BMP", {}),
    ],
)
def test_a_file_is_cut_off_if_it_is_short_and_not_if_it_is_long(kind, options, tmp_path):
    whole, file = encoded(kind, **options), tmp_path / "a"
    half = whole[: len(whole) // 2]
    for content, expected in (whole, False), (whole + b"a video", False), (half, True):
        file.write_bytes(content)
        assert is_cut_off(file) == expected


def test_it_needs_no_torch_without_a_camera(write):
    script = "import sys; from omni_d2.cli import main; main(); sys.exit('torch' in sys.modules)"
    command = [sys.executable, "-c", script, "check", write(split("train", CAR))]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "car: 1" in done.stdout) == (0, True)
