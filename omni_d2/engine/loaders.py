"""Data loaders. Threads read and map the images, each image with random numbers of its own.

So a run sees the same inputs with any number of threads, and a resumed one goes on with them.
"""

import functools
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, count
from typing import Any

import numpy as np
from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog
from detectron2.utils import comm

from ..data.mapper import PanoramaMapper, has_plain_rectangles, width_multiple
from ..data.mosaics import Mosaics
from ..errors import InputError, UnreadableImage
from ..methods import build_mapper
from ..threads import Result, cores, prefetched

Batch = list[dict[str, Any]]

logger = logging.getLogger(__name__)


@contextmanager
def skipping_damage() -> Iterator[None]:
    """An image that cannot be read ends the block with a warning."""
    try:
        yield
    except UnreadableImage as error:
        logger.warning(f"{error}. It is left out.")


def _threads(cfg: CfgNode) -> int:
    """On a CPU, loading gets only a quarter of the cores: the model needs the rest."""
    return min(cfg.DATALOADER.NUM_WORKERS, cores() // 4 if cfg.MODEL.DEVICE == "cpu" else cores())


def train_loader(cfg: CfgNode, seed: int, start_iteration: int = 0) -> Iterator[Batch]:
    """This process's share of each batch of `cfg`, without end.

    Args:
        seed: decides the order of the images and their augmentation.
        start_iteration: the number of the first batch.
    """
    records = [record for name in cfg.DATASETS.TRAIN for record in DatasetCatalog.get(name)]
    if not any(record["annotations"] for record in records):
        raise InputError(
            f"There are no labelled images to train on in {', '.join(cfg.DATASETS.TRAIN)}. "
            "`omni-d2 check` shows what a data set holds."
        )
    if cfg.DATALOADER.FILTER_EMPTY_ANNOTATIONS:
        records = [record for record in records if record["annotations"]]
    mapper, batch = build_mapper(cfg, is_train=True), cfg.SOLVER.IMS_PER_BATCH

    mosaics = None
    if cfg.INPUT.MOSAICS and has_plain_rectangles(cfg) and isinstance(mapper, PanoramaMapper):
        largest = max(chain(*cfg.MODEL.ANCHOR_GENERATOR.SIZES), default=0)
        mosaics = Mosaics(mapper, records, cfg.INPUT.CLOSE_UPS, seed, largest, width_multiple(cfg))

    @functools.lru_cache(maxsize=2)
    def order(epoch: int) -> np.ndarray:
        return np.random.default_rng([seed, 0, epoch]).permutation(len(records))

    def load(position: int) -> dict[str, Any]:
        """The next image stands in for one that turns out to be damaged."""
        step = position // batch  # all inputs of a step have one size
        if mosaics and np.random.default_rng([seed, 2, step]).random() < cfg.INPUT.MOSAICS:
            return mosaics(position)
        epoch, place = divmod(position, len(records))
        for index in chain(order(epoch)[place:], order(epoch)[:place]):
            with skipping_damage():
                return mapper(records[index], np.random.default_rng([seed, 1, position]))
        raise InputError("None of the training images can be read.")

    positions = count(start_iteration * batch + comm.get_rank(), comm.get_world_size())
    own = batch // comm.get_world_size()
    inputs = prefetched(load, positions, _threads(cfg), ahead=2 * own)
    return ([next(inputs) for _ in range(own)] for _ in count())


def own_share(records: Batch) -> Batch:
    """This process's `records`. The shares follow each other, so that results gather in order."""
    rank, processes = comm.get_rank(), comm.get_world_size()
    return records[len(records) * rank // processes : len(records) * (rank + 1) // processes]


def evaluation_loader(
    cfg: CfgNode, records: Batch, prepare: Callable[[dict[str, Any]], Result]
) -> Iterator[tuple[dict[str, Any], Result]]:
    """Each of the `records` with what `prepare` makes of it, in the threads that `cfg` allows.

    An image that turns out to be damaged is reported, and left out.
    """

    def load(record: dict[str, Any]) -> tuple[dict[str, Any], Result] | None:
        with skipping_damage():
            return record, prepare(record)
        return None

    return filter(None, prefetched(load, records, _threads(cfg)))
