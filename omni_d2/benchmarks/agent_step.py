"""A whole training step of OmniDRL, against the passes through its network alone."""

import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from detectron2.utils.events import EventStorage

from ..engine import Trainer, load_config
from ..engine.fitting import fit_to_data
from ..modeling import build_model
from ..synth import GENERIC_MIRROR, write_people_scenes
from .measure import Row, Setup, in_process, now

_WARM_UP, _STEPS = 10, 40


def _seconds(config: str, data: Path, setup: Setup) -> tuple[float, float]:
    """Of a step from the image file to the optimizer, and of the passes within it."""
    options = [*setup.options, "MODEL.TIMM.PRETRAINED", "False", "OUTPUT_DIR", str(data / "run")]
    cfg = load_config(config, [*options, "SEED", "0"])
    classes, model = fit_to_data(cfg, data, (), eval_only=False), build_model(cfg)
    trainer, edges = Trainer(cfg, model, classes), []

    def mark(*_: Any) -> None:
        edges.append(now(setup.device))

    for part in model.children():  # the target network is copied with these hooks
        part.register_forward_pre_hook(mark)
        part.register_forward_hook(mark)
    backward = torch.autograd.backward

    def marked_backward(*arguments: Any, **options: Any) -> None:
        mark()
        backward(*arguments, **options)
        mark()

    torch.autograd.backward = marked_backward  # in this process alone
    steps, passes = [], []
    with EventStorage():
        for _ in range(_WARM_UP + _STEPS):
            edges.clear()
            start = now(setup.device)
            trainer.run_step()
            steps.append(now(setup.device) - start)
            passes.append(sum(edges[1::2]) - sum(edges[::2]))
    return statistics.mean(steps[_WARM_UP:]), statistics.mean(passes[_WARM_UP:])


def run(setup: Setup) -> Iterator[Row]:
    """Measure with the inputs and the device of `setup`, and give a row for each case."""
    write_people_scenes(data := setup.scratch / "people", 12, 0, GENERIC_MIRROR.resized(1024, 1024))
    for config in ("omnidrl/fast.yaml", "omnidrl/paper.yaml"):
        step, passes = in_process(_seconds, config, data, setup)
        yield {
            "config": config,
            "seconds": step,
            "passes' seconds": passes,
            "cost ratio": step / passes,
        }
