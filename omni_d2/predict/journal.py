"""The record of what is done: a JSON line for each image or frame, which a rerun goes on from."""

import json
import logging
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import InputError

FORMAT_VERSION = 1

Entry = dict[str, Any]

logger = logging.getLogger(__name__)


@dataclass
class Progress:
    """How far one input has come.

    Attributes:
        name: what it is called in the folder of results.
        source: its real path.
        size: in bytes.
        stamp: changes with the file, and with what is known of it.
        digest: of its content, by which it is known after a move. Empty until it is read.
        replaces: the name that it had in the folder of results before a move, if any.
        offsets: of its entries in the journal.
        finished: whether all of it is done.
        has_gap: whether a damaged line has cost it a frame, so that later ones do not count.
    """

    name: str
    source: str
    size: int
    stamp: str
    digest: str = ""
    replaces: str = ""
    offsets: array = field(default_factory=lambda: array("q"))
    finished: bool = False
    has_gap: bool = False

    @property
    def identity(self) -> list[Any]:
        """What its entries have under `file`."""
        return [self.name, self.source, self.size, self.stamp]


class Journal:
    """An entry has the identity of its `file`, and `results` or `finished` or both.

    An entry may add the file's `digest`, and the name that it `replaces`.

    Args:
        path: a journal, or an empty file.
        model: the detector's fingerprint. A journal holds the results of one alone.

    Attributes:
        files: the progress of each input, by its name.
        was_in_use: whether an earlier run began it.
    """

    def __init__(self, path: Path, model: str) -> None:
        self.path = path
        self.files: dict[str, Progress] = {}
        header = _line({"format_version": FORMAT_VERSION, "model": model})
        with path.open("r+b") as file:
            first = file.readline()
            self.was_in_use = first.endswith(b"\n")
            if not self.was_in_use:
                file.seek(0)
                file.write(header)
            elif first != header:
                raise InputError(
                    f"{path.parent} holds the results of another checkpoint or of other settings. "
                    "Give a new --output."
                )
            self._read_entries(file, len(header))
        self._file = path.open("ab")

    def add(self, entry: Entry) -> None:
        """Append `entry`."""
        offset = self._file.seek(0, 2)
        self._file.write(_line(entry))
        self._file.flush()
        self._index(entry, offset)

    def read(self, offset: int) -> Entry:
        """The entry at `offset`, which is one of a file's. Any thread may call this."""
        with self.path.open("rb") as file:
            file.seek(offset)
            return json.loads(file.readline())

    def entries(self) -> Iterator[Entry]:
        """The entries with results that still hold, file by file."""
        return (self.read(offset) for file in self.files.values() for offset in file.offsets)

    def history(self) -> Iterator[Entry]:
        """Every entry with results, also those that later ones have outdated."""
        with self.path.open("rb") as file:
            yield from (entry for entry in map(_parsed, file) if entry and "results" in entry)

    def close(self) -> None:
        """Close the file."""
        self._file.close()

    def _read_entries(self, file: BinaryIO, offset: int) -> None:
        for number, line in enumerate(file, start=2):
            if not line.endswith(b"\n"):  # a kill or a full disk cut it short
                file.truncate(offset)
                return
            if entry := _parsed(line):
                self._index(entry, offset)
            else:
                logger.warning(f"Line {number} of {self.path} is damaged, so its results are lost.")
            offset += len(line)

    def _index(self, entry: Entry, offset: int) -> None:
        name = entry["file"][0]
        if entry.get("replaces", name) != name:
            self.files.pop(entry["replaces"], None)
        known = self.files.get(name)
        if known is None or known.identity != entry["file"]:
            known = self.files[name] = Progress(*entry["file"])
        if "results" in entry:
            known.has_gap = entry.get("frame", 0) != len(known.offsets)
            if not known.has_gap:
                known.offsets.append(offset)
        known.digest = entry.get("digest", known.digest)
        known.finished = entry.get("finished", False) and not known.has_gap


def _parsed(line: bytes) -> Entry | None:
    try:
        entry = json.loads(line)
        return entry if len(entry["file"]) == 4 else None
    except (ValueError, TypeError, KeyError):
        return None


def _line(entry: Entry) -> bytes:
    return json.dumps(entry, separators=(",", ":")).encode() + b"\n"
