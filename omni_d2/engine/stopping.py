"""Ctrl-C and SIGTERM, put off until a step is whole."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def handling_stops(handle: Callable[[int], None]) -> Iterator[None]:
    """Within the block, a signal to stop calls `handle` with its number, in the main thread."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = [signal.signal(each, lambda number, _: handle(number)) for each in STOP_SIGNALS]
    try:
        yield
    finally:
        for each, handler in zip(STOP_SIGNALS, before, strict=True):
            signal.signal(each, handler)
