import json
import logging
from pathlib import Path

import pytest

from omni_d2.cli import main
from omni_d2.engine.class_pairs import ClassPairs
from omni_d2.engine.set_cameras import borrow_from_neighbours
from omni_d2.errors import InputError
from omni_d2.geometry import Equirectangular
from omni_d2.io.images import write_image

A, B, C = (20, 40, 40, 80), (100, 40, 120, 80), (180, 40, 200, 80)
PANORAMA = "model: equirectangular\n"
FISHEYE = "model: fisheye\nsize: [256, 256]\nradius: 128\nfov: 180\nmount: {pitch: -90}\n"


def write_set(images, labels, camera=PANORAMA, description="", name="labels"):
    """`labels` has for each image (class, XYXY or rotated box, further keys)."""
    names = sorted({label[0] for own in labels for label in own})
    document = {"images": [], "annotations": []}
    document["categories"] = [{"id": 5 + i, "name": x} for i, x in enumerate(names)]
    for index, (image, own) in enumerate(zip(images, labels, strict=True)):
        write_image(f"data/{name}{index}.png", image)
        document["images"].append({"id": index, "file_name": f"{name}{index}.png"})
        for kind, box, *more in own:
            bbox = box if len(box) == 5 else [*box[:2], box[2] - box[0], box[3] - box[1]]
            entry = {"image_id": index, "category_id": 5 + names.index(kind), "bbox": bbox}
            document["annotations"].append(entry | dict(*more))
    Path(f"data/{name}.json").write_text(json.dumps(document))
    Path("data/dataset.yaml").write_text(f"version: 1\n{description}")
    if camera:
        Path("data/camera.yaml").write_text(camera)


@pytest.fixture
def score(run):
    def score(*options):
        assert run("evaluate blobs --data data --output scores.json", *options) == 0
        return json.loads(Path("scores.json").read_text())

    return score


def test_a_checkpoint_gets_the_very_results_of_its_training(trained, scenes, tmp_path):
    model = str(trained / "model_final.pth")
    assert main(["evaluate", model, "--data", str(scenes), "--output", str(tmp_path)]) == 0
    for name in ("results.json", "precision_recall.json", "coco_instances_results.json"):
        assert json.loads((tmp_path / name).read_text()) == json.loads((trained / name).read_text())
    assert model in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("other", "description", "expected"),
    [
        (("robot", B), "", 50),  # a class that the model lacks excuses nothing
        (("robot", B, {"difficult": 1}), "", 50),
        (("robot", B), "ignore: [robot]", 100),
        (("Human", B, {"difficult": 1}), "", 100),
    ],
)
def test_what_excuses_a_detection(other, description, expected, score, draw):
    write_set([draw(sure=[B], unsure=[A])], [[("Human", A), other]], description=description)
    results = score()["bbox"]
    assert results["AP50"] == results["AP50-Human"] == expected
    assert "AP50-robot" not in results


def test_classes_pair_and_are_chosen_by_either_name(score, run, draw, caplog, capsys):
    write_set([draw([A], balls=[B])], [[("pedestrian", A), ("ball", B), ("ball", C)]])
    assert score()["bbox"]["AP50"] == 100
    assert "person against the data's pedestrian" in caplog.text
    assert score("--pair", "Sports_Ball=ball")["bbox"]["AP50-ball"] == pytest.approx(50, abs=1)
    for name in ("person", "pedestrian"):
        assert score("--pair", "ball=sports ball", "--classes", name)["bbox"]["AP50"] == 100
    write_set([draw([A])], [[("robot", A)]])
    assert run("evaluate blobs --data data") == 2
    assert "The model has person, sports ball. The data has robot." in capsys.readouterr().err
    assert not Path("output/evaluate").exists()


def test_several_classes_may_be_one():
    model, data = ["car", "truck", "person", "dog"], ["people", "car", "pedestrian", "van"]
    pairs = ClassPairs.match(model, data, ["truck=car"])
    assert pairs.names == ["people+pedestrian", "car"]
    assert pairs.of_model == {"person": 0, "car": 1, "truck": 1}
    assert pairs.of_data == {"people": 0, "pedestrian": 0, "car": 1}
    both = ClassPairs.match(["person", "pedestrian"], ["pedestrian", "person"])
    assert both.of_model == both.of_data == {"pedestrian": 0, "person": 1}
    for wrong in ({"given": ["truck"]}, {"given": ["truck=lorry"]}, {"wanted": ["dog"]}):
        with pytest.raises(InputError, match="The data has people, car"):
            ClassPairs.match(model, data, **wrong)


def test_a_set_without_splits_is_scored_whole_and_others_by_their_test_split(score, blobs, draw):
    write_set([draw([A])] * 10, [[("person", A)]] * 10, name="train")
    assert (score()["bbox"]["AP50"], blobs.calls) == (100, 10)
    write_set([draw([A])], [[("person", B)]], name="test")
    assert score()["bbox"]["AP50"] == 0
    assert score("--split", "train", "--max-images", "2")["bbox"]["AP50"] == 100
    assert blobs.calls == 13


def test_turning_cuts_objects_for_a_model_of_the_flat_image(score, blobs, draw):
    middle = (118, 40, 138, 80)
    write_set([draw([middle])], [[("person", middle)]])
    results = score("--rotations", "2")
    assert results["bbox"]["AP75"] == 100
    assert results["rotated_bbox"]["AP75"] < 60
    assert blobs.calls == 2


def test_rotated_labels_are_scored_on_the_sphere_with_or_without_a_camera_file(
    score, run, overhead
):
    write_set([overhead], [[("person", [200.5, 128.5, 15, 51, 90])]], camera="")
    Path("fisheye.yaml").write_text(FISHEYE)
    for options in ([], ["--camera", "fisheye.yaml"]):
        results = score("--detail", "1", *options)
        assert list(results) == ["bbox", "bbox_rectangles"]
        assert results["bbox"]["AP50"] == 100
    write_set([overhead], [[("person", (175, 121, 226, 136))]], camera=FISHEYE)
    assert list(score()) == ["bbox", "bbox_spherical"]
    assert run("evaluate blobs --data data --rotations 2") == 2


def test_five_numbers_on_a_panorama_stay_in_doubt(run, draw, capsys):
    write_set(
        [draw([A])], [[("person", [30, 60, 20, 40, 10])]], "", "camera: {latitude: [-90, 90]}"
    )
    assert run("evaluate blobs --data data") == 2
    assert "five numbers" in capsys.readouterr().err


def test_a_guessed_camera_has_no_scores_by_latitude(score, draw):
    write_set([draw([A])], [[("person", A)]])
    assert score()["bbox"]["AP50@lat0-20"] == 100
    write_set([draw([A])], [[("person", A)]], camera=f"{PANORAMA}guessed: true")
    assert {key.partition("@")[2] for key in score()["bbox"] if "@" in key} == {"seam"}


def test_an_unclear_image_takes_the_camera_of_the_nearest_one_of_its_size(caplog):
    caplog.set_level(logging.INFO)
    first, second = (Equirectangular(4, 2, (-x, x)) for x in (30, 40))
    unclear = InputError("unclear")
    found = [first, unclear, unclear, unclear, second, None]
    sizes = [(4, 2), (4, 2), (9, 9), (4, 2), (4, 2), None]
    assert borrow_from_neighbours(found, sizes) == [first, first, unclear, second, second, None]
    assert "2 images" in caplog.text
