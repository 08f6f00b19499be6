"""Data loaders."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from detectron2.config import CfgNode
from detectron2.data import (
    DatasetCatalog,
    build_detection_test_loader,
    build_detection_train_loader,
)
from detectron2.data.samplers import TrainingSampler
from detectron2.utils import comm

from ..data import GroundMapper, PanoramaMapper
from ..errors import InputError


class _ResumedSampler(TrainingSampler):
    def __init__(self, size: int, seed: int, skipped: int) -> None:
        super().__init__(size, seed=seed)
        self.skipped = skipped

    def __iter__(self) -> Iterator[int]:
        return islice(super().__iter__(), self.skipped // comm.get_world_size(), None)


def _mapper(cfg: CfgNode, is_train: bool) -> GroundMapper | PanoramaMapper:
    return (GroundMapper if cfg.MODEL.BOX_TYPE == "ground" else PanoramaMapper)(cfg, is_train)


def _workers(cfg: CfgNode) -> int:
    """On a CPU, workers get only a quarter of the cores: the model needs the rest."""
    cores = os.cpu_count() or 1
    return min(cfg.DATALOADER.NUM_WORKERS, cores // 4 if cfg.MODEL.DEVICE == "cpu" else cores)


def train_loader(cfg: CfgNode, start_iteration: int = 0) -> Iterable[list[dict[str, Any]]]:
    records = [record for name in cfg.DATASETS.TRAIN for record in DatasetCatalog.get(name)]
    if not any(record["annotations"] for record in records):
        raise InputError(
            f"There are no labelled images to train on in {', '.join(cfg.DATASETS.TRAIN)}. "
            "`omni-d2 check` shows what a data set holds."
        )
    if cfg.DATALOADER.FILTER_EMPTY_ANNOTATIONS:
        records = [record for record in records if record["annotations"]]
    batch = cfg.SOLVER.IMS_PER_BATCH
    seed = cfg.SEED if cfg.SEED >= 0 else comm.shared_random_seed()
    return build_detection_train_loader(
        records,
        mapper=_mapper(cfg, is_train=True),
        sampler=_ResumedSampler(len(records), seed, start_iteration * batch),
        total_batch_size=batch,
        aspect_ratio_grouping=False,
        num_workers=_workers(cfg),
    )


def evaluation_loader(
    cfg: CfgNode, records: list[dict[str, Any]]
) -> Iterable[list[dict[str, Any]]]:
    mapper = _mapper(cfg, is_train=False)
    return build_detection_test_loader(records, mapper=mapper, num_workers=_workers(cfg))
