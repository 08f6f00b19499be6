"""One run of `tools/train_net.py`: from a config and a data set to a model and its scores."""

import logging
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from detectron2.config import CfgNode
from detectron2.utils import comm
from detectron2.utils.env import seed_all_rng
from detectron2.utils.events import EventStorage
from detectron2.utils.logger import setup_logger

from ..data import register_whu
from ..errors import InputError
from ..io.files import atomic_write, sole_use_of
from ..modeling import build_model
from ..modeling.inference import prepare_for_inference
from . import checkpoints
from .config_checks import check_against_training
from .fitting import Data, fit_to_data, report_tiny_labels
from .ground_checks import report_labels_off_the_ground
from .hardware import pick_precision
from .progress import quieten_libraries
from .scoring import Results, evaluate
from .trainer import Trainer
from .weights import read_checkpoint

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
    with sole_use_of(folder) if comm.is_main_process() else nullcontext():
        comm.synchronize()
        return _run(cfg, data, eval_only, resume)


def _run(cfg: CfgNode, data: Data | None, eval_only: bool, resume: bool) -> Results:
    folder, processes = Path(cfg.OUTPUT_DIR), comm.get_world_size()
    cfg.SOLVER.IMS_PER_BATCH += -cfg.SOLVER.IMS_PER_BATCH % processes  # as many for each
    quieten_libraries()
    _log_to(folder / "log.txt")
    register_whu()  # a process that was just spawned has its config, but not yet the catalog
    seed_all_rng(None if cfg.SEED < 0 else cfg.SEED + comm.get_rank())

    last = checkpoints.last_checkpoint(folder)
    if resume and last is None and not eval_only:
        logger.warning(f"{folder} has no checkpoint to resume, so the run starts from step 0.")
    resume = resume and last is not None
    if resume or (eval_only and not cfg.MODEL.WEIGHTS):
        if last is None:
            raise InputError(f"--eval-only needs MODEL.WEIGHTS, or a trained model in {folder}")
        cfg.MODEL.WEIGHTS = str(last)
    if len(set(comm.all_gather(resume))) > 1:
        raise InputError(f"Only some machines find a checkpoint in {folder}. They must share it.")
    checkpoint = read_checkpoint(cfg.MODEL.WEIGHTS) if cfg.MODEL.WEIGHTS else {}
    trained_classes = checkpoint.get("classes", ()) if eval_only or resume else ()
    classes = fit_to_data(cfg, data, trained_classes, eval_only)
    cfg.freeze()
    if eval_only or resume:
        check_against_training(cfg, checkpoint, _SHAPE_TRAINING if resume else _SHAPE_SCORES)

    model = build_model(cfg)
    _announce(cfg, classes, checkpoint)
    report_labels_off_the_ground(cfg, eval_only)
    report_tiny_labels(cfg, eval_only)
    if eval_only:
        checkpoints.load_exactly(model, checkpoint, cfg.MODEL.WEIGHTS)
    else:
        _train(cfg, model, classes, checkpoint, resume)
    prepare_for_inference(model, pick_precision(cfg))
    return evaluate(cfg, model, folder)


def seconds_per_step(cfg: CfgNode, data: Data) -> float:
    """The mean time of a few training steps from scratch, after one to warm up."""
    cfg = cfg.clone()
    cfg.defrost()
    seed_all_rng(0)
    classes = fit_to_data(cfg, data, (), eval_only=False)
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


def _announce(cfg: CfgNode, classes: list[str], checkpoint: dict[str, Any]) -> None:
    logger.info(f"On {cfg.MODEL.DEVICE} in {pick_precision(cfg)}. Classes: {', '.join(classes)}.")
    if (processes := comm.get_world_size()) > 1:
        logger.info(f"{processes} processes share {cfg.SOLVER.IMS_PER_BATCH} images a step.")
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
        elif trainer.first_iteration < cfg.SOLVER.MAX_ITER:
            checkpoints.keep_final_model(folder, checkpoint["iteration"])
        checkpoints.forget_metrics_from(trainer.first_iteration, folder)
        with atomic_write(folder / "config.yaml") as file:
            file.write(cfg.dump().encode())
    trainer.train()
