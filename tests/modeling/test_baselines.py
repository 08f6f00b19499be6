import pytest
import torch
import torch.nn.functional as F
from detectron2.data import DatasetCatalog

from omni_d2 import Predictor
from omni_d2.engine import load_config, train_or_evaluate
from omni_d2.errors import InputError
from omni_d2.geometry import Equirectangular
from omni_d2.modeling import build_model
from omni_d2.modeling.baselines.planar_grid import PlanarGridNet
from omni_d2.modeling.baselines.scnn import on_grid
from omni_d2.spherical import PatchSphericalNet, from_s2_grid


def test_the_planar_head_equals_convolutions_of_the_whole_map():
    net, patches = PlanarGridNet((4, 5, 6), side=28), torch.randn(3, 4, 7, 7)
    maps = F.pad(patches, (2, 19, 11, 10))
    for conv in net.convs:
        maps = conv(F.pad(maps, (2, 2, 2, 2), mode="circular")).relu()
    torch.testing.assert_close(net(patches), maps.mean(dim=(2, 3)))


def test_a_patchs_spectrum_is_that_of_its_otherwise_empty_sphere():
    net = PatchSphericalNet((3, 4, 4), (16, 6, 4))
    grid = torch.randn(3, 32, 32, dtype=torch.float64)
    patches = torch.tensor([[3, 5, 12, 9], [28, 0, 37, 20]])
    masks = torch.zeros(2, 1, 32, 32)
    for mask, (left, top, right, bottom) in zip(masks, patches, strict=True):
        mask[0, top:bottom, torch.arange(left, right) % 32] = 1
    torch.testing.assert_close(
        net.spectra(grid, patches), torch.cat(from_s2_grid(grid * masks, 6), dim=1)
    )


def test_a_band_keeps_its_latitudes_on_the_grid():
    image = torch.zeros(3, 60, 360)
    image[:, 10:40, 100:200] = 1
    box = torch.tensor([[100.0, 10, 200, 40]])
    grid, cells = on_grid(image, Equirectangular(360, 60, (-10, 50)), box, side=180)
    assert cells.tolist() == [[50, 50, 100, 80]]
    assert grid[:, 50:80, 50:100].mean() > 0.98
    assert grid.sum() == pytest.approx(3 * 30 * 50)


@pytest.mark.parametrize(("network", "parameters"), [("spherical", 149_000), ("planar", 443_000)])
def test_the_classifiers_have_about_the_papers_sizes(network, parameters):
    cfg = load_config(f"baselines/classifier_{network}.yaml", ["MODEL.ROI_HEADS.NUM_CLASSES", "5"])
    count = sum(parameter.numel() for parameter in build_model(cfg).parameters())
    assert count == pytest.approx(parameters, rel=0.1)


@pytest.mark.parametrize("network", ["spherical", "planar"])
def test_a_classifier_trains_on_the_left_and_is_scored_on_the_right(
    network, scenes, small, tmp_path
):
    options = [
        *small,
        "MODEL.CLASSIFIER.SPLIT",
        "left_right",
        "OUTPUT_DIR",
        str(tmp_path),
        "SOLVER.IMS_PER_BATCH",
        "2",
    ]
    results = train_or_evaluate(load_config(f"laptop/classifier_{network}.yaml", options), scenes)
    assert 0 <= results["classification"]["accuracy"] <= 100
    left, right = (
        [sum(r["object_box"][::2]) / 2 % 1 for r in DatasetCatalog.get(f"objects_{split}")]
        for split in ("train", "test")
    )
    assert max(left) < 0.5 <= min(right)
    with pytest.raises(InputError, match="detects nothing"):
        Predictor(tmp_path / "model_final.pth")
