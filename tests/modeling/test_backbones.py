"""timm's backbones: their colours, their seams, and their rewriting for inference."""

import copy

import pytest
import timm
import torch
from detectron2.layers import ShapeSpec
from torch import nn

from omni_d2 import Predictor, build_model
from omni_d2.engine import load_config, train_or_evaluate
from omni_d2.errors import InputError
from omni_d2.modeling import TimmBackbone, build_timm_backbone
from omni_d2.modeling.circular import pad_circularly
from omni_d2.modeling.inference import prepare_for_inference

# Unlike ImageNet's and unlike each other, so that every mix-up of channels shows.
MEAN, STD = (0.3, 0.5, 0.6), (0.5, 0.4, 0.2)
PRETRAINED = ["MODEL.TIMM.PRETRAINED", "True"]
STOCK_COLOURS = [
    *("INPUT.FORMAT", "BGR"),
    *("MODEL.PIXEL_MEAN", "[103.53, 116.28, 123.675]"),
    *("MODEL.PIXEL_STD", "[1.0, 1.0, 1.0]"),
]


@pytest.fixture
def local_weights(monkeypatch):
    """timm's weights expect MEAN and STD, and are made here, with no branch at zero."""
    create = timm.create_model

    def create_locally(name, pretrained=False, **options):
        model = create(name, pretrained_cfg_overlay={"mean": MEAN, "std": STD}, **options)
        for parameter in model.parameters() if pretrained else ():
            if parameter.abs().max() < 1e-2:
                nn.init.uniform_(parameter, 0.2, 0.4)
        return model

    monkeypatch.setattr(timm, "create_model", create_locally)


def as_timm_expects(rgb):
    return (rgb / 255 - torch.tensor(MEAN).view(3, 1, 1)) / torch.tensor(STD).view(3, 1, 1)


def input_of(layer, run):
    inputs = []
    with layer.register_forward_pre_hook(lambda _, given: inputs.extend(given)), torch.no_grad():
        run()
    return inputs[0]


@pytest.mark.parametrize(
    ("name", "channels"),
    [
        ("vgg16", 512),
        ("vgg19", 512),
        ("resnet18", 256),
        ("resnet50", 1024),
        ("resnet152", 1024),
        ("regnety_002", 152),
    ],
)
def test_features_have_their_stride_and_the_first_stage_is_frozen(name, channels):
    backbone = TimmBackbone(name, ["c4"], freeze_at=1).to("meta")
    assert backbone(torch.zeros(1, 3, 64, 128, device="meta"))["c4"].shape == (1, channels, 4, 8)
    trained = [parameter.requires_grad for parameter in backbone.parameters()]
    assert (trained[0], trained[-1]) == (False, True)


@pytest.mark.parametrize("name", ["resnet18", "resnet50d", "mobilenetv3_small_050"])
def test_folding_batch_norm_changes_no_feature(name):
    backbone, images = TimmBackbone(name, ["c3", "c4"]).eval(), torch.randn(2, 3, 32, 32)
    for norm in (each for each in backbone.modules() if isinstance(each, nn.BatchNorm2d)):
        for values in (norm.weight.data, norm.running_var, norm.running_mean):
            values.uniform_(0.5, 1.5)
    before = backbone(images)
    prepare_for_inference(backbone, "float32")
    torch.testing.assert_close(backbone(images), before, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    "name",
    ["regnetx_002", "regnetz_005", "resnet10t", "convnext_atto", "efficientnet_b0", "repvgg_a0"],
)
@torch.no_grad()
def test_an_accepted_backbone_has_no_seam_and_keeps_its_features(name, small, local_weights):
    options = [*small, *PRETRAINED, "MODEL.TIMM.NAME", name]
    model = build_model(load_config("configs/gscnn/r18_fast.yaml", options))
    assert model.backbone.bottom_up.training
    image = torch.randn(1, 3, 32, 96)
    expected = model.eval().backbone(image)["p3"]
    prepare_for_inference(model, "float32")
    rolled = model.backbone(image.roll(32, dims=3))["p3"]
    tolerance = 1e-3 * float(expected.std())
    torch.testing.assert_close(rolled.roll(-4, dims=3), expected, atol=tolerance, rtol=0)


