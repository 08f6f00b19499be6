"""A whole training step of G-SCNN against one of Faster R-CNN, at the paper's size."""

from collections.abc import Iterator

import torch
from detectron2.structures import Boxes, Instances
from detectron2.utils.events import EventStorage

from ..engine import load_config
from ..engine.solver import build_optimizer
from ..modeling import build_model
from .measure import Row, Setup, Work, measure

_OBJECTS = 8  # WHU's mean


def _step(config: str, setup: Setup) -> Work:
    options = {
        "MODEL.DEVICE": setup.device,
        "MODEL.TIMM.PRETRAINED": "False",
        "MODEL.ROI_HEADS.NUM_CLASSES": "4",
    }
    cfg = load_config(config, [part for pair in options.items() for part in pair])
    model, side = build_model(cfg), cfg.INPUT.WIDTH
    optimizer = build_optimizer(cfg, model)
    corners = 0.7 * side * torch.rand(_OBJECTS, 2)
    boxes = Boxes(
        torch.cat([corners, corners + side * (0.05 + 0.2 * torch.rand(_OBJECTS, 2))], dim=1)
    )
    labels = Instances((side, side), gt_boxes=boxes, gt_classes=torch.arange(_OBJECTS) % 4)
    batch = [{"image": torch.randint(256, (3, side, side), dtype=torch.uint8), "instances": labels}]

    def step() -> None:
        optimizer.zero_grad()
        with EventStorage(), setup.autocast():
            losses = model(batch)
        sum(losses.values()).backward()
        optimizer.step()

    return step


def run(setup: Setup) -> Iterator[Row]:
    """Measure with the inputs and the device of `setup`, and give a row for each case."""
    ours = measure(_step, "gscnn/vgg16_whu.yaml", setup, device=setup.device)
    peer = measure(_step, "baselines/faster_rcnn_whu.yaml", setup, device=setup.device)
    yield {
        "G-SCNN seconds": ours.seconds,
        "peak MB": ours.peak_mb,
        "Faster R-CNN seconds": peer.seconds,
        "its peak MB": peer.peak_mb,
        "cost ratio": ours.seconds / peer.seconds,
    }
