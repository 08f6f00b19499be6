"""Scores a model while it trains, and keeps its best weights."""

import logging
import math
import time
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog
from detectron2.evaluation import inference_context
from detectron2.utils import comm
from detectron2.utils.events import get_event_storage
from torch import nn
from tqdm import tqdm

from ..checkpoints import ModelDescription
from ..data.mapper import network_panorama, record_image
from ..data.records import Record, evenly_spaced
from ..detectors import ModelDetector
from ..evaluation import PanoramaEvaluator
from ..methods import method_of
from ..views.viewer import Shot
from .loaders import evaluation_loader, own_share
from .randomness import random_state, set_random_state
from .run_folder import BEST, BEST_MODEL, RunFolder
from .schedule import Schedule

_METRICS = ("AP", "AP50", "AP75")
_SHARE_OF_RUN = 1 / 20  # for all validations together
_COST_OF_IMAGE = 1 / 3  # the time to score an image, over the time to train on it
_FEWEST_IMAGES, _MOST_IMAGES = 8, 500

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Mark:
    """The `ap` in percent after so many `steps`, on so many `images` with that `checksum`."""

    ap: float
    steps: int
    images: int
    checksum: int


class Validation:
    """Scores the `model` of that `description` on the registered set `name`, as `cfg` asks.

    Attributes:
        best, latest: the marks so far. Only the main process has them.
        seconds: how long the last validation took, or before the first, how long it may take.
    """

    def __init__(
        self, cfg: CfgNode, name: str, model: nn.Module, description: ModelDescription
    ) -> None:
        self._cfg = cfg.clone()
        self._cfg.defrost()
        self._cfg.TEST.OVERLAPS = cfg.TEST.OVERLAPS[:1]
        self._name, self._model, self._description = name, model, description
        self._records: list[Record] = DatasetCatalog.get(name)
        self._count = 0  # of the images that are scored: the first validation settles it
        self.best: Mark | None = None
        self.latest: Mark | None = None
        self.seconds = 60 * cfg.SOLVER.MINUTES * _SHARE_OF_RUN / cfg.TEST.VALIDATIONS

    def resume(self, folder: RunFolder) -> None:
        """Take up the best model in `folder`. One that other images chose is moved aside."""
        path = folder.find(BEST_MODEL)
        if path is None:
            return
        best = Mark(**torch.load(path, map_location="cpu", weights_only=True)["validation"])
        if best.checksum == _checksum(evenly_spaced(self._records, best.images)):
            self.best, self._count = best, best.images
            return
        aside = f"{folder.unused_name('earlier_best')}/{BEST_MODEL}"
        folder.move(BEST_MODEL, aside)
        logger.warning(f"Other images chose {path}, so it is now {folder.path / aside}")

    def is_due(self, progress_before: float, schedule: Schedule) -> bool:
        """Whether one follows the step that took the `schedule` on from `progress_before`."""
        count = self._cfg.TEST.VALIDATIONS
        before, after = (int(count * x + 1e-9) for x in (progress_before, schedule.progress))
        return schedule.is_over or after > before

    def run(self, schedule: Schedule, folder: RunFolder | None) -> None:
        """Score and log the model where the `schedule` stands. All processes call this together.

        Args:
            folder: the main process's, which gets the model if it is the best so far.
        """
        started = time.perf_counter()
        self._count = comm.all_gather(self._count)[0] or self._affordable(schedule.length)
        records = evenly_spaced(self._records, self._count)
        state = random_state()
        scores = self._score(records)
        set_random_state(state)
        if folder:
            scalars = {f"val/{key}": scores[key] for key in _METRICS}
            get_event_storage().put_scalars(**scalars, smoothing_hint=False)
            self.latest = Mark(
                float(scores["AP"]), schedule.steps, len(records), _checksum(records)
            )
            is_best = self._keep_if_best(self.latest, folder)
            figures = ", ".join(f"{key} {scores[key]:.1f}" for key in _METRICS)
            with tqdm.external_write_mode():
                logger.info(
                    f"Validation after step {schedule.steps}, on {len(records)} images: {figures}"
                    + (", the best so far." if is_best else ".")
                )
        self.seconds = time.perf_counter() - started

    def _affordable(self, steps: float) -> int:
        """How many images each validation may score in a run of so many `steps`."""
        cfg, cost = self._cfg, _COST_OF_IMAGE
        if tile := cfg.INPUT.TILE_SIZE:  # training sees one tile of an image, and scoring all
            width = min(network_panorama(cfg).width, self._records[0].get("width", math.inf))
            cost *= max(1, width * width / 2 / tile**2)
        trained = steps * cfg.SOLVER.IMS_PER_BATCH
        count = int(trained * _SHARE_OF_RUN / cfg.TEST.VALIDATIONS / cost)
        return min(max(count, _FEWEST_IMAGES), cfg.TEST.MAX_IMAGES or _MOST_IMAGES)

    def _score(self, records: list[Record]) -> dict[str, float]:
        """Only the main process gets the scores."""
        evaluator = method_of(self._cfg).evaluator(self._name)
        assert isinstance(evaluator, PanoramaEvaluator)
        detector = ModelDetector(self._cfg, self._model, self._description)

        def prepare(record: Record) -> Shot:
            return detector.prepare(record_image(record), evaluator.camera_of(record))

        with inference_context(self._model):
            for record, shot in evaluation_loader(self._cfg, own_share(records), prepare):
                evaluator.add(record, detector.detect(shot))
        return evaluator.evaluate().get("bbox", {})

    def _keep_if_best(self, mark: Mark, folder: RunFolder) -> bool:
        """The mark is in the model's own file, so no kill parts them. A tie goes to the later."""
        if math.isnan(mark.ap) or (self.best and mark.ap < self.best.ap):
            return False
        content = {"model": self._model.state_dict(), "validation": asdict(mark)}
        folder.save_model(BEST_MODEL, self._description.state_dict() | content, BEST)
        self.best = mark
        return True


def _checksum(records: list[Record]) -> int:
    """Of the images' names, so that their folder may move."""
    return zlib.crc32(ascii([Path(each["file_name"]).name for each in records]).encode())
