"""The `omni-d2` command. Each subcommand imports its heavy dependencies only when it runs."""

import argparse
import atexit
import gc
import io
import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..errors import exit_status
from . import (
    benchmark,
    calibrate,
    check,
    convert,
    demo,
    evaluate,
    label,
    predict,
    reproduce,
    reproject,
    synth,
    train,
)

_COMMANDS = (
    demo,
    predict,
    calibrate,
    label,
    check,
    train,
    evaluate,
    convert,
    reproject,
    synth,
    reproduce,
    benchmark,
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv`, by default the process's own, and return its exit status."""
    parser = argparse.ArgumentParser(
        "omni-d2", description="Object detection on panoramas, mirrors and fisheyes."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in _COMMANDS:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names need not fit the terminal's code
    atexit.register(gc.freeze)  # a last collection over all of PyTorch would take half a second
    with _showing_messages():
        return exit_status(lambda: arguments.run(arguments))


class _AboveBars(logging.StreamHandler):
    """Gives each message a line of its own, also while a progress bar is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        with tqdm.external_write_mode(self.stream):
            super().emit(record)


@contextmanager
def _showing_messages() -> Iterator[None]:
    logger, handler = logging.getLogger("omni_d2"), _AboveBars()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
