"""Runs a model over the test sets, and reports the scores."""

import json
import logging
import math
from pathlib import Path
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog
from detectron2.evaluation import inference_context
from tabulate import tabulate
from torch import nn

from ..data.proposals import with_proposals
from ..evaluation import AccuracyEvaluator, GroundEvaluator, PanoramaEvaluator, rotated_records
from .checkpoints import atomic_write
from .hardware import autocast
from .loaders import evaluation_loader
from .progress import progress_bar

Results = dict[str, Any]
_METRICS = ("AP", "AP50", "AP75")

logger = logging.getLogger(__name__)


def evaluate(cfg: CfgNode, model: nn.Module) -> Results:
    """detectron2's result dict. With several test sets, one for each by its name."""
    return evaluate_with_curves(cfg, model)[0]


def evaluate_with_curves(cfg: CfgNode, model: nn.Module) -> tuple[Results, Results]:
    """Also the precision-recall curves, by result and class."""
    pairs = {name: _evaluate_on(cfg, model, name) for name in cfg.DATASETS.TEST}
    if len(pairs) == 1:
        return pairs[cfg.DATASETS.TEST[0]]
    return {k: pair[0] for k, pair in pairs.items()}, {k: pair[1] for k, pair in pairs.items()}


def _evaluator(cfg: CfgNode, name: str) -> AccuracyEvaluator | PanoramaEvaluator:
    if cfg.MODEL.META_ARCHITECTURE == "ObjectClassifier":
        return AccuracyEvaluator(name)
    kind = GroundEvaluator if cfg.MODEL.BOX_TYPE == "ground" else PanoramaEvaluator
    return kind(name, cfg.TEST.OVERLAPS, max(100, cfg.TEST.DETECTIONS_PER_IMAGE))


def _evaluate_on(cfg: CfgNode, model: nn.Module, name: str) -> tuple[Results, Results]:
    records = DatasetCatalog.get(name)
    if not records:
        logger.warning(f"{name} has no usable images, so there are no scores for it.")
        return {}, {}
    if 0 < (most := cfg.TEST.MAX_IMAGES) < len(records):
        records = [records[index * len(records) // most] for index in range(most)]
    if files := cfg.DATASETS.PROPOSAL_FILES_TEST if cfg.MODEL.BOX_TYPE == "ground" else ():
        records = with_proposals(records, Path(files[cfg.DATASETS.TEST.index(name)]))
    tests = {"": records}
    if cfg.TEST.ROTATIONS:
        tests["rotated_"] = rotated_records(
            records, cfg.TEST.ROTATIONS, cfg.TEST.ROTATION_OFFSET, cfg.TEST.ONE_ROTATION_EACH
        )
    evaluator, curves = _evaluator(cfg, name), {}
    results: Results = {}
    for prefix, test in tests.items():
        evaluator.reset()
        with inference_context(model), torch.no_grad(), autocast(cfg):
            for inputs in progress_bar(evaluation_loader(cfg, test), "Testing"):
                evaluator.process(inputs, model(inputs))
        results |= {prefix + task: scores for task, scores in evaluator.evaluate().items()}
        if isinstance(evaluator, PanoramaEvaluator):
            curves[f"{prefix}bbox"] = evaluator.curves
    if results:
        logger.info(f"Scores on {name} ({len(records)} images):\n{_tables(results)}")
    return results, curves


def _tables(results: Results) -> str:
    tables = [_ap_table(results)] if "bbox" in results else []
    for task in (task for task in results if task in ("positions", "classification")):
        known = [row for row in results[task].items() if not math.isnan(row[1])]
        tables.append(tabulate(known, [task, ""], floatfmt=".4g"))
    return "\n\n".join(tables)


def _ap_table(results: Results) -> str:
    """The main result wherever it has labels, and the overall scores of the others."""
    main = results["bbox"]
    parts = [key.removeprefix("AP50") for key in main if key.startswith("AP50")]
    parts.sort(key=lambda part: part.startswith("@"))
    rows = [
        [f"  {part.removeprefix('-')}" if part else "bbox", *(main[m + part] for m in _METRICS)]
        for part in parts
        if not (part and math.isnan(main[f"AP{part}"]))
    ]
    others = [task for task in results if "bbox" in task and task != "bbox"]
    rows += [[task, *(results[task][m] for m in _METRICS)] for task in others]
    return tabulate(rows, ["", *_METRICS], floatfmt=".1f")


def write_json(values: Any, path: Path) -> None:
    """JSON has no NaN, so a score without any labels behind it is null."""
    strict = json.loads(json.dumps(values), parse_constant=lambda _: None)
    with atomic_write(path) as file:
        file.write(json.dumps(strict, indent=2).encode())
