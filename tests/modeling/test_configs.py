from pathlib import Path

import pytest
import torch
from detectron2.data import DatasetCatalog
from detectron2.utils.events import EventStorage

from omni_d2 import GroundMapper, PanoramaMapper, register_dataset
from omni_d2.data.single_objects import register_objects
from omni_d2.engine import load_config
from omni_d2.modeling import TimmBackbone, build_model
from omni_d2.modeling.inference import prepare_for_inference

SHIPPED = sorted((Path(__file__).parents[2] / "configs").glob("*/*.yaml"))
GROUND_CONFIGS = [config for config in SHIPPED if config.parent.name == "omnidrl"]
CLASSIFIERS = [config for config in SHIPPED if config.stem.startswith("classifier")]
CONFIGS = [config for config in SHIPPED if config not in GROUND_CONFIGS + CLASSIFIERS]


def short_name(config):
    return f"{config.parent.name}/{config.stem}"


@pytest.mark.parametrize("config", CONFIGS, ids=short_name)
def test_every_shipped_config_learns_and_predicts(config, scenes, small):
    heads = ["MODEL.ROI_HEADS.NUM_CLASSES", "5", "MODEL.ROI_HEADS.SCORE_THRESH_TEST", "0"]
    cfg = load_config(config, [*small, *heads])
    register_dataset("scenes", scenes)
    first, second = DatasetCatalog.get("scenes_train")[:2]
    batch = list(map(PanoramaMapper(cfg), [first, second | {"annotations": []}]))
    model = build_model(cfg)
    with EventStorage():
        sum(model(batch).values()).backward()
    for name, parameter in model.named_parameters():
        assert not parameter.requires_grad or parameter.grad.isfinite().all(), name
    laptop_sized = "whu" not in config.stem  # emulated bfloat16 is too slow for the others
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=laptop_sized):
        found = model.eval()([PanoramaMapper(cfg, is_train=False)(first)])[0]["instances"]
    assert found.image_size == (128, 256)
    assert len(found) > 0
    assert found.scores.dtype == torch.float32


@pytest.mark.parametrize("config", GROUND_CONFIGS, ids=short_name)
def test_every_omnidrl_config_learns_and_predicts(config, mirror_scenes, small):
    """Every parameter has a gradient in every step, as DistributedDataParallel demands."""
    cfg = load_config(config, [*small, "MODEL.OMNIDRL.SEEDS.LEAST_SCORE", "0"])
    register_dataset("mirror", mirror_scenes)
    record = next(record for record in DatasetCatalog.get("mirror_train") if record["annotations"])
    model = build_model(cfg)
    for given in [record | {"annotations": []}, record, record, record]:
        model.zero_grad()
        with EventStorage(), torch.autocast("cpu", torch.bfloat16, enabled=given is not record):
            sum(model([GroundMapper(cfg)(given)]).values()).backward()
        for name, parameter in model.named_parameters():
            assert not parameter.requires_grad or parameter.grad.isfinite().all(), name
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        found = model.eval()([GroundMapper(cfg, is_train=False)(record)])[0]["instances"]
    assert found.image_size == (192, 192)
    assert found.pred_ground_boxes.shape == (len(found), 4)
    assert found.scores.dtype == found.pred_ground_boxes.dtype == torch.float32


@pytest.mark.parametrize("config", CLASSIFIERS, ids=short_name)
def test_every_classifier_config_learns_and_predicts(config, scenes, small):
    cfg = load_config(config, [*small, "MODEL.ROI_HEADS.NUM_CLASSES", "5"])
    register_dataset("scenes", scenes)
    records = DatasetCatalog.get(register_objects(["scenes_train"], "random")[0])[:2]
    model, batch = build_model(cfg), list(map(PanoramaMapper(cfg), records))
    model(batch)["loss_cls"].backward()
    assert all(parameter.grad.any() for parameter in model.parameters())
    with torch.no_grad():
        assert model.eval()(batch)[0]["scores"].sum() == pytest.approx(1)


def test_the_papers_config_has_the_papers_sizes():
    cfg = load_config("configs/gscnn/vgg16_whu.yaml", ["MODEL.TIMM.PRETRAINED", "False"])
    net = build_model(cfg).roi_heads.spherical_head.net
    assert (net.s2.weight.shape, net.so3[0].weight.shape) == ((24, 128, 512), (72, 512, 128))
    assert (cfg.INPUT.WIDTH, cfg.INPUT.HEIGHT, cfg.SOLVER.MAX_ITER) == (600, 600, 70_000)


@pytest.mark.parametrize(
    ("name", "channels"),
    [("vgg16", 512), ("vgg19", 512), ("resnet18", 256), ("resnet50", 1024), ("resnet152", 1024)],
)
def test_backbones(name, channels):
    with torch.device("meta"):
        backbone = TimmBackbone(name, ["c4"], freeze_at=1)
        assert backbone(torch.zeros(1, 3, 64, 128))["c4"].shape == (1, channels, 4, 8)
    trained = [parameter.requires_grad for parameter in backbone.parameters()]
    assert (trained[0], trained[-1]) == (False, True)


@pytest.mark.parametrize("name", ["resnet18", "resnet50d", "mobilenetv3_small_050"])
def test_folding_batch_norm_changes_no_feature(name):
    backbone, images = TimmBackbone(name, ["c3", "c4"]).eval(), torch.randn(2, 3, 32, 32)
    for norm in (each for each in backbone.modules() if isinstance(each, torch.nn.BatchNorm2d)):
        for values in (norm.weight.data, norm.running_var, norm.running_mean):
            values.uniform_(0.5, 1.5)
    before = backbone(images)
    prepare_for_inference(backbone, "float32")
    torch.testing.assert_close(backbone(images), before, atol=1e-3, rtol=1e-3)
