"""The one way in which commands write files.

A command replaces, moves or deletes only the files that the folder's ledger lists. Where one of
the user's files has the name that it wants, its own gets a number: `config_2.yaml`.
"""

import json
import logging
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any, Self

from filelock import FileLock, Timeout

from ..errors import InputError
from .ledger import STATE_FOLDER, Ledger, Written, file_digest

logger = logging.getLogger(__name__)


class OutputFolder:
    """A folder that a command writes into. Use it in a `with` block, from any thread.

    It admits one command at a time. A file appears whole or not at all, so neither a kill nor a
    full disk loses what was there. Names are relative paths with forward slashes, and a `role` is
    any word by which a command finds its files again.

    Args:
        path: the folder, which is made if it is missing.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.scratch = path / STATE_FOLDER / "partial"  # emptied whenever the folder is opened
        self._changing = threading.RLock()
        self._open_logs: set[str] = set()

    def __enter__(self) -> Self:
        for folder in (self.path, *self.path.parents):
            if os.path.lexists(folder) and not folder.is_dir():
                raise InputError(f"Cannot write into {self.path}: {folder} is no folder")
        self._existed = self.path.exists()
        self.scratch.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self.scratch.parent / "lock").acquire(blocking=False))
            except Timeout:
                message = f"Another run is writing to {self.path}. Give another folder."
                raise InputError(message) from None
            self.ledger = Ledger.read(self.path)
            self.ledger.rewrite(self.path)
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.scratch.mkdir()
            self._lock = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            shutil.rmtree(self.scratch, ignore_errors=True)
            with suppress(OSError):  # a full disk must not hide the error that it has caused
                self.note_growth()
        if not self.ledger.files and self.ledger.source is None:
            shutil.rmtree(self.scratch.parent, ignore_errors=True)
            if not self._existed:
                with suppress(OSError):
                    self.path.rmdir()

    def find(self, name: str) -> Path | None:
        """Where our file `name` is, or None if it is gone or someone has changed it."""
        written = self.ledger.files.get(name)
        return self.path / written.file if written and written.is_in(self.path) else None

    def names(self, *roles: str) -> list[str]:
        """The names of the files that the ledger lists with these `roles`, oldest first."""
        return [name for name, written in self.ledger.files.items() if written.role in roles]

    def is_taken(self, name: str) -> bool:
        """Whether a file that is not ours has the place of `name`."""
        return os.path.lexists(self.path / name) and self._proven(name) != self.path / name

    def unused_name(self, prefix: str) -> str:
        """The first of `<prefix>_1`, `<prefix>_2` and so on that names nothing in the folder."""
        names = (f"{prefix}_{number}" for number in count(1))
        return next(name for name in names if not os.path.lexists(self.path / name))

    @contextmanager
    def writing(self, name: str, role: str) -> Iterator[Path]:
        """Give a temporary path, whose file becomes `name` in that `role` if the block succeeds."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as home:
            partial = Path(home, "partial" + PurePosixPath(name).suffix)
            try:
                yield partial
                with partial.open("ab") as file:
                    os.fsync(file.fileno())
                self._put(partial, name, Written.of(partial, name, role))
            except OSError as error:
                message = f"Cannot write {self.path / name}: {error.strerror or error}"
                raise OSError(message) from error

    def write(self, name: str, content: bytes | memoryview, role: str) -> Path:
        """Write `content` as the file `name` in that `role`, and return where it is."""
        with self.writing(name, role) as partial:
            partial.write_bytes(content)
        return self.path / self.ledger.files[name].file

    def write_json(self, name: str, values: Any, role: str) -> Path:
        """As `write`, for plain `values`. JSON has no NaN, so that becomes null."""
        strict = json.loads(json.dumps(values), parse_constant=lambda _: None)
        return self.write(name, json.dumps(strict, indent=2).encode(), role)

    def log(self, name: str, role: str) -> Path:
        """The path to append to as `name` in that `role`: our earlier file, or an empty one."""
        with self._changing:
            path = self._proven(name) or self.write(name, b"", role)
            self.enter_log(name, role)
            return path

    def enter_log(self, name: str, role: str) -> None:
        """Enter the file `name` in that `role`, which this command has made and appends to."""
        with self._changing:
            file = self._file_of(name)
            self._open_logs.add(name)
            self._record(name, Written.of(self.path / file, file, role, grows=True))

    def note_growth(self) -> None:
        """Record how the open logs begin, so that they are known as ours after a kill."""
        with self._changing:
            for name in self._open_logs & self.ledger.files.keys():
                written = self.ledger.files[name]
                path = self.path / written.file
                if written.is_head_short and path.is_file() and path.stat().st_size > written.size:
                    self._record(name, Written.of(path, written.file, written.role, grows=True))

    def recognise(
        self, name: str, role: str, is_ours: Callable[[Path], bool], proven: bool = True
    ) -> bool:
        """Enter a file in the ledger that was written in place, or before there were ledgers.

        Args:
            is_ours: tells from its path whether omni_d2 wrote it, and nobody has changed it.
            proven: False if that test may err. The file then counts as an output, but is never
                replaced, moved or deleted.

        Returns:
            Whether it was entered. One that the ledger describes already is not.
        """
        with self._changing:
            file = self._file_of(name)
            path = self.path / file
            if self._proven(name) or path.is_symlink() or not path.is_file() or not is_ours(path):
                return False
            written = Written.of(path, file, role)
            self._record(name, written if proven else replace(written, digest=""))
            return True

    def move(self, name: str, new_name: str, role: str = "") -> None:
        """Rename our file `name` to `new_name`, with any new `role`. One not ours stays."""
        with self._changing:
            if path := self._proven(name):
                written = self.ledger.files[name]
                self._put(path, new_name, replace(written, role=role or written.role))
            self._forget(name)

    def remove(self, name: str) -> None:
        """Delete our file `name`. If it is no longer ours, it stays where it is."""
        with self._changing:
            if path := self._proven(name):
                path.unlink()
                self._forget(name)
            else:
                self._disown(name)

    def _disown(self, name: str) -> None:
        """A file that was entered without proof is out of date now, but still no input."""
        if self.find(name):
            written = self.ledger.files[name]
            self._record(f"{written.file}#outdated", written)
            self._forget(name)

    def _file_of(self, name: str) -> str:
        return self.ledger.files[name].file if name in self.ledger.files else name

    def _proven(self, name: str) -> Path | None:
        written = self.ledger.files.get(name)
        return self.path / written.file if written and written.is_in(self.path, True) else None

    def _put(self, content: Path, name: str, written: Written) -> None:
        with self._changing:
            place = self._proven(name) or self._twin(name, written)
            if place is None:
                self._disown(name)
                place = self._free_place(name)
            place.parent.mkdir(parents=True, exist_ok=True)
            self._record(name, replace(written, file=place.relative_to(self.path).as_posix()))
            shutil.move(content, place)

    def _twin(self, name: str, written: Written) -> Path | None:
        """A file that was entered without proof is proven by coming out the same again."""
        path = self.find(name)
        return path if path and file_digest(path) == written.digest else None

    def _free_place(self, name: str) -> Path:
        place = self.path
        *folders, file = PurePosixPath(name).parts
        for folder in folders:
            place = next(p for p in _numbered(place / folder) if p.is_dir() or _is_free(p))
        place = next(filter(_is_free, _numbered(place / file)))
        if place != self.path / name:
            logger.warning(
                f"{self.path / name} is not as omni_d2 wrote it, so it is left alone, and the new "
                f"file is {place}."
            )
        return place

    def _record(self, name: str, written: Written | None) -> None:
        self.ledger.record(self.path, name, written)

    def _forget(self, name: str) -> None:
        self._open_logs.discard(name)
        self._record(name, None)


