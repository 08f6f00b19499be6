"""Small models with random weights, of each family's own conventions. Nothing is downloaded."""

import json
import shutil

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers as hub
from PIL import Image

from omni_d2 import Predictor
from omni_d2.cli import main
from omni_d2.detectors import load_detector
from omni_d2.detectors.hub import is_pretrained, model_folder
from omni_d2.detectors.pretrained import PretrainedModel
from omni_d2.errors import InputError

NAMES = {"id2label": {0: "person", 1: "Traffic_Light", 2: "car"}, "num_queries": 12}
LAYERS = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 2}
LAYERS |= {"encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
ANY_SIZE = {"size": {"shortest_edge": 96, "longest_edge": 160}}
ONE_SIZE = {"size": {"height": 128, "width": 128}}
IMAGE = np.random.default_rng(0).integers(256, size=(96, 128, 3), dtype=np.uint8)


def resnet(*stages):
    sizes = {"embedding_size": 8, "hidden_sizes": [8, 16, 16, 32], "depths": [1] * 4}
    return {"backbone_config": hub.ResNetConfig(**sizes, out_indices=list(stages))}


def real_time(config):
    sizes = {"encoder_in_channels": [16, 16, 32], "decoder_in_channels": [32] * 3}
    return config(**NAMES, **LAYERS, **resnet(2, 3, 4), **sizes, encoder_hidden_dim=32)


FAMILIES = {
    "detr": lambda: (
        hub.DetrConfig(**NAMES, **LAYERS, **resnet(4)),
        hub.DetrImageProcessor(**ANY_SIZE),
    ),
    "timm detr": lambda: (
        hub.DetrConfig(
            **NAMES, **LAYERS, backbone_config=hub.TimmBackboneConfig(backbone="resnet10t")
        ),
        hub.DetrImageProcessor(**ANY_SIZE),
    ),
    "conditional": lambda: (
        hub.ConditionalDetrConfig(**NAMES, **LAYERS, **resnet(4)),
        hub.ConditionalDetrImageProcessor(**ANY_SIZE),
    ),
    "deformable": lambda: (
        hub.DeformableDetrConfig(**NAMES, **LAYERS, **resnet(2, 3, 4)),
        hub.DeformableDetrImageProcessor(**ANY_SIZE),
    ),
    "yolos": lambda: (
        hub.YolosConfig(
            id2label=NAMES["id2label"],
            hidden_size=32,
            num_hidden_layers=1,
            num_attention_heads=2,
            intermediate_size=32,
            image_size=[96, 160],
            num_detection_tokens=12,
        ),
        hub.YolosImageProcessor(**ANY_SIZE),
    ),
    "rt-detr": lambda: (real_time(hub.RTDetrConfig), hub.RTDetrImageProcessor(**ONE_SIZE)),
    "rt-detr v2": lambda: (real_time(hub.RTDetrV2Config), hub.RTDetrImageProcessor(**ONE_SIZE)),
    "d-fine": lambda: (real_time(hub.DFineConfig), hub.RTDetrImageProcessor(**ONE_SIZE)),
}


def saved(family, folder):
    torch.manual_seed(0)
    config, processor = FAMILIES[family]()
    model = hub.AutoModelForObjectDetection.from_config(config).eval()
    for name, values in model.state_dict().items():
        if name.endswith("running_var"):
            values.uniform_(0.5, 2)
        elif "class" in name and name.endswith("bias"):
            values.normal_()
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def detr(tmp_path_factory):
    return saved("detr", tmp_path_factory.mktemp("detr"))


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    """An empty one, and no network."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def rows(boxes, scores, classes):
    return torch.column_stack([classes * 1000, scores * 1000, boxes])


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_gives_what_the_librarys_own_pipeline_does(family, tmp_path):
    folder = saved(family, tmp_path)
    find = PretrainedModel(folder)
    padded = IMAGE if find.input_size == (160, 96) else np.pad(IMAGE, [(0, 32), (0, 0), (0, 0)])
    pipeline = hub.pipeline("object-detection", model=str(folder), device="cpu")
    expected = pipeline(Image.fromarray(padded), threshold=0.05)
    corners = torch.tensor([list(each["box"].values()) for each in expected])
    scores = torch.tensor([each["score"] for each in expected])
    classes = torch.tensor([find.classes.index(each["label"]) for each in expected])

    found = rows(*find([IMAGE, IMAGE[:64], IMAGE])[2])
    assert len(found) == len(expected) > 0
    assert torch.cdist(rows(corners, scores, classes), found, p=torch.inf).amin(dim=1).max() < 1.1

    boxes, rough_scores, _ = PretrainedModel(folder, precision="bfloat16")([IMAGE])[0]
    assert boxes.dtype == torch.float32
    assert rough_scores.max() == pytest.approx(scores.max(), abs=0.03)


def test_predict_takes_a_folder_and_classes_and_resumes(detr, scenes, tmp_path, capsys):
    image, output = str(next(scenes.rglob("*.jpg"))), ["--output", str(tmp_path / "out")]
    names = Predictor(detr)(image).pred_classes.tolist()
    wanted = ["PERSON", "traffic light", "Car"][names[0]]
    command = ["predict", str(detr), image, *output, "--classes", wanted]
    assert main(command) == 0
    results = (tmp_path / "out/detections.json").read_bytes()
    assert {each["category_name"] for each in json.loads(results)} == {NAMES["id2label"][names[0]]}
    assert main(command) == 0
    assert (tmp_path / "out/detections.json").read_bytes() == results
    assert main([*command, "--detail", "2"]) == 2
    assert "other settings" in capsys.readouterr().err


def test_a_cached_model_needs_no_network_and_a_missing_one_says_so(detr, cache):
    with pytest.raises(InputError, match="facebook/detr-resnet-50 is not on this machine"):
        load_detector("coco")
    home = cache / "models--facebook--detr-resnet-50"
    snapshot = shutil.copytree(detr, home / "snapshots" / ("a" * 40))
    (home / "refs").mkdir()
    (home / "refs/main").write_text("a" * 40)
    assert load_detector("coco").classes == ["person", "Traffic_Light", "car"]
    assert model_folder("coco") == snapshot


def test_a_mistyped_file_is_not_looked_for_online(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "output").mkdir()
    assert not any(map(is_pretrained, ["output/model_final", "runs/model.pth", "a/b/c", "model"]))
    (tmp_path / "coco").mkdir()
    assert all(map(is_pretrained, ["coco", "someone/detector-v1.5"]))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("no config", "no config.json"),
        ("cut weights", "Cannot load"),
        ("no processor", "Cannot load"),
        ("deeper", "lacks"),
        ("own code", "Cannot load"),
    ],
)
def test_a_broken_folder_is_refused_and_its_code_never_runs(fault, message, detr, tmp_path):
    folder = shutil.copytree(detr, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    if fault == "own code":
        (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
        config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    config["decoder_layers"] += fault == "deeper"
    (folder / "config.json").write_text(json.dumps(config))
    if fault == "cut weights":
        (folder / "model.safetensors").write_bytes((detr / "model.safetensors").read_bytes()[:999])
    for name in {"no config": ["config.json"], "no processor": ["preprocessor_config.json"]}.get(
        fault, []
    ):
        (folder / name).unlink()
    with pytest.raises(InputError, match=message):
        load_detector(folder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": ["persn"]}, "Did you mean person"),
        ({"detail": float("nan")}, "detail"),
        ({"detail": 100}, "detail"),
        ({"options": ["INPUT.WIDTH", "512"]}, "takes no config"),
    ],
)
def test_wrong_options_are_refused(options, message, detr):
    with pytest.raises(InputError, match=message):
        load_detector(detr, **options)


@pytest.mark.parametrize("name", ["some/two--hyphens", "some/dot."])
def test_a_name_that_no_model_can_have_is_explained(name):
    with pytest.raises(InputError, match="no valid id"):
        model_folder(name)
