"""Checkpoints trained by stock detectron2 run without a seam."""

import os
import pickle

import numpy as np
import pytest
import torch
import yaml
from detectron2.checkpoint import DetectionCheckpointer
from detectron2.config import get_cfg
from detectron2.modeling import build_model
from detectron2.solver import build_optimizer
from detectron2.structures import Boxes, Instances
from detectron2.utils.events import EventStorage

from omni_d2 import Predictor
from omni_d2.checkpoints.reading import read_checkpoint
from omni_d2.errors import InputError

LEVELS = ["res2", "res3", "res4", "res5"]
C4 = {"ROI_HEADS": {"NAME": "Res5ROIHeads"}, "ANCHOR_GENERATOR": {"SIZES": [[32, 64]]}}
FPN = {
    "BACKBONE": {"NAME": "build_resnet_fpn_backbone"},
    "FPN": {"IN_FEATURES": LEVELS, "OUT_CHANNELS": 16},
    "ANCHOR_GENERATOR": {"SIZES": [[16], [24], [32], [48], [64]]},
    "RPN": {"IN_FEATURES": ["p2", "p3", "p4", "p5", "p6"]},
    "ROI_HEADS": {"NAME": "StandardROIHeads", "IN_FEATURES": ["p2", "p3", "p4", "p5"]},
    "ROI_BOX_HEAD": {"NAME": "FastRCNNConvFCHead", "NUM_FC": 1, "FC_DIM": 32},
}
NARROW = {"WIDTH_PER_GROUP": 4, "RES2_OUT_CHANNELS": 8, "STEM_OUT_CHANNELS": 8, "NORM": "BN"}
OPTIONS = ["INPUT.WIDTH", "256", "MODEL.PRECISION", "float32", "MODEL.DEVICE", "cpu"]


@pytest.fixture(scope="module", params=[C4, FPN], ids=["C4", "FPN"])
def stock(request, tmp_path_factory):
    """A few steps of detectron2's own model, optimizer and checkpointer."""
    torch.manual_seed(0)
    folder, model = tmp_path_factory.mktemp("stock"), request.param
    model = model | {
        "DEVICE": "cpu",
        "PIXEL_STD": [57.0, 57.0, 57.0],
        "RESNETS": NARROW | {"OUT_FEATURES": LEVELS if "FPN" in model else ["res4"]},
        "RPN": model.get("RPN", {}) | {"POST_NMS_TOPK_TRAIN": 30, "POST_NMS_TOPK_TEST": 30},
        "ROI_HEADS": model["ROI_HEADS"] | {"NUM_CLASSES": 2, "SCORE_THRESH_TEST": 0.0},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump({"MODEL": model, "VERSION": 2}))
    cfg = get_cfg()
    cfg.merge_from_file(str(folder / "config.yaml"))
    model = build_model(cfg)
    optimizer = build_optimizer(cfg, model)
    target = Instances((128, 256), gt_classes=torch.tensor([1]))
    target.gt_boxes = Boxes(torch.tensor([[90.0, 30, 140, 80]]))
    with EventStorage():
        for _ in range(3):
            optimizer.zero_grad()
            losses = model([{"image": 255 * torch.rand(3, 128, 256), "instances": target}])
            sum(losses.values()).backward()
            optimizer.step()
    DetectionCheckpointer(model, str(folder)).save("model")
    return folder, model.eval()


IMAGE = np.random.default_rng(0).integers(256, size=(128, 256, 3), dtype=np.uint8)


def test_planar_boxes_give_stock_detections(stock):
    folder, model = stock
    options = [*OPTIONS, "MODEL.BOX_TYPE", "planar", "MODEL.META_ARCHITECTURE", "PanoramaRCNN"]
    options += ["MODEL.PROPOSAL_GENERATOR.NAME", "PanoramaRPN", "MODEL.ROI_HEADS.NAME"]
    options += ["Panorama" + type(model.roi_heads).__name__.removeprefix("Standard")]
    ours = Predictor(folder / "model.pth", folder / "config.yaml", options)(IMAGE)
    with torch.no_grad():
        theirs = model([{"image": torch.from_numpy(IMAGE).permute(2, 0, 1)}])[0]["instances"]
    assert len(theirs) > 5
    torch.testing.assert_close(ours.scores, theirs.scores, atol=1e-4, rtol=0)
    torch.testing.assert_close(ours.pred_boxes.tensor, theirs.pred_boxes.tensor, atol=0.01, rtol=0)


def test_stock_weights_run_without_a_seam(stock):
    folder, _ = stock
    predictor = Predictor(folder / "model.pth", folder / "config.yaml", OPTIONS)
    plain, rolled = predictor(IMAGE), predictor(np.roll(IMAGE, 64, axis=1))
    torch.testing.assert_close(plain.scores, rolled.scores, atol=1e-4, rtol=0)
    starts = (plain.pred_boxes.tensor[:, 0] + 64) % 256, rolled.pred_boxes.tensor[:, 0]
    torch.testing.assert_close(*(each.sort().values for each in starts), atol=0.01, rtol=0)


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_reads_the_model_zoos_pickles(protocol, tmp_path):
    zoo = {"model": {"w": np.arange(3.0)}, "__author__": "Detectron2 Model Zoo"}
    (tmp_path / "zoo.pkl").write_bytes(pickle.dumps(zoo, protocol))
    assert read_checkpoint(tmp_path / "zoo.pkl").weights["w"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", ["weights.pkl", "weights.pth"])
def test_weights_cannot_run_code(name, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with (tmp_path / name).open("wb") as file:
        (pickle.dump if name.endswith("pkl") else torch.save)({"model": MakesAFolder()}, file)
    with pytest.raises(InputError, match="Cannot read"):
        read_checkpoint(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_with_a_detail_they_are_shown_views(stock):
    folder, model = stock
    config = yaml.safe_load((folder / "config.yaml").read_text())
    config["INPUT"] = {"MIN_SIZE_TEST": 128, "MAX_SIZE_TEST": 256}
    (folder / "small.yaml").write_text(yaml.safe_dump(config))
    weights = folder / "model.pth", folder / "small.yaml", OPTIONS
    with torch.no_grad():
        (expected,) = model([{"image": torch.from_numpy(IMAGE).permute(2, 0, 1)}])
    flat, in_views = (Predictor(*weights, detail=detail)(IMAGE) for detail in (0, 0.3))
    torch.testing.assert_close(flat.scores, expected["instances"].scores, atol=1e-3, rtol=0)
    assert 0 < len(in_views) != len(flat)
