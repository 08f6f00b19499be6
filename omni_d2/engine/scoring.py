"""Runs a model over the test sets, and reports the scores."""

import json
import logging
import math
from pathlib import Path
from typing import Any
from urllib.parse import quote

import torch
from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog
from detectron2.evaluation import inference_context
from detectron2.utils import comm
from tabulate import tabulate
from torch import nn

from ..data.proposals import with_proposals
from ..evaluation import PanoramaEvaluator, build_evaluator, rotated_records
from ..io.files import atomic_write, write_json
from .hardware import autocast
from .loaders import evaluation_loader, own_share
from .progress import progress_bar

Results = dict[str, Any]
_METRICS = ("AP", "AP50", "AP75")

logger = logging.getLogger(__name__)


def evaluate(cfg: CfgNode, model: nn.Module, folder: Path | None = None) -> Results:
    """detectron2's result dict. With several test sets, one for each by its name.

    `folder` gets it, the precision-recall curves, and the detections as COCO results.
    """
    folder = folder if comm.is_main_process() else None
    pairs = {name: _evaluate_on(cfg, model, name, folder) for name in cfg.DATASETS.TEST}
    results, curves = ({name: pair[part] for name, pair in pairs.items()} for part in (0, 1))
    if len(pairs) == 1:
        results, curves = pairs[cfg.DATASETS.TEST[0]]
    if folder:
        write_json(curves, folder / "precision_recall.json")
        write_json(results, folder / "results.json")
    return results


def _test_records(cfg: CfgNode, name: str) -> list[dict[str, Any]]:
    records = DatasetCatalog.get(name)
    if 0 < (most := cfg.TEST.MAX_IMAGES) < len(records):
        records = [records[index * len(records) // most] for index in range(most)]
    if records and cfg.MODEL.BOX_TYPE == "ground" and (files := cfg.DATASETS.PROPOSAL_FILES_TEST):
        return with_proposals(records, Path(files[cfg.DATASETS.TEST.index(name)]))
    return records


def _evaluate_on(
    cfg: CfgNode, model: nn.Module, name: str, folder: Path | None
) -> tuple[Results, Results]:
    if not (records := _test_records(cfg, name)):
        logger.warning(f"{name} has no usable images, so there are no scores for it.")
        return {}, {}
    tests = {"": records}
    if cfg.TEST.ROTATIONS:
        tests["rotated_"] = rotated_records(
            records, cfg.TEST.ROTATIONS, cfg.TEST.ROTATION_OFFSET, cfg.TEST.ONE_ROTATION_EACH
        )
    evaluator, curves = build_evaluator(cfg, name), {}
    results: Results = {}
    for prefix, test in tests.items():
        evaluator.reset()
        own = own_share(test)
        with inference_context(model), torch.no_grad(), autocast(cfg):
            for inputs in progress_bar(evaluation_loader(cfg, own), "Testing", total=len(own)):
                evaluator.process(inputs, model(inputs))
        results |= {prefix + task: scores for task, scores in evaluator.evaluate().items()}
        if isinstance(evaluator, PanoramaEvaluator):
            curves[f"{prefix}bbox"] = evaluator.curves
            if folder and not prefix:
                start = "" if len(cfg.DATASETS.TEST) == 1 else f"{quote(name, safe='')}_"
                with atomic_write(folder / f"{start}coco_instances_results.json") as file:
                    file.write(json.dumps(evaluator.coco_results()).encode())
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
