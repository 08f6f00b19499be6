from pathlib import Path

import pytest
import torch
from detectron2.data import DatasetCatalog
from detectron2.utils.events import EventStorage

from omni_d2 import GroundMapper, build_mapper, register_dataset
from omni_d2.data.single_objects import register_objects
from omni_d2.engine import fit_to_data, load_config
from omni_d2.modeling import build_model

SHIPPED = sorted((Path(__file__).parents[2] / "configs").glob("*/*.yaml"))
GROUND_CONFIGS = [config for config in SHIPPED if config.parent.name == "omnidrl"]
CLASSIFIERS = [config for config in SHIPPED if config.stem.startswith("classifier")]
CONFIGS = [config for config in SHIPPED if config not in GROUND_CONFIGS + CLASSIFIERS]


EAGER = ["MODEL.OMNIDRL.SEEDS.LEAST_SCORE", "0", "MODEL.ROI_HEADS.SCORE_THRESH_TEST", "0"]


def assert_every_part_has_a_gradient(model):
    for name, part in model.named_children():
        gradients = [each.grad for each in part.parameters() if each.requires_grad]
        assert all(gradient.isfinite().all() for gradient in gradients), name
        assert not gradients or any(gradient.any() for gradient in gradients), name


def short_name(config):
    return f"{config.parent.name}/{config.stem}"


@pytest.mark.parametrize("config", CONFIGS, ids=short_name)
def test_every_shipped_config_takes_a_step_and_predicts(config, scenes, small):
    heads = ["MODEL.ROI_HEADS.NUM_CLASSES", "5", "MODEL.ROI_HEADS.SCORE_THRESH_TEST", "0"]
    cfg = load_config(config, [*small, *heads])
    if cfg.INPUT.FIT_VIEW:
        fit_to_data(cfg, scenes)
        cfg.MODEL.RPN.SCORE_THRESH_TEST, cfg.SOLVER.IMS_PER_BATCH = 0.0, 2
    register_dataset("scenes", scenes)
    first, second = DatasetCatalog.get("scenes_train")[:2]
    batch = list(map(build_mapper(cfg, True), [first, second | {"annotations": []}]))
    model = build_model(cfg)
    with EventStorage():
        sum(model(batch).values()).backward()
    assert_every_part_has_a_gradient(model)
    laptop_sized = "whu" not in config.stem  # emulated bfloat16 is too slow for the others
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=laptop_sized):
        found = model.eval()([build_mapper(cfg, False)(first)])[0]["instances"]
    assert found.image_size == (128, 256)
    assert len(found) > 0
    assert found.scores.dtype == torch.float32


@pytest.mark.parametrize("config", GROUND_CONFIGS, ids=short_name)
def test_every_omnidrl_config_takes_a_step_and_predicts(config, mirror_scenes, small):
    """Every parameter has a gradient in every step, as DistributedDataParallel demands."""
    cfg = load_config(config, [*small, *EAGER])
    register_dataset("mirror", mirror_scenes)
    record = next(record for record in DatasetCatalog.get("mirror_train") if record["annotations"])
    model = build_model(cfg)
    for given in [record | {"annotations": []}, record, record, record]:
        model.zero_grad()
        with EventStorage(), torch.autocast("cpu", torch.bfloat16, enabled=given is not record):
            sum(model([GroundMapper(cfg)(given)]).values()).backward()
        for name, parameter in model.named_parameters():
            assert not parameter.requires_grad or parameter.grad.isfinite().all(), name
    assert_every_part_has_a_gradient(model)
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        found = model.eval()([GroundMapper(cfg, is_train=False)(record)])[0]["instances"]
    assert found.image_size == (192, 192)
    assert len(found) > 0 or not cfg.MODEL.OMNIDRL.UPRIGHT_CROPS  # the paper's may find nobody yet
    assert found.pred_ground_boxes.shape == (len(found), 4)
    assert found.scores.dtype == found.pred_ground_boxes.dtype == torch.float32


@pytest.mark.parametrize("config", CLASSIFIERS, ids=short_name)
def test_every_classifier_config_takes_a_step_and_predicts(config, scenes, small):
    cfg = load_config(config, [*small, "MODEL.ROI_HEADS.NUM_CLASSES", "5"])
    register_dataset("scenes", scenes)
    records = DatasetCatalog.get(register_objects(["scenes_train"], "random")[0])[:2]
    model, batch = build_model(cfg), list(map(build_mapper(cfg, True), records))
    model(batch)["loss_cls"].backward()
    assert all(parameter.grad.any() for parameter in model.parameters())
    with torch.no_grad():
        assert model.eval()(batch)[0]["scores"].sum() == pytest.approx(1)


def test_the_papers_config_has_the_papers_sizes():
    cfg = load_config("configs/gscnn/vgg16_whu.yaml", ["MODEL.TIMM.PRETRAINED", "False"])
    net = build_model(cfg).roi_heads.spherical_head.net
    assert (net.s2.weight.shape, net.so3[0].weight.shape) == ((24, 128, 512), (72, 512, 128))
    assert (cfg.INPUT.WIDTH, cfg.INPUT.HEIGHT, cfg.SOLVER.MAX_ITER) == (600, 600, 70_000)
