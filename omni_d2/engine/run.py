"""One run of `tools/train_net.py`: from a config and a data set to a model and its scores."""

import logging
import shlex
import time
from contextlib import nullcontext
from pathlib import Path

from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog
from detectron2.utils import comm
from detectron2.utils.env import seed_all_rng
from detectron2.utils.events import EventStorage
from torch import nn

from ..checkpoints import (
    Checkpoint,
    ModelDescription,
    load_exactly,
    load_for_fine_tuning,
    read_checkpoint,
)
from ..config.checks import changed_from_stock, check_against_training
from ..config.fitted_view import adopt_fitted_view, keep_fitted_shape
from ..config.hardware import pick_precision
from ..config.libraries import quieten_libraries
from ..data import register_whu
from ..data.catalog import category_ids
from ..errors import InputError
from ..methods import method_of
from ..modeling import build_model
from ..modeling.inference import prepare_for_inference
from .fitting import Data, fit_to_data
from .logs import logging_to
from .run_folder import (
    BEST_MODEL,
    EVALUATION,
    SCORES,
    RunFolder,
    checkpoints_in,
    newest_readable,
    where_set_aside,
)
from .schedule import adopt_minutes
from .scoring import Results, Scored, evaluate, results_of, write_scores
from .trainer import Trainer
from .validation import Validation
from .validation_sets import VAL_SPLIT, use_val_split

_PROBE_SECONDS = 8
_SHAPE_TRAINING = ("MODEL.", "INPUT.", "SOLVER.")
_SHAPE_SCORES = ("MODEL.", "INPUT.WIDTH", "INPUT.HEIGHT", "INPUT.LATITUDE")

logger = logging.getLogger(__name__)


def train_or_evaluate(
    cfg: CfgNode, data: Data | None = None, *, eval_only: bool = False, resume: bool = False
) -> Results:
    """Train and score a model, and leave `model_final.pth` and `results.json` in cfg.OUTPUT_DIR.

    Args:
        cfg: as `load_config` gives it. It is not changed.
        data: a data set, whose splits are registered as `data_<split>`. They replace cfg.DATASETS
            unless that already names them.
        eval_only: only score MODEL.WEIGHTS, or else the folder's last checkpoint. If the folder
            has the scores of its training, the new ones go into a subfolder `eval_<n>`.
        resume: go on from the folder's last checkpoint that can be read.

    Returns:
        detectron2's result dict. With several test sets, one for each by its name.
    """
    cfg = cfg.clone()
    cfg.defrost()
    opening = RunFolder(Path(cfg.OUTPUT_DIR)) if comm.is_main_process() else nullcontext()
    with opening as folder, logging_to(folder):
        comm.synchronize()
        scored, trainer = _run(cfg, data, folder, eval_only, resume)
        if folder and (trainer or not (eval_only or folder.holds(SCORES))):
            write_scores(scored, folder, SCORES)
        elif folder:
            write_scores(scored, folder, EVALUATION, folder.place_for_evaluation())
        if folder and trainer and trainer.validation:
            _point_to_best(trainer.validation, folder, data)
        return results_of(scored)


def seconds_per_step(cfg: CfgNode, data: Data) -> float:
    """The mean time of a few steps of `cfg` on `data` from scratch, after one to warm up."""
    cfg = cfg.clone()
    cfg.defrost()
    seed_all_rng(0)
    classes = fit_to_data(cfg, data)
    trainer, ends = Trainer(cfg, build_model(cfg), classes), [0.0]
    with EventStorage():
        while len(ends) < 3 or (ends[-1] - ends[1] < _PROBE_SECONDS and len(ends) < 200):
            trainer.run_step()
            ends.append(time.perf_counter())
    return (ends[-1] - ends[1]) / (len(ends) - 2)


