"""Writing files so that a kill or a full disk loses nothing."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from ..errors import InputError


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """The file appears whole, or stays as it was."""
    partial = path.with_name(f".{zlib.crc32(os.fsencode(path.name)):x}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(f"Cannot write {path}: {error.strerror or error}") from error
    finally:
        partial.unlink(missing_ok=True)


def write_json(values: Any, path: Path) -> None:
    """JSON has no NaN, so a score without any labels behind it is null."""
    strict = json.loads(json.dumps(values), parse_constant=lambda _: None)
    with atomic_write(path) as file:
        file.write(json.dumps(strict, indent=2).encode())


@contextmanager
def sole_use_of(folder: Path) -> Iterator[None]:
    """Two runs would overwrite each other's files."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Give another folder.") from None
    with lock:
        for leftover in folder.glob(".*.partial"):
            leftover.unlink()
        yield
