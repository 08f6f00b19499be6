"""Where a run's messages go."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .run_folder import LOG, RunFolder

_LAYOUT = logging.Formatter("[%(asctime)s] %(name)s %(levelname)s: %(message)s", "%m/%d %H:%M:%S")


class _LogFile(logging.FileHandler):
    def __init__(self, folder: RunFolder) -> None:
        super().__init__(folder.log("log.txt", LOG), encoding="utf-8", errors="backslashreplace")
        self._folder = folder

    def handle(self, record: logging.LogRecord) -> bool:
        emitted = super().handle(record)
        with suppress(OSError):  # a full disk is reported by the next checkpoint
            self._folder.note_growth()
        return emitted


@contextmanager
def logging_to(folder: RunFolder | None) -> Iterator[None]:
    """Within the block, omni_d2's messages go only to the terminal and to the log in `folder`.

    A process without the folder shows only its warnings.
    """
    handlers: list[logging.Handler] = [logging.StreamHandler(sys.stdout if folder else sys.stderr)]
    if folder:
        handlers.append(_LogFile(folder))
    logger = logging.getLogger("omni_d2")
    before = logger.level, logger.propagate, logger.handlers
    logger.setLevel(logging.INFO if folder else logging.WARNING)
    logger.propagate, logger.handlers = False, handlers
    for handler in handlers:
        handler.setFormatter(_LAYOUT)
    try:
        yield
    finally:
        for handler in handlers:
            handler.close()
        level, logger.propagate, logger.handlers = before
        logger.setLevel(level)
