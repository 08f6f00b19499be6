"""OmniDRL on 2048x2048 images of five people, against Faster R-CNN R50-FPN at its default size."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from detectron2.engine import DefaultPredictor

from ..data import read_image
from ..detectors import Predictor
from ..engine.demo import run_demo
from ..synth import GENERIC_MIRROR, write_people_scenes
from .inputs import R50_FPN, stock_config, untrained_r50
from .measure import Row, Setup, Work, compared, in_process, measure

_CAMERA = GENERIC_MIRROR.resized(2048, 2048)
_IMAGES = 6


def _over_images(weights: Path, stock: bool, setup: Setup) -> Work:
    images = [read_image(file) for file in sorted(setup.scratch.glob("five/test/*.jpg"))]
    if stock:
        predictor = DefaultPredictor(stock_config(R50_FPN, weights, setup.device))
    else:
        predictor = Predictor(weights, options=setup.options, camera=_CAMERA)
    return lambda: [predictor(image) for image in images]


def _people_found(weights: Path, setup: Setup) -> float:
    return (
        sum(int((x.scores >= 0.5).sum()) for x in _over_images(weights, False, setup)()) / _IMAGES
    )


def run(setup: Setup) -> Iterator[Row]:
    """Measure with the inputs and the device of `setup`, and give a row for each case."""
    write_people_scenes(setup.scratch / "five", 0, _IMAGES, _CAMERA, counts=(5, 5), seed=1)
    agent = setup.agent  # its time depends on what it finds, so it must be trained
    if agent is None:
        (folder,) = in_process(run_demo, setup.scratch / "demo", ["omnidrl"], setup.options)
        agent = folder / "model_final.pth"
    ours, peer = (
        measure(_over_images, weights, weights != agent, setup, device=setup.device)
        for weights in (agent, untrained_r50(setup))
    )
    ours, peer = (replace(each, seconds=each.seconds / _IMAGES) for each in (ours, peer))
    yield {
        "people found": in_process(_people_found, agent, setup),
        **compared(ours, peer, "R50-FPN"),
    }