@pytest.mark.parametrize(
    "name", ["tf_efficientnet_b0", "resnetblur18", "hgnetv2_b0", "tiny_vit_5m_224", "halonet26t"]
)
def test_a_backbone_that_keeps_a_seam_is_refused(name, local_weights):
    with pytest.raises(InputError, match="a seam"):
        pad_circularly(TimmBackbone(name, ["c4"], pretrained=True))


@pytest.mark.parametrize("colours", [[], STOCK_COLOURS], ids=["RGB", "BGR"])
def test_pretrained_weights_get_their_own_colours(colours, small, local_weights):
    cfg = load_config("configs/gscnn/r18_fast.yaml", [*small, *PRETRAINED, *colours])
    model, rgb = build_model(cfg).eval(), 255 * torch.rand(3, 64, 128)
    image = rgb if cfg.INPUT.FORMAT == "RGB" else rgb.flip(0)
    seen = input_of(model.backbone.bottom_up.body, lambda: model([{"image": image}]))
    torch.testing.assert_close(seen[0], as_timm_expects(rgb))


def test_the_vgg_of_ssd_gets_its_own_colours(small, local_weights):
    cfg = load_config("configs/baselines/ssd512_whu.yaml", [*small, *PRETRAINED, *STOCK_COLOURS])
    features, rgb = build_model(cfg).backbone, 255 * torch.rand(1, 3, 32, 32)
    features.extra = nn.ModuleList()  # those layers need a larger image
    image = rgb.flip(1) - torch.tensor(cfg.MODEL.PIXEL_MEAN).view(3, 1, 1)
    seen = input_of(features.features, lambda: features(image))
    torch.testing.assert_close(seen, as_timm_expects(rgb))


def test_there_is_no_map_where_the_colours_agree(small):
    backbone = build_timm_backbone(load_config("configs/gscnn/r18_fast.yaml", small), ShapeSpec())
    assert "input_map" not in backbone.state_dict()


def test_weights_that_were_saved_without_a_map_get_none(small, local_weights):
    cfg = load_config("configs/gscnn/r18_fast.yaml", [*small, *PRETRAINED])
    backbone, image = copy.deepcopy(build_timm_backbone(cfg, ShapeSpec())), torch.randn(1, 3, 8, 8)
    state = backbone.state_dict()
    del state["input_map"]
    backbone.load_state_dict(state)
    assert input_of(backbone.body, lambda: backbone(image)).equal(image)


def test_the_map_comes_back_from_a_checkpoint(scenes, small, local_weights, tmp_path):
    options = [*small, *PRETRAINED, "SOLVER.MAX_ITER", "1", "OUTPUT_DIR", str(tmp_path)]
    train_or_evaluate(load_config("configs/gscnn/r18_fast.yaml", options), scenes)
    rgb = torch.tensor([200, 40, 90], dtype=torch.uint8)
    picture = rgb.flip(0).repeat(64, 128, 1).numpy()

    def colour_seen_by(checkpoint):
        predictor = Predictor(checkpoint)
        body = predictor.model.backbone.bottom_up.body
        return input_of(body, lambda: predictor(picture))[0, :, 0, 0]

    expected = as_timm_expects(rgb.view(3, 1, 1)).flatten()
    torch.testing.assert_close(colour_seen_by(tmp_path / "model_final.pth"), expected)

    # Release 0.2.0 wrote no map, and normalized by the config alone.
    checkpoint = torch.load(tmp_path / "model_final.pth")
    del checkpoint["model"]["backbone.bottom_up.input_map"]
    torch.save(checkpoint, tmp_path / "old.pth")
    by_config = (rgb - torch.tensor([123.675, 116.28, 103.53])) / torch.tensor(
        [58.395, 57.12, 57.375]
    )
    assert colour_seen_by(tmp_path / "old.pth").equal(by_config)