def _is_free(path: Path) -> bool:
    return not os.path.lexists(path)


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    for number in count(2):
        yield path.with_stem(f"{path.stem}_{number}")


@contextmanager
def new_data_set(folder: Path, source: Path | None = None) -> Iterator[Path]:
    """Give a draft folder, whose files move into `folder` if the block succeeds.

    A failure or a kill leaves no half data set, and the same command can be run again.

    Args:
        folder: a new or empty one.
        source: what the data set is made from. A search that finds it passes over this copy.
    """
    refuse_full_folder(folder)
    with OutputFolder(folder) as output:
        draft = output.scratch / "data"
        draft.mkdir()
        yield draft
        if holds_files(folder):
            raise InputError(f"{folder} is no longer empty. Give a new folder.")
        if source is not None:
            output.ledger.source = os.path.relpath(source.resolve(), folder.resolve())
            output.ledger.rewrite(folder)
        for entry in draft.iterdir():
            entry.rename(folder / entry.name)


def refuse_full_folder(folder: Path) -> None:
    """Raise an `InputError` unless a new data set can go into `folder`."""
    if holds_files(folder):
        raise InputError(f"{folder} is not empty. Give a new folder.")


def holds_files(folder: Path) -> bool:
    """Whether `folder` exists and holds anything that is not hidden."""
    return folder.is_dir() and any(not entry.name.startswith(".") for entry in folder.iterdir())
