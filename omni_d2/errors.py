"""The errors that commands report as a message, without a traceback."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, setting or argument is wrong. The message names it and says what to do."""


class UnreadableImage(InputError):
    """An image cannot be read. A job on many images can go on without it."""


class Stopped(KeyboardInterrupt):
    """The `signal` of that number ended the work, after it was saved."""

    def __init__(self, signal: int, message: str = "") -> None:
        super().__init__(message)
        self.signal = signal


def exit_status(command: Callable[[], int | None]) -> int:
    """Run `command` for its exit status, and print the errors that are no fault of the program."""
    try:
        with needing_detectron2():
            return command() or 0
    except (InputError, MemoryError, FloatingPointError, OSError, ModuleNotFoundError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except Stopped as stop:
        print(stop, file=sys.stderr)
        return 128 + stop.signal
    except KeyboardInterrupt:
        return 130


@contextmanager
def needing_detectron2() -> Iterator[None]:
    """If the block finds no detectron2, its error says how to get it."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name != "detectron2":
            raise
        raise ModuleNotFoundError(
            "omni_d2 needs detectron2, which is not on PyPI. Get it with `conda install -c "
            "conda-forge detectron2`, or build it with `pip install --no-build-isolation "
            "git+https://github.com/facebookresearch/detectron2.git`.",
            name="detectron2",
        ) from None
