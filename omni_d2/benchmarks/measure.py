"""Time and peak memory of a piece of work, each measured in a process of its own."""

import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch

from ..errors import InputError

Work = Callable[[], Any]
Row = dict[str, float | str]
Result = TypeVar("Result")
OMNI_D2 = (sys.executable, "-m", "omni_d2")
PEER_SCRIPT = (sys.executable, "-m", "omni_d2.benchmarks.peer_scripts")
_REPEATS = 5
_ENOUGH_SECONDS = 10  # of timed runs, after which slow work is not repeated
_POLL_SECONDS = 0.01


@dataclass(frozen=True)
class Setup:
    """What `omni-d2 benchmark` was given. Where it has no input, a benchmark generates one.

    Attributes:
        device: "cpu" or "cuda".
        precision: "float32" or "bfloat16".
        scratch: a folder for whatever a benchmark writes.
        data: a data set.
        checkpoint, config_file: a stock detector to predict with.
        agent: an OmniDRL checkpoint.
        width: of the network's input, in pixels.
        minutes: how long the stock twin trains in the benchmark of convergence.
    """

    device: str
    precision: str
    scratch: Path
    data: Path | None = None
    checkpoint: Path | None = None
    config_file: Path | None = None
    agent: Path | None = None
    width: int = 1280
    minutes: float = 20

    def autocast(self) -> torch.autocast:
        """The context that computes in `precision` on `device`."""
        return torch.autocast(self.device, torch.bfloat16, enabled=self.precision == "bfloat16")

    @property
    def options(self) -> list[str]:
        """The KEY VALUE overrides that give a config this device and precision."""
        return ["MODEL.DEVICE", self.device, "MODEL.PRECISION", self.precision]


@dataclass(frozen=True)
class Measurement:
    """The median time of a piece of work, and its peak memory in megabytes."""

    seconds: float  # the median
    peak_mb: float


def compared(ours: Measurement, peer: Measurement, name: str) -> Row:
    """The columns that set our measurement beside that of the peer called `name`."""
    return {
        "seconds": ours.seconds,
        f"{name} seconds": peer.seconds,
        "speed ratio": peer.seconds / ours.seconds,
        "peak MB": ours.peak_mb,
        f"{name} peak MB": peer.peak_mb,
    }


def in_process(function: Callable[..., Result], *arguments: Any) -> Result:
    """`function(*arguments)`, run in a new process. It and its values must be picklable."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["omni_d2.engine", "e3nn.nn"])
    with ProcessPoolExecutor(1, context, os.dup2, (2, 1)) as process:  # stdout is for results
        return process.submit(function, *arguments).result()


def measure(prepare: Callable[..., Work], *arguments: Any, device: str) -> Measurement:
    """Time a piece of work in a new process, after one warm-up.

    Args:
        prepare: `prepare(*arguments)` sets the work up, untimed, and returns a function that does
            it.
        device: where the work runs. Memory is the peak above what the process, or else the GPU,
            held before.
    """
    return in_process(_measure_here, prepare, arguments, device)


def _resident_mb(process: int | str = "self") -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def _peak_mb(device: str, reset: bool = False) -> float:
    if device != "cpu":
        if reset:
            torch.cuda.reset_peak_memory_stats()
        return torch.cuda.max_memory_allocated() / 1e6
    if reset:
        with suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")  # Linux's code for resetting VmHWM
    return _resident_mb()


def now(device: str) -> float:
    """A clock's reading in seconds, taken once the device has done its work."""
    if device != "cpu":
        torch.cuda.synchronize()
    return time.perf_counter()


def _measure_here(prepare: Callable[..., Work], arguments: tuple, device: str) -> Measurement:
    torch.manual_seed(0)
    work = prepare(*arguments)
    before = _peak_mb(device, reset=True)
    seconds: list[float] = []
    while len(seconds) <= _REPEATS and sum(seconds[1:]) < _ENOUGH_SECONDS:
        start = now(device)
        work()
        seconds.append(now(device) - start)
    return Measurement(statistics.median(seconds[1:]), _peak_mb(device) - before)


def measure_command(command: Callable[[int], Sequence[object]], log: Path) -> Measurement:
    """Time a whole process from start to end, up to five times.

    Args:
        command: gives the program and its arguments, from the number of the repetition.
        log: the file for its output, which the InputError quotes if it fails.
    """
    seconds: list[float] = []
    peak = 0.0
    while len(seconds) < _REPEATS and sum(seconds) < _ENOUGH_SECONDS:
        with log.open("w") as file:
            start, words = time.perf_counter(), [str(word) for word in command(len(seconds))]
            process = subprocess.Popen(words, stdout=file, stderr=file)
            while process.poll() is None:
                with suppress(OSError, IndexError):  # it has just ended
                    peak = max(peak, _resident_mb(process.pid))
                time.sleep(_POLL_SECONDS)
        if process.returncode:
            raise InputError(f"`{' '.join(words)}` failed:\n{log.read_text()}")
        seconds.append(time.perf_counter() - start)
    return Measurement(statistics.median(seconds), peak)
