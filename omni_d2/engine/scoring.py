"""Runs a model over the test sets, and reports the scores."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import torch
from detectron2.config import CfgNode
from detectron2.data import MetadataCatalog
from detectron2.evaluation import inference_context
from torch import nn

from ..checkpoints import ModelDescription
from ..config.hardware import autocast
from ..data.mapper import record_image
from ..data.proposals import record_proposals
from ..data.records import Record
from ..detections import Detections
from ..detectors import Detector, ModelDetector
from ..evaluation import AccuracyEvaluator, PanoramaEvaluator, rotated_records
from ..evaluation.findings import Answers, Matches
from ..evaluation.tables import score_tables
from ..io.output_folder import OutputFolder
from ..methods import method_of
from ..report import TestSet, report_page
from ..views.viewer import Shot
from .loaders import evaluation_loader, own_share
from .progress import progress_bar
from .run_folder import METRICS, SCORES

Results = dict[str, Any]

logger = logging.getLogger(__name__)


@dataclass
class Scored:
    """What testing on one data set gave. All of it is empty in any process but the main one.

    Attributes:
        results: detectron2's result dict.
        curves: by result and class, the precision at IoU 0.5 at 101 even recalls.
        detections: as COCO results. None if the model is no detector.
        findings: what the main result rests on, for the report.
        facts: what was scored, by headings for the report.
        labelled_by: the model that made the labels, if any.
    """

    results: Results = field(default_factory=dict)
    curves: Results = field(default_factory=dict)
    detections: list[dict[str, Any]] | None = None
    findings: Matches | Answers | None = None
    facts: dict[str, str] = field(default_factory=dict)
    labelled_by: str = ""


def evaluate(cfg: CfgNode, model: nn.Module, description: ModelDescription) -> dict[str, Scored]:
    """Score the `model` of that `description` on each test set of `cfg`, and log the scores."""
    method, scored = method_of(cfg), {}
    for name in cfg.DATASETS.TEST:
        records, evaluator = method.test_records(name), method.evaluator(name)
        if not records:
            logger.warning(f"{name} has no usable images, so there are no scores for it.")
            scored[name] = Scored()
            continue
        with inference_context(model):
            if isinstance(evaluator, PanoramaEvaluator):
                detector = ModelDetector(cfg, model, description)
                scored[name] = score_detector(cfg, detector, records, evaluator)
            else:
                assert isinstance(evaluator, AccuracyEvaluator)
                scored[name] = _score_classifier(cfg, model, records, evaluator)
        scored[name].facts = _facts(cfg, name)
        scored[name].labelled_by = MetadataCatalog.get(name).get("labelled_by", "")
        if results := scored[name].results:
            tables = score_tables(results, scored[name].labelled_by)
            logger.info(f"Scores on {name} ({len(records)} images):\n{tables}")
    return scored


def score_detector(
    cfg: CfgNode, detector: Detector, records: list[Record], evaluator: PanoramaEvaluator
) -> Scored:
    """Score `detector` on `records` by `evaluator`, and also turned if cfg.TEST asks for that."""

    def prepare(record: Record) -> Shot:
        camera = evaluator.camera_of(record)
        proposals = record_proposals(record, camera, cfg.DATASETS.PRECOMPUTED_PROPOSAL_TOPK_TEST)
        return detector.prepare(record_image(record), camera, proposals)

    def search(chosen: list[Record]) -> Iterator[tuple[Record, Detections]]:
        shots = evaluation_loader(cfg, chosen, prepare)
        return ((record, detector.detect(shot)) for record, shot in shots)

    test, turned = cfg.TEST, None
    if test.ROTATIONS:
        angles = test.ROTATIONS, test.ROTATION_OFFSET, test.ONE_ROTATION_EACH
        turned = rotated_records(records, *angles)
    return score_records(search, records, evaluator, turned)


def score_records(
    search: Callable[[list[Record]], Iterable[tuple[Record, Detections]]],
    records: list[Record],
    evaluator: PanoramaEvaluator,
    turned: list[Record] | None = None,
) -> Scored:
    """Score what `search` finds in `records` by `evaluator`.

    Args:
        search: gives each of some records that it can read, with the detections in its image.
        turned: the records of the rotation test, if that is to be scored too.
    """
    scored = Scored()
    for prefix, chosen in (("", records), ("rotated_", turned)):
        if chosen is None:
            continue
        evaluator.reset()
        own = own_share(chosen)
        for record, found in progress_bar(search(own), "Testing", total=len(own)):
            evaluator.add(record, found)
        scored.results |= {prefix + task: scores for task, scores in evaluator.evaluate().items()}
        scored.curves[f"{prefix}bbox"] = evaluator.curves
        if not prefix:
            scored.detections = evaluator.coco_results()
            scored.findings = evaluator.matches
    return scored


def results_of(scored: dict[str, Scored]) -> Results:
    """detectron2's result dict. If several test sets were `scored`, one for each by its name."""
    return _of_each({name: each.results for name, each in scored.items()})


def write_scores(
    scored: dict[str, Scored], folder: OutputFolder, role: str, below: str = ""
) -> None:
    """Write what was `scored` into `folder`, as files of that `role` whose names start `below`.

    The report on the scores of a training also shows the folder's learning curves.
    """
    for name, each in scored.items():
        if each.detections is not None:
            start = below + ("" if len(scored) == 1 else f"{quote(name, safe='')}_")
            content = json.dumps(each.detections).encode()
            folder.write(f"{start}coco_instances_results.json", content, role)
    curves = _of_each({name: each.curves for name, each in scored.items()})
    folder.write_json(f"{below}precision_recall.json", curves, role)
    path = folder.write_json(f"{below}results.json", results_of(scored), role)
    logger.info(f"The scores are in {path}")

    test_sets = [
        TestSet(name, each.facts, each.labelled_by, each.results, each.curves, each.findings)
        for name, each in scored.items()
    ]
    page = report_page(test_sets, folder.find(METRICS) if role == SCORES else None)
    path = folder.write(f"{below}report.html", page, role)
    logger.info(f"Open {path} in a browser to see where the model errs.")


def _facts(cfg: CfgNode, name: str) -> dict[str, str]:
    model = cfg.MODEL
    trunk = model.TIMM.NAME if "timm" in model.BACKBONE.NAME.lower() else model.BACKBONE.NAME
    parts = [model.META_ARCHITECTURE, trunk]
    if method_of(cfg).detects:
        parts.append(f"{model.BOX_TYPE} boxes")
    facts = {"Model": ", ".join(parts), "Run": cfg.OUTPUT_DIR, "MODEL.WEIGHTS": model.WEIGHTS}
    return facts | {"Data": name}


def _of_each(by_set: dict[str, Results]) -> Results:
    return next(iter(by_set.values())) if len(by_set) == 1 else by_set


def _score_classifier(
    cfg: CfgNode, model: nn.Module, records: list[Record], evaluator: AccuracyEvaluator
) -> Scored:
    own = own_share(records)
    inputs = evaluation_loader(cfg, own, method_of(cfg).mapper(is_train=False))
    with torch.no_grad(), autocast(cfg):
        for _, given in progress_bar(inputs, "Testing", total=len(own)):
            evaluator.process([given], model([given]))
    results = evaluator.evaluate()
    return Scored(results, findings=evaluator.answers)
