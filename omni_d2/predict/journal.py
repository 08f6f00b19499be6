"""The record of what is done: a JSON line for each image or frame, which a rerun goes on from."""

import json
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError

JOURNAL = "journal.jsonl"
FORMAT_VERSION = 1
Entry = dict[str, Any]


@dataclass
class Progress:
    """Of one file, as it was at `stamp`."""

    name: str  # in the folder of results
    source: str
    size: int
    stamp: str
    offsets: array = field(default_factory=lambda: array("q"))  # of its entries in the journal
    finished: bool = False

    @property
    def identity(self) -> list[Any]:
        return [self.name, self.source, self.size, self.stamp]


class Journal:
    """An entry has the identity of its `file`, and `results` or `finished` or both."""

    def __init__(self, folder: Path, model: str) -> None:
        self.files: dict[str, Progress] = {}
        self._file = (folder / JOURNAL).open("a+b")
        self._file.seek(0)
        header = {"format_version": FORMAT_VERSION, "model": model}
        if not (first := self._file.readline()).endswith(b"\n"):
            self._file.truncate(0)
            self._write(header)
        elif first != _line(header):
            self.close()
            raise InputError(
                f"{folder} holds the results of another checkpoint or of other settings. Give a "
                "new --output."
            )
        while line := self._file.readline():
            offset = self._file.tell() - len(line)
            try:
                self._index(json.loads(line[: line.index(b"\n")]), offset)
            except ValueError:  # a kill or a full disk cut it short
                self._file.truncate(offset)
                break

    def add(self, entry: Entry) -> None:
        self._index(entry, self._write(entry))

    def read(self, offset: int) -> Entry:
        with Path(self._file.name).open("rb") as file:  # of its own, for any thread
            file.seek(offset)
            return json.loads(file.readline())

    def entries(self) -> Iterator[Entry]:
        return (self.read(offset) for file in self.files.values() for offset in file.offsets)

    def close(self) -> None:
        self._file.close()

    def _write(self, entry: Entry) -> int:
        offset = self._file.seek(0, 2)
        self._file.write(_line(entry))
        self._file.flush()
        return offset

    def _index(self, entry: Entry, offset: int) -> None:
        known = self.files.get(name := entry["file"][0])
        if known is None or known.identity != entry["file"]:
            known = self.files[name] = Progress(*entry["file"])
        if "results" in entry:
            known.offsets.append(offset)
        known.finished = entry.get("finished", False)


def _line(entry: Entry) -> bytes:
    return json.dumps(entry, separators=(",", ":")).encode() + b"\n"
