"""Runs a detector on many images, with all the cores busy."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import torch

from ..detectors import Detector
from ..threads import Job, Result, cores, prefetched

Prepared = TypeVar("Prepared")

_MOST_THREADS = 4  # of each stage


def helper_threads(detector: Detector) -> int:
    """How many threads are to read or draw images beside those that run `detector`."""
    return 1 if detector.one_at_a_time else min(_MOST_THREADS, max(1, cores() // 2))


def searched(
    detector: Detector,
    jobs: Iterable[Job],
    prepare: Callable[[Job], Prepared],
    detect: Callable[[Prepared], Result],
    several: bool = True,
) -> Iterator[Result]:
    """`detect(prepare(job))` for each of the `jobs`, in order. The two steps overlap.

    Args:
        detector: the one that `detect` runs.
        several: whether there is more than one job, so that each may get a share of the cores.
    """
    # A CPU's cores get more done on an image each than on one image together.
    side_by_side = several and detector.runs_on_cpu and not detector.one_at_a_time
    with _sharing_cores(_MOST_THREADS if side_by_side else 1) as threads:
        yield from prefetched(detect, prefetched(prepare, jobs, helper_threads(detector)), threads)


@contextmanager
def _sharing_cores(most: int) -> Iterator[int]:
    """How many threads are to detect, or 0 for this one alone. They share the cores evenly."""
    threads = torch.get_num_threads()
    count = max(each for each in range(1, most + 1) if threads % each == 0)
    torch.set_num_threads(threads // count)
    try:
        yield count if count > 1 else 0
    finally:
        torch.set_num_threads(threads)
