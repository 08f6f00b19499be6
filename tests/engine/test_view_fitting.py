import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from detectron2.data import MetadataCatalog
from detectron2.engine import DefaultPredictor
from detectron2.modeling.anchor_generator import DefaultAnchorGenerator
from detectron2.structures import Boxes, pairwise_iou

from omni_d2 import Detections, Predictor
from omni_d2.config.checks import changed_from_stock
from omni_d2.config.fitted_view import adopt_fitted_view, keep_fitted_shape
from omni_d2.config.loading import restore_config
from omni_d2.data.catalog import WHU_CLASSES, WHU_SIGN, register_records
from omni_d2.data.mapper import network_panorama
from omni_d2.data.records import make_records, record_labels
from omni_d2.engine import fit_to_data, load_config, train_or_evaluate
from omni_d2.geometry import KannalaBrandt, Mount
from omni_d2.labels import load_dataset
from omni_d2.methods import method_of
from omni_d2.synth import write_people_scenes, write_scenes

FAST = "configs/gscnn/r18_fast.yaml"


@pytest.fixture(scope="module")
def wall_scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wall")
    camera = KannalaBrandt(192, 160, focal=(70, 70), centre=(96, 80), mount=Mount(1.0))
    write_people_scenes(folder, train=4, test=2, camera=camera)
    return folder


def fitted(data, *options):
    cfg = load_config(FAST, options)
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
    assert len(cfg.MODEL.ANCHOR_GENERATOR.ASPECT_RATIOS[0]) >= 3


def test_a_trained_model_keeps_its_view_on_other_data(wall_scenes, small, tmp_path):
    options = [*small, "INPUT.WIDTH", "0", "MODEL.RPN.SCORE_THRESH_TEST", "0"]
    cfg = load_config(FAST, [*options, "OUTPUT_DIR", str(tmp_path / "run")])
    train_or_evaluate(cfg, wall_scenes)
    checkpoint, image = tmp_path / "run/model_final.pth", next(wall_scenes.rglob("*.jpg"))
    alone, with_config = Predictor(checkpoint), Predictor(checkpoint, FAST, options)
    assert len(alone(image))
    torch.testing.assert_close(alone(image).pred_boxes.tensor, with_config(image).pred_boxes.tensor)

    other = tmp_path / "other"
    write_people_scenes(other, train=2, test=1, camera=alone.camera.resized(384, 320))
    cfg.SOLVER.MAX_ITER += 1
    train_or_evaluate(cfg, other, resume=True)
    assert Predictor(checkpoint).cfg.INPUT == alone.cfg.INPUT


@pytest.mark.parametrize("option", ["MODEL.BOX_TYPE spherical", "INPUT.TILE_SIZE 64"])
def test_other_boxes_train_unfitted(option, scenes, small, tmp_path):
    cfg = load_config(FAST, [*small, *option.split(), "OUTPUT_DIR", str(tmp_path)])
    assert "bbox" in train_or_evaluate(cfg, scenes)
    assert not Predictor(tmp_path / "model_final.pth").cfg.INPUT.ROW_HEIGHTS


def test_a_given_height_is_not_squeezed(scenes):
    cfg = fitted(scenes, "INPUT.HEIGHT", "96")
    assert (cfg.INPUT.WIDTH, cfg.INPUT.HEIGHT, cfg.INPUT.ROW_HEIGHTS) == (256, 96, [])


def with_rectangles_alone(source, folder):
    shutil.copytree(source, folder)
    for path in folder.glob("*.json"):
        labels = json.loads(path.read_text())
        kept = ("id", "image_id", "category_id", "bbox")
        labels["annotations"] = [{key: x[key] for key in kept} for x in labels["annotations"]]
        path.write_text(json.dumps(labels))
    return folder


def test_rectangles_in_a_mirror_stay_in_its_own_pixels(mirror_scenes, tmp_path):
    cfg = fitted(with_rectangles_alone(mirror_scenes, tmp_path / "data"))
    assert (cfg.MODEL.BOX_TYPE, cfg.TEST.OVERLAPS) == ("planar", ["rectangles"])
    assert (cfg.INPUT.RANDOM_FLIP, cfg.INPUT.ROW_HEIGHTS) == ("both", [])


def test_a_lens_with_no_camera_file_is_not_taken_for_a_panorama(wall_scenes, small, tmp_path):
    data = with_rectangles_alone(wall_scenes, tmp_path / "data")
    (data / "camera.yaml").unlink()
    options = [*small, "MODEL.RPN.SCORE_THRESH_TEST", "0", "OUTPUT_DIR", str(tmp_path / "run")]
    train_or_evaluate(load_config(FAST, options), data)
    predictor = Predictor(tmp_path / "run/model_final.pth")
    found = predictor(next(data.rglob("*.jpg")))
    assert predictor.cfg.MODEL.BOX_TYPE == "planar"
    assert len(found)
    assert (found.camera.guessed, found.camera.wraps) == (True, False)

    smaller = predictor(np.zeros((80, 96, 3), np.uint8)).camera
    assert smaller == predictor.camera.resized(96, 80)

    train_or_evaluate(load_config(tmp_path / "run/config.yaml"), data, eval_only=True)
    assert MetadataCatalog.get("data_test").camera == predictor.camera


