"""The record of what is done: a JSON line for each image or frame, which a rerun goes on from."""

import json
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError

FORMAT_VERSION = 1

Entry = dict[str, Any]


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
    """

    name: str
    source: str
    size: int
    stamp: str
    digest: str = ""
    replaces: str = ""
    offsets: array = field(default_factory=lambda: array("q"))
    finished: bool = False

    @property
    def identity(self) -> list[Any]:
        """What its entries have under `file`."""
        return [self.name, self.source, self.size, self.stamp]


class Journal:
    """An entry has the identity of its `file`, and `results` or `finished` or both.

    A file's first entry may add its `digest`, and the name that it `replaces`.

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
            end = len(header)
            for line, entry in _whole_entries(file):
                self._index(entry, end)
                end += len(line)
            if file.seek(0, 2) > end:  # a kill or a full disk cut the rest short
                file.truncate(end)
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
            file.readline()
            yield from (entry for _, entry in _whole_entries(file) if "results" in entry)

    def close(self) -> None:
        """Close the file."""
        self._file.close()

    def _index(self, entry: Entry, offset: int) -> None:
        name = entry["file"][0]
        if entry.get("replaces", name) != name:
            self.files.pop(entry["replaces"], None)
        known = self.files.get(name)
        if known is None or known.identity != entry["file"]:
            known = self.files[name] = Progress(*entry["file"])
        if "results" in entry:
            known.offsets.append(offset)
        known.digest = entry.get("digest", known.digest)
        known.finished = entry.get("finished", False)


def _whole_entries(lines: Iterator[bytes]) -> Iterator[tuple[bytes, Entry]]:
    for line in lines:
        try:
            entry = json.loads(line[: line.index(b"\n")])
        except ValueError:
            return
        yield line, entry


def _line(entry: Entry) -> bytes:
    return json.dumps(entry, separators=(",", ":")).encode() + b"\n"
