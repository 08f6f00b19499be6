import pytest
import torch

from omni_d2 import Predictor
from omni_d2.engine import fit_to_data, load_config, train_or_evaluate
from omni_d2.errors import InputError
from omni_d2.geometry import KannalaBrandt, Mount
from omni_d2.synth import write_people_scenes

STUDENT = "configs/gscnn/r18_student.yaml"


@pytest.fixture(scope="module")
def wall_scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wall")
    camera = KannalaBrandt(192, 160, focal=(70, 70), centre=(96, 80), mount=Mount(1.0))
    write_people_scenes(folder, train=4, test=2, camera=camera)
    return folder


def fitted(data, *options):
    cfg = load_config(STUDENT, options)
    fit_to_data(cfg, data)
    return cfg


def test_each_camera_gets_its_kind_of_view(scenes, mirror_scenes, wall_scenes):
    panorama, mirror, wall = map(fitted, (scenes, mirror_scenes, wall_scenes))
    assert (panorama.MODEL.BOX_TYPE, panorama.INPUT.WIDTH, panorama.INPUT.HEIGHT) == (
        "wrapped",
        256,
        128,
    )
    assert (wall.MODEL.BOX_TYPE, wall.INPUT.WIDTH, wall.INPUT.HEIGHT) == ("planar", 192, 160)
    assert mirror.MODEL.BOX_TYPE == "wrapped"
    assert list(mirror.INPUT.LATITUDE) == pytest.approx([-82, 5], abs=1)


def test_what_is_set_stays(scenes):
    cfg = fitted(scenes, "INPUT.WIDTH", "128", "MODEL.ANCHOR_GENERATOR.SIZES", "[[8], [30]]")
    assert (cfg.INPUT.WIDTH, cfg.INPUT.HEIGHT) == (128, 64)
    assert cfg.MODEL.ANCHOR_GENERATOR.SIZES == [[8], [30]]
    assert len(cfg.MODEL.ANCHOR_GENERATOR.ASPECT_RATIOS[0]) == 3


def test_a_trained_model_keeps_its_view_on_other_data(wall_scenes, small, tmp_path):
    options = [*small, "INPUT.WIDTH", "0", "MODEL.RPN.SCORE_THRESH_TEST", "0"]
    cfg = load_config(STUDENT, [*options, "OUTPUT_DIR", str(tmp_path / "run")])
    train_or_evaluate(cfg, wall_scenes)
    checkpoint, image = tmp_path / "run/model_final.pth", next(wall_scenes.rglob("*.jpg"))
    alone, with_config = Predictor(checkpoint), Predictor(checkpoint, STUDENT, options)
    assert len(alone(image))
    torch.testing.assert_close(alone(image).pred_boxes.tensor, with_config(image).pred_boxes.tensor)

    other = tmp_path / "other"
    write_people_scenes(other, train=2, test=1, camera=alone.camera.resized(384, 320))
    cfg.SOLVER.MAX_ITER += 1
    train_or_evaluate(cfg, other, resume=True)
    assert Predictor(checkpoint).cfg.INPUT == alone.cfg.INPUT


@pytest.mark.parametrize("option", ["MODEL.BOX_TYPE spherical", "INPUT.TILE_SIZE 128"])
def test_other_boxes_are_refused(option):
    with pytest.raises(InputError, match="FIT_VIEW"):
        load_config(STUDENT, option.split())