def test_detectron2s_predictor_follows_a_squeezed_view(scenes, small, tmp_path):
    options = [*small, "INPUT.HEIGHT", "0", "MODEL.RPN.SCORE_THRESH_TEST", "0"]
    train_or_evaluate(load_config(FAST, [*options, "OUTPUT_DIR", str(tmp_path)]), scenes)
    checkpoint, image = tmp_path / "model_final.pth", cv2.imread(next(scenes.rglob("*.jpg")))
    cfg = load_config(tmp_path / "config.yaml", ["MODEL.WEIGHTS", str(checkpoint)])
    cfg.INPUT.MIN_SIZE_TEST = len(image)
    assert cfg.INPUT.ROW_HEIGHTS
    stock, own = DefaultPredictor(cfg)(image)["instances"], Predictor(checkpoint)(image)
    assert len(own)
    assert pairwise_iou(own.pred_boxes, stock.pred_boxes).amax(dim=1).median() > 0.99


@pytest.mark.parametrize(
    ("options", "size", "is_squeezed"),
    [
        (["INPUT.WIDTH", "512"], (512, 256), True),
        (["INPUT.WIDTH", "16384", "INPUT.TILE_SIZE", "128"], (16384, 0), False),
        (["INPUT.LATITUDE", "[-30.0, 30.0]"], (256, 0), False),
    ],
)
def test_a_fitted_view_follows_overrides_in_prediction(scenes, options, size, is_squeezed):
    trained = changed_from_stock(fitted(scenes))
    cfg = restore_config(trained, options)
    keep_fitted_shape(cfg, trained)
    assert size == (cfg.INPUT.WIDTH, cfg.INPUT.HEIGHT)
    assert sum(cfg.INPUT.ROW_HEIGHTS) == is_squeezed * 2 * sum(trained["INPUT.ROW_HEIGHTS"])


def test_scoring_on_another_band_keeps_degrees_square(scenes, small, tmp_path):
    options = [*small, "INPUT.HEIGHT", "0", "INPUT.SQUEEZE_ROWS", "False"]
    trained = changed_from_stock(fitted(scenes, *options))
    strips = with_rectangles_alone(scenes, tmp_path / "strips")
    (strips / "camera.yaml").write_text("{model: equirectangular, latitude: [-45, 45]}")
    adopt_fitted_view(cfg := load_config(FAST, options), trained)
    fit_to_data(cfg, strips)
    keep_fitted_shape(cfg, trained)
    assert (trained["INPUT.HEIGHT"], network_panorama(cfg).height) == (64, 32)


def test_a_backbone_of_stride_64_gets_widths_that_it_takes(small, tmp_path):
    write_scenes(tmp_path / "data", train=2, test=1, width=352)
    levels = ["MODEL.FPN.IN_FEATURES", "['c3', 'c4', 'c5']"]
    options = [*small, *levels, "INPUT.WIDTH", "0", "OUTPUT_DIR", str(tmp_path / "run")]
    train_or_evaluate(load_config(FAST, options), tmp_path / "data")
    assert Predictor(tmp_path / "run/model_final.pth").cfg.INPUT.WIDTH == 384


def test_the_view_and_the_anchors_cover_each_class_of_whu(real_data):
    dataset = load_dataset(real_data / "whu")
    images = [replace(image, size=(1000, 1000)) for image in dataset.images]
    classes = [*WHU_CLASSES, WHU_SIGN]
    records = make_records(images, {name: i for i, name in enumerate(classes)}, None)
    assert len(records) == 600
    register_records("whu_labels", lambda: records, classes)
    cfg = load_config(FAST, ["DATASETS.TRAIN", "('whu_labels',)", "DATASETS.TEST", "()"])
    fit_to_data(cfg, None)

    viewer, keys = method_of(cfg).viewer(), cfg.MODEL.ANCHOR_GENERATOR
    objects = Detections.cat([viewer.carry_in(record_labels(x, x["camera"])) for x in records])
    sides = (objects.boxes[:, 2:] - objects.boxes[:, :2]).float()
    generator = DefaultAnchorGenerator(
        sizes=keys.SIZES, aspect_ratios=keys.ASPECT_RATIOS, strides=[8, 16]
    )
    anchors = Boxes(torch.cat(list(generator.cell_anchors)))
    ious = pairwise_iou(Boxes(torch.cat([-sides, sides], dim=1) / 2), anchors).amax(dim=1)
    is_covered = (ious >= 0.5) & (sides.prod(dim=1).sqrt() >= 8)
    for index, name in enumerate(classes):
        assert is_covered[objects.classes == index].float().mean() >= 0.95, name
