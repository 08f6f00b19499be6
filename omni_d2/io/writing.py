"""Writes new data sets."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A draft whose files move into `folder` at the end, so that a failure leaves no half set."""
    if existed := folder.exists():
        if not folder.is_dir() or any(folder.iterdir()):
            raise InputError(f"{folder} is not empty. Give a new folder.")
    else:
        folder.parent.mkdir(parents=True, exist_ok=True)
    home = folder if existed else folder.parent
    with tempfile.TemporaryDirectory(prefix=".draft", dir=home) as draft:
        yield Path(draft)
        folder.mkdir(exist_ok=True)
        for entry in Path(draft).iterdir():
            entry.rename(folder / entry.name)
