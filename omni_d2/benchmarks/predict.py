"""`omni-d2 predict` with stock weights, against a loop over detectron2's `DefaultPredictor`."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from detectron2.data import DatasetCatalog
from detectron2.structures import Boxes, Instances

from ..config.loading import find_config
from ..data import register_dataset
from ..evaluation import PanoramaEvaluator
from ..labels.survey import Survey
from ..predict.inputs import find_inputs
from .inputs import R50_FPN, panoramas, untrained_r50
from .measure import OMNI_D2, PEER_SCRIPT, Row, Setup, compared, measure_command

_IMAGES = {"cpu": 16, "cuda": 400}


def run(setup: Setup) -> Iterator[Row]:
    """Measure with the inputs and the device of `setup`, and give a row for each case."""
    data, folder = panoramas(setup, _IMAGES[setup.device]), setup.scratch
    weights = setup.checkpoint or untrained_r50(setup)
    config = find_config(setup.config_file or R50_FPN)
    files = [str(each.path) for each in find_inputs([data])]
    (listed := folder / "files.json").write_text(json.dumps(files))
    flags = (
        "--config-file",
        config,
        "--no-pictures",
        "--set",
        *setup.options,
        "INPUT.WIDTH",
        setup.width,
    )
    ours = measure_command(
        lambda n: (*OMNI_D2, "predict", weights, data, "--output", folder / f"predict{n}", *flags),
        folder / "log.txt",
    )
    given = listed, folder / "peer.json", config, weights, setup.device, setup.width
    peer = measure_command(
        lambda _: (*PEER_SCRIPT, "default_predictor", *given), folder / "log.txt"
    )
    row: Row = {
        "images": len(files),
        "width": setup.width,
        **compared(ours, peer, "DefaultPredictor"),
    }
    if setup.checkpoint and (data.is_file() or Survey(data).has_labels()):
        for name, file in {"": "predict0/detections.json", "its ": "peer.json"}.items():
            scores = _scores(data, json.loads((folder / file).read_text()))
            row |= {name + key: scores[key] for key in ("AP", "AP50")}
    yield row


def _scores(data: Path, results: list[dict[str, Any]]) -> dict[str, float]:
    """With boxes cut at the seam, as the peer has them. The model has the data set's classes."""
    dataset, rows = register_dataset("benchmark", data), defaultdict(list)
    indices = {name: index for index, name in enumerate(dataset.classes)}
    for each in results:
        name = each["category_name"]  # a number, if the weights name no classes
        index = indices.get(name, int(name) if name.isdigit() else len(indices))
        rows[each["file_name"]].append([*each["bbox"], each["score"], index])
    evaluator = PanoramaEvaluator(name := f"benchmark_{dataset.test_split}", ["planar"])
    for record in DatasetCatalog.get(name):
        corner, size, score, index = (
            torch.tensor(rows[record["file_name"]]).view(-1, 6).split([2, 2, 1, 1], 1)
        )
        found = Instances((record["height"], record["width"]), scores=score[:, 0])
        found.pred_boxes = Boxes(torch.cat([corner, corner + size], 1))
        found.pred_classes = index[:, 0].long()
        evaluator.process([record], [{"instances": found}])
    return evaluator.evaluate()["bbox"]
