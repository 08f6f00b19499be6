"""Time and peak memory of a piece of work, each measured in a process of its own."""

import multiprocessing
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

Work = Callable[[], Any]
_REPEATS = 5
_ENOUGH_SECONDS = 20  # of timed runs, after which slow work is not repeated


@dataclass(frozen=True)
class Measurement:
    seconds: float  # the median, after one warm-up
    peak_mb: float  # above what the process held before the work first ran


def measure(prepare: Callable[..., Work], *arguments: Any, device: str) -> Measurement:
    """Measure the function that `prepare(*arguments, device)` returns."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure_here, prepare, arguments, device).result()


def _peak_mb(device: str, reset: bool = False) -> float:
    if device != "cpu":
        if reset:
            torch.cuda.reset_peak_memory_stats()
        return torch.cuda.max_memory_allocated() / 1e6
    if reset:
        Path("/proc/self/clear_refs").write_text("5")  # Linux's code for resetting VmHWM
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def _measure_here(prepare: Callable[..., Work], arguments: tuple, device: str) -> Measurement:
    torch.manual_seed(0)
    work = prepare(*arguments, device)
    before, seconds = _peak_mb(device, reset=True), []
    for _ in range(1 + _REPEATS):
        start = time.perf_counter()
        work()
        if device != "cpu":
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
        if sum(seconds[1:]) > _ENOUGH_SECONDS:
            break
    return Measurement(statistics.median(seconds[1:]), _peak_mb(device) - before)
