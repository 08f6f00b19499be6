from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import settings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)
    np.random.seed(0)


@pytest.fixture(scope="session")
def real_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real label files are not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    from omni_d2.synth import write_scenes

    folder = tmp_path_factory.mktemp("scenes")
    write_scenes(folder, train=3, test=2, width=256)
    return folder


@pytest.fixture(scope="session")
def mirror_scenes(tmp_path_factory):
    from omni_d2.synth import GENERIC_MIRROR, write_people_scenes

    folder = tmp_path_factory.mktemp("mirror")
    write_people_scenes(folder, train=4, test=2, camera=GENERIC_MIRROR.resized(192, 192))
    return folder


@pytest.fixture(scope="session")
def small():
    """Overrides that make any shipped config quick, with nothing to download."""
    options = {
        "MODEL.TIMM.PRETRAINED": False,
        "MODEL.DEVICE": "cpu",
        "MODEL.PRECISION": "float32",
        "MODEL.RPN.POST_NMS_TOPK_TRAIN": 16,
        "MODEL.RPN.POST_NMS_TOPK_TEST": 12,
        "MODEL.ROI_HEADS.BATCH_SIZE_PER_IMAGE": 8,
        "MODEL.OMNIDRL.BATCH_SIZE": 4,
        "MODEL.OMNIDRL.EPISODES": 3,
        "MODEL.OMNIDRL.MAX_STEPS_TEST": 3,
        "MODEL.OMNIDRL.SEEDS.ARCS": 2,
        "TEST.DETECTIONS_PER_IMAGE": 20,
        "INPUT.WIDTH": 128,
        "INPUT.HEIGHT": 64,
        "DATALOADER.NUM_WORKERS": 0,
        "SOLVER.MAX_ITER": 4,
        "SOLVER.CHECKPOINT_PERIOD": 2,
        "SEED": 0,
    }
    return [str(part) for pair in options.items() for part in pair]


@pytest.fixture(scope="session")
def trained(scenes, small, tmp_path_factory):
    """The folder of a finished run of four steps."""
    from omni_d2.engine import load_config, train_or_evaluate

    folder = tmp_path_factory.mktemp("trained")
    cfg = load_config("configs/gscnn/r18_fast.yaml", [*small, "OUTPUT_DIR", str(folder)])
    train_or_evaluate(cfg, scenes)
    return folder
