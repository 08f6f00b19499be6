"""Work that runs ahead of its use."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import psutil
from tqdm import tqdm

Job = TypeVar("Job")
Result = TypeVar("Result")


def cores() -> int:
    """How many cores this process may use."""
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()


def prefetched(
    work: Callable[[Job], Result], jobs: Iterable[Job], threads: int, ahead: int = 0
) -> Iterator[Result]:
    """`map(work, jobs)` in so many `threads`, or with 0 in this one.

    No more results wait than there are threads, or than `ahead` if that is more.
    """
    if not threads:
        yield from map(work, jobs)
        return
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) > max(threads, ahead):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def in_threads(work: Callable[[Job], Result], jobs: Sequence[Job], title: str) -> list[Result]:
    """`list(map(work, jobs))` on several cores, with a progress bar of that `title`."""
    with ThreadPoolExecutor(min(8, cores())) as threads:
        try:
            return list(tqdm(threads.map(work, jobs), title, len(jobs), disable=None))
        finally:
            threads.shutdown(cancel_futures=True)
