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
    """Those that this process may use."""
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()


def prefetched(
    work: Callable[[Job], Result], jobs: Iterable[Job], threads: int, ahead: int = 0
) -> Iterator[Result]:
    """`map`, with at most `threads` or `ahead` results waiting. With no threads, it is `map`."""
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
    with ThreadPoolExecutor(min(8, cores())) as threads:
        try:
            return list(tqdm(threads.map(work, jobs), title, len(jobs), disable=None))
        finally:
            threads.shutdown(cancel_futures=True)
