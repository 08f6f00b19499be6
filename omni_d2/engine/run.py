"""One run of `tools/train_net.py`: from a config and a data set to a model and its scores."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.utils import comm
from detectron2.utils.env import seed_all_rng
from detectron2.utils.events import EventStorage
from detectron2.utils.logger import setup_logger

from ..data import register_dataset, register_whu
from ..data.single_objects import register_objects
from ..errors import InputError
from ..labels.description import FULL_SPHERE, Description
from ..modeling import build_model
from . import checkpoints
from .config_checks import check_against_training
from .ground_checks import check_camera, report_labels_off_the_ground
from .hardware import pick_precision
from .scoring import Results, evaluate_with_curves, write_json
from .trainer import Trainer
from .weights import read_checkpoint

Data = Path | Description
_PROBE_SECONDS = 8
_SHAPE_TRAINING = ("MODEL.", "INPUT.", "SOLVER.")
_SHAPE_SCORES = ("MODEL.", "INPUT.WIDTH", "INPUT.HEIGHT", "INPUT.LATITUDE")

logger = logging.getLogger(__name__)


def train_or_evaluate(
    cfg: CfgNode, data: Data | None = None, *, eval_only: bool = False, resume: bool = False
) -> Results:
    """Leaves `model_final.pth` and `results.json` in cfg.OUTPUT_DIR, and returns the results.

    The splits of `data` are registered as `data_<split>`, and replace cfg.DATASETS unless that
    already names them.
    """
    cfg, folder = cfg.clone(), Path(cfg.OUTPUT_DIR)
    cfg.defrost()
    folder.mkdir(parents=True, exist_ok=True)
    _log_to(folder / "log.txt")
    register_whu()  # a process that was just spawned has its config, but not yet the catalog
    seed_all_rng(None if cfg.SEED < 0 else cfg.SEED + comm.get_rank())

    last = checkpoints.last_checkpoint(folder)
    resume = resume and last is not None
    if resume or (eval_only and not cfg.MODEL.WEIGHTS):
        if last is None:
            raise InputError(f"--eval-only needs MODEL.WEIGHTS, or a trained model in {folder}")
        cfg.MODEL.WEIGHTS = str(last)
    checkpoint = read_checkpoint(cfg.MODEL.WEIGHTS) if cfg.MODEL.WEIGHTS else {}
    trained_classes = checkpoint.get("classes", ()) if eval_only or resume else ()
    classes = _fit_to_data(cfg, data, trained_classes, eval_only)
    cfg.freeze()
    if eval_only or resume:
        check_against_training(cfg, checkpoint, _SHAPE_TRAINING if resume else _SHAPE_SCORES)

    model = build_model(cfg)
    _announce(cfg, classes, checkpoint)
    report_labels_off_the_ground(cfg, eval_only)
    if eval_only:
        checkpoints.load_exactly(model, checkpoint, cfg.MODEL.WEIGHTS)
    else:
        _train(cfg, model, classes, checkpoint, resume)
    results, curves = evaluate_with_curves(cfg, model)
    if comm.is_main_process():
        write_json(curves, folder / "precision_recall.json")
        write_json(results, folder / "results.json")
    return results


def seconds_per_step(cfg: CfgNode, data: Data) -> float:
    """The mean time of a few training steps from scratch, after one to warm up."""
    cfg = cfg.clone()
    cfg.defrost()
    seed_all_rng(0)
    classes = _fit_to_data(cfg, data, (), eval_only=False)
    trainer, ends = Trainer(cfg, build_model(cfg), classes), [0.0]
    with EventStorage():
        while len(ends) < 3 or (ends[-1] - ends[1] < _PROBE_SECONDS and len(ends) < 200):
            trainer.run_step()
            ends.append(time.perf_counter())
    return (ends[-1] - ends[1]) / (len(ends) - 2)


def _log_to(file: Path) -> None:
    """And no longer to where an earlier run of this process did."""
    logging.getLogger("omni_d2").handlers.clear()
    setup_logger.cache_clear()
    setup_logger(str(file), comm.get_rank(), name="omni_d2", abbrev_name="omni_d2")


def _fit_to_data(
    cfg: CfgNode, data: Data | None, trained_classes: Sequence[str], eval_only: bool
) -> list[str]:
    if data is not None:
        _use_data(cfg, data, trained_classes, eval_only)
    classes = _adopt_metadata(cfg, trained_classes, eval_only)
    if cfg.MODEL.META_ARCHITECTURE == "ObjectClassifier":
        names = register_objects(
            [*cfg.DATASETS.TRAIN, *cfg.DATASETS.TEST], cfg.MODEL.CLASSIFIER.SPLIT
        )
        cfg.DATASETS.TRAIN, cfg.DATASETS.TEST = ((name,) for name in names)
    return classes


def _announce(cfg: CfgNode, classes: list[str], checkpoint: dict[str, Any]) -> None:
    logger.info(f"On {cfg.MODEL.DEVICE} in {pick_precision(cfg)}. Classes: {', '.join(classes)}.")
    if checkpoint:
        logger.info(f"Weights: {cfg.MODEL.WEIGHTS}")
    if checkpoint and "classes" not in checkpoint:
        logger.warning("The weights name no classes. `classes` in a description sets their order.")
    if not cfg.DATASETS.TEST:
        logger.warning("There is no test or val split, so there will be no scores.")


def _train(
    cfg: CfgNode, model: Any, classes: list[str], checkpoint: dict[str, Any], resume: bool
) -> None:
    folder = Path(cfg.OUTPUT_DIR)
    if resume and "optimizer" not in checkpoint:
        raise InputError(f"{cfg.MODEL.WEIGHTS} cannot be resumed. Give it as MODEL.WEIGHTS.")
    if checkpoint and not resume:
        checkpoints.load_for_fine_tuning(model, checkpoint, cfg.MODEL.WEIGHTS, classes)
    trainer = Trainer(cfg, model, classes, checkpoint if resume else None)
    comm.synchronize()
    if comm.is_main_process():
        if not resume:
            checkpoints.set_earlier_run_aside(folder)
        (folder / "config.yaml").write_text(cfg.dump())
    trainer.train()


def _use_data(cfg: CfgNode, data: Data, trained_classes: Sequence[str], eval_only: bool) -> None:
    dataset = register_dataset("data", data, trained_classes)
    if trained_classes and not set(trained_classes) & set(dataset.classes):
        raise InputError(
            f"The model knows {', '.join(trained_classes)}, and {data} has none of them: "
            f"{', '.join(dataset.classes)}. Fine-tune it through MODEL.WEIGHTS first."
        )
    registered = {f"data_{split}" for split in dataset.splits}
    for key, split in (("TRAIN", dataset.train_split), ("TEST", dataset.test_split)):
        if not any(name.startswith("data_") for name in cfg.DATASETS[key]):
            cfg.DATASETS[key] = (f"data_{split}",) if split else ()
        if unknown := set(cfg.DATASETS[key]) - registered:
            raise InputError(f"{data} gives {', '.join(sorted(registered))}, and no {min(unknown)}")


def _adopt_metadata(cfg: CfgNode, trained_classes: Sequence[str], eval_only: bool) -> list[str]:
    """Set the class count and the latitudes from the data, and return the class names."""
    if not cfg.DATASETS["TEST" if eval_only else "TRAIN"]:
        wanted = "test or val" if eval_only else "train"
        raise InputError(f"Give --data a data set with a {wanted} split, or set DATASETS.")
    names = [*(() if eval_only else cfg.DATASETS.TRAIN), *cfg.DATASETS.TEST]
    if unknown := [name for name in names if name not in DatasetCatalog]:
        raise InputError(f"No data set named {unknown[0]} is registered. Give one with --data.")
    first, *_ = metadata = [MetadataCatalog.get(name) for name in names]
    classes = list(trained_classes or first.thing_classes)
    latitude = first.get("latitude", FULL_SPHERE)
    for each in metadata:
        if each.get("latitude", FULL_SPHERE) != latitude:
            raise InputError(f"{each.name} and {first.name} cover different latitudes")
        if each.thing_classes != classes:
            raise InputError(f"{each.name} has the classes {each.thing_classes}, not {classes}")
    if not classes:
        raise InputError(f"{first.name} has no labelled objects. `omni-d2 check` shows why.")
    if tuple(cfg.INPUT.LATITUDE) not in (FULL_SPHERE, latitude):
        raise InputError(
            f"INPUT.LATITUDE is {cfg.INPUT.LATITUDE}, but {first.name} covers {list(latitude)}. "
            "Give the band under `camera` in the data set's description."
        )
    for each in metadata:
        check_camera(cfg, each.name, each.get("camera"), classes)
    cfg.MODEL.ROI_HEADS.NUM_CLASSES = len(classes)
    cfg.INPUT.LATITUDE = list(latitude)
    return classes