def _run(
    cfg: CfgNode, data: Data | None, folder: RunFolder | None, eval_only: bool, resume: bool
) -> tuple[dict[str, Scored], Trainer | None]:
    """Returns the scores, and the trainer if it did any step."""
    cfg.SOLVER.IMS_PER_BATCH += -cfg.SOLVER.IMS_PER_BATCH % comm.get_world_size()  # as many each
    quieten_libraries()
    register_whu()  # a process that was just spawned has its config, but not yet the catalog
    seed_all_rng(None if cfg.SEED < 0 else cfg.SEED + comm.get_rank())
    checkpoint, resume = _starting_point(cfg, eval_only, resume)
    trained = checkpoint.description if checkpoint and (eval_only or resume) else None
    if trained:
        adopt_fitted_view(cfg, trained.settings)
    if checkpoint and resume:
        adopt_minutes(cfg, checkpoint.training)
    if data is not None:
        DatasetCatalog.pop(VAL_SPLIT, None)  # it may be that of an earlier run's data
    classes = fit_to_data(cfg, data, trained.classes if trained else (), eval_only)
    if data is not None and not eval_only:
        use_val_split(cfg)
    if trained:
        keep_fitted_shape(cfg, trained.settings)
        check_against_training(cfg, trained.settings, _SHAPE_TRAINING if resume else _SHAPE_SCORES)

    model = _build(cfg, checkpoint)
    cfg.freeze()
    _announce(cfg, classes, checkpoint)
    method_of(cfg).report_on_labels(() if eval_only else cfg.DATASETS.TRAIN, cfg.DATASETS.TEST)
    worked = None
    if checkpoint and eval_only:
        load_exactly(model, checkpoint)
        ids = category_ids(cfg.DATASETS.TEST[0])
        description = ModelDescription(changed_from_stock(cfg), classes, ids)
    else:
        if checkpoint and not resume:
            load_for_fine_tuning(model, checkpoint, classes)
        trainer = Trainer(cfg, model, classes, checkpoint if resume else None)
        worked = None if trainer.schedule.is_over else trainer
        trainer.train(folder)
        description = trainer.description
    prepare_for_inference(model, pick_precision(cfg))
    return evaluate(cfg, model, description), worked


def _point_to_best(validation: Validation, folder: RunFolder, data: Data | None) -> None:
    """If an earlier step did better on validation than the last, say how to score it."""
    best, last, weights = validation.best, validation.latest, folder.find(BEST_MODEL)
    if not (best and last and weights and best.ap > last.ap):
        return
    command = ["omni-d2", "train", "--config-file", folder.find("config.yaml") or "CONFIG"]
    if data is not None:
        command += ["--data", data if isinstance(data, Path | str) else "DATA"]
    command += ["--eval-only", "MODEL.WEIGHTS", weights]
    logger.info(
        f"Those are of the last step, with {last.ap:.1f} AP on validation. Step {best.steps} had "
        f"{best.ap:.1f}. To score it: {shlex.join(map(str, command))}"
    )


def _build(cfg: CfgNode, checkpoint: Checkpoint | None) -> nn.Module:
    """With MODEL.WEIGHTS set, a backbone downloads none of its own."""
    cfg = cfg.clone()
    cfg.MODEL.WEIGHTS = checkpoint.source if checkpoint else ""
    return build_model(cfg)


def _starting_point(cfg: CfgNode, eval_only: bool, resume: bool) -> tuple[Checkpoint | None, bool]:
    """The weights to start from, and whether to resume from them."""
    folder = Path(cfg.OUTPUT_DIR)
    checkpoint = newest_readable(folder) if resume and not eval_only else None
    if resume and not eval_only and checkpoint is None:
        logger.warning(f"{folder} has no checkpoint to resume, so the run starts from step 0.")
    if len(set(comm.all_gather(checkpoint and Path(checkpoint.source).name))) > 1:
        raise InputError(
            f"The machines find different checkpoints in {folder}. They must share it."
        )
    if checkpoint:
        return checkpoint, True

    weights = cfg.MODEL.WEIGHTS
    if eval_only and (resume or not weights):
        weights = next(iter(checkpoints_in(folder)), weights)
        if not weights:
            raise InputError(f"--eval-only needs MODEL.WEIGHTS, or a trained model in {folder}")
    elif weights and not eval_only and not Path(weights).exists():
        weights = where_set_aside(Path(weights), folder) or weights
    return read_checkpoint(weights) if weights else None, False


def _announce(cfg: CfgNode, classes: list[str], checkpoint: Checkpoint | None) -> None:
    logger.info(f"On {cfg.MODEL.DEVICE} in {pick_precision(cfg)}. Classes: {', '.join(classes)}.")
    if (processes := comm.get_world_size()) > 1:
        logger.info(f"{processes} processes share {cfg.SOLVER.IMS_PER_BATCH} images a step.")
    if checkpoint:
        logger.info(f"Weights: {checkpoint.source}")
    if checkpoint and not checkpoint.description:
        logger.warning("The weights name no classes. `classes` in a description sets their order.")
    if not cfg.DATASETS.TEST:
        logger.warning("There is no test or val split, so there will be no scores.")
