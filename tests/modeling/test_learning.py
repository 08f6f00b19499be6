"""Each method learns: from random weights, it fits a few images."""

import json
import shutil

import cv2
import numpy as np
import pytest
import torch

from omni_d2 import Predictor
from omni_d2.engine import load_config, train_or_evaluate
from omni_d2.synth import GENERIC_MIRROR, write_people_scenes

WIDTH, HEIGHT = 192, 96
COLOURS = {"red": (40, 40, 220), "green": (40, 200, 40)}  # BGR
# Each panorama's objects, as XYXY boxes. Two cross the seam.
PANORAMAS = [
    {"red": (176, 30, 208, 62), "green": (70, 36, 110, 60)},
    {"red": (40, 26, 64, 66), "green": (120, 34, 150, 66)},
    {"red": (90, 38, 128, 64), "green": (180, 28, 206, 66)},
]
FROM_SCRATCH = {
    "MODEL.TIMM.NAME": "resnet10t",
    "MODEL.TIMM.PRETRAINED": False,
    "MODEL.DEVICE": "cpu",
    "MODEL.PRECISION": "float32",
    "INPUT.COLOR_JITTER": 0.0,
    "INPUT.RANDOM_FLIP": "none",
    "DATALOADER.NUM_WORKERS": 0,
    "SOLVER.BASE_LR": 0.002,
    "SOLVER.MAX_ITER": 350,
    "SEED": 0,
}
SMALL_GSCNN = {
    "MODEL.FPN.OUT_CHANNELS": 32,
    "MODEL.RPN.PRE_NMS_TOPK_TEST": 100,
    "MODEL.RPN.POST_NMS_TOPK_TEST": 30,
    "MODEL.ROI_BOX_HEAD.FC_DIM": 128,
    "MODEL.ROI_BOX_HEAD.BBOX_REG_LOSS_WEIGHT": 2.0,
    "MODEL.ROI_HEADS.BATCH_SIZE_PER_IMAGE": 32,
    "MODEL.GSCNN.CHANNELS": [16, 32],
    "MODEL.GSCNN.FC_DIMS": [128],
    "MODEL.GSCNN.PLANAR_SCORES": False,  # so that the spherical head must tell the classes
    "INPUT.WIDTH": WIDTH,
    "INPUT.BAND_SHARE": 0.0,
    # Without these, so small a head collapses with some seeds.
    "SOLVER.WARMUP_ITERS": 50,
    "SOLVER.CLIP_GRADIENTS.ENABLED": True,
    "SOLVER.CLIP_GRADIENTS.CLIP_TYPE": "full_model",
}
SPHERICAL = {
    "MODEL.RPN.PRE_NMS_TOPK_TRAIN": 100,
    "MODEL.RPN.POST_NMS_TOPK_TRAIN": 64,
    "MODEL.RPN.PRE_NMS_TOPK_TEST": 30,
    "MODEL.GSCNN.PLANAR_SCORES": True,
    "INPUT.ROTATION": "any",
    "SOLVER.MAX_ITER": 280,
}
SMALL_OMNIDRL = {
    "MODEL.OMNIDRL.CROP_SIZE": [32, 32],
    "MODEL.OMNIDRL.FC_DIM": 128,
    "MODEL.OMNIDRL.EPISODES": 4,
    "MODEL.OMNIDRL.BATCH_SIZE": 4,
    "MODEL.OMNIDRL.EXTRA_STATES": 12,
    "MODEL.OMNIDRL.SEEDS.ARCS": 2,
    "MODEL.OMNIDRL.SEEDS.PIXELS_PER_METRE": 14.0,
    "SOLVER.WARMUP_ITERS": 10,
    "SOLVER.BACKBONE_LR_FACTOR": 1.0,
}


def train(config, options, data, folder):
    """The scores on the test split, and a predictor from the checkpoint."""
    options = FROM_SCRATCH | options | {"OUTPUT_DIR": folder}
    cfg = load_config(config, [str(part) for pair in options.items() for part in pair])
    return train_or_evaluate(cfg, data), Predictor(folder / "model_final.pth")


@pytest.fixture(scope="module")
def panoramas(tmp_path_factory):
    """Coloured rectangles on noise. The test split is the training split."""
    folder, random = tmp_path_factory.mktemp("panoramas"), np.random.default_rng(0)
    images, annotations = [], []
    for number, objects in enumerate(PANORAMAS):
        image = random.integers(90, 150, (HEIGHT, WIDTH, 3), np.uint8)
        for name, (x1, y1, x2, y2) in objects.items():
            image[y1:y2, np.arange(x1, x2) % WIDTH] = COLOURS[name]
            annotations.append(
                {
                    "id": len(annotations),
                    "image_id": number,
                    "category_id": list(COLOURS).index(name),
                    "bbox": [x1, y1, x2 - x1, y2 - y1],
                }
            )
        cv2.imwrite(folder / f"{number}.png", image)
        images.append(
            {"id": number, "file_name": f"{number}.png", "width": WIDTH, "height": HEIGHT}
        )
    categories = [{"id": number, "name": name} for number, name in enumerate(COLOURS)]
    labels = {"images": images, "annotations": annotations, "categories": categories}
    for split in ("train", "test"):
        (folder / f"{split}.json").write_text(json.dumps(labels))
    return folder


@pytest.mark.parametrize(
    ("config", "options"),
    [("r18_fast", {}), ("r18_spherical_boxes", SPHERICAL)],
    ids=["wrapped", "spherical"],
)
def test_gscnn_fits_a_few_panoramas(config, options, panoramas, tmp_path):
    config = f"configs/gscnn/{config}.yaml"
    results, predictor = train(config, SMALL_GSCNN | options, panoramas, tmp_path)
    assert results["bbox"]["AP50"] > 80
    found = predictor(panoramas / "0.png")
    for name, box in PANORAMAS[0].items():
        of_class = found[found.pred_classes == predictor.classes.index(name)]
        best = of_class.pred_boxes.tensor[of_class.scores.argmax()]
        assert best.tolist() == pytest.approx(box, abs=10)


def test_omnidrl_fits_a_few_mirror_images(tmp_path):
    data, camera = tmp_path / "data", GENERIC_MIRROR.resized(256, 256)
    write_people_scenes(data, train=2, test=0, camera=camera, distances=(1.5, 2.5), counts=(2, 2))
    shutil.copy(data / "train.json", data / "test.json")
    results, predictor = train("configs/omnidrl/fast.yaml", SMALL_OMNIDRL, data, tmp_path / "run")
    assert results["bbox"]["AP50"] > 70

    labels = json.loads((data / "train.json").read_text())
    for image in labels["images"]:
        found = predictor(data / image["file_name"])
        people = [each for each in labels["annotations"] if each["image_id"] == image["id"]]
        rho, beta = torch.tensor([each["ground_box"][:2] for each in people]).T
        positions = rho[:, None] * torch.stack([beta.deg2rad().sin(), beta.deg2rad().cos()], dim=1)
        best = found.pred_positions[found.scores.argsort(descending=True)[: len(people)]]
        metres = torch.cdist(positions, best).amin(dim=1)
        assert metres.max() < 0.3
