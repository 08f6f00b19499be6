"""The detections as COCO results and as CSV. Both are whole files after each image."""

import codecs
import csv
import functools
import io
import json
import logging
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..io.output_folder import OutputFolder
from .journal import Entry, Journal

COCO_FILE, CSV_FILE = "detections.json", "detections.csv"
_ROLE = "table"
_COMMON = ("file", "frame", "seconds", "class", "score", "x1", "y1", "x2", "y2")
_ON_SPHERE = ("longitude", "latitude", "fov_x", "fov_y", "roll")
_ON_GROUND = ("x_m", "y_m", "distance_m", "azimuth", "width_m", "height_m")
_ON_FLOOR = ("x_m", "y_m", "position_from")  # follow `_ON_SPHERE` once any camera has a height
_END = b"\n]\n"
_FILE_NAME = re.compile(rb'(?:^|"file_name": )"([^"]*)"')

Columns = tuple[str, ...]

logger = logging.getLogger(__name__)


class Tables:
    """Writes both tables anew, from the results that still hold in `journal`.

    Args:
        folder: where they go.
        with_positions: whether the CSV has columns in metres, in place of those in degrees.
            Otherwise it gains `x_m`, `y_m` and `position_from` with the first entry that has such
            results, or that is marked `in_metres`.

    Attributes:
        count: how many detections they hold.
    """

    def __init__(self, folder: OutputFolder, journal: Journal, with_positions: bool) -> None:
        self._folder, self._journal = folder, journal
        layouts = [_ON_GROUND] if with_positions else [_ON_SPHERE, _ON_SPHERE + _ON_FLOOR]
        self._layouts = [_COMMON + layout for layout in layouts]
        if journal.was_in_use:
            self._take_over()
        else:
            self._set_aside([COCO_FILE, CSV_FILE])
        self._write_anew(self._layouts[-1 if any(map(_is_in_metres, journal.entries())) else 0])

    def _write_anew(self, columns: Columns) -> None:
        self.count, self._columns = 0, columns
        self._files = {
            name: self._folder.write(name, _empty_table(name, columns), _ROLE).open("r+b")
            for name in (COCO_FILE, CSV_FILE)
        }
        for entry in self._journal.entries():
            self.add(entry)

    @property
    def csv_path(self) -> Path:
        """Where the CSV file is."""
        return Path(self._files[CSV_FILE].name)

    def add(self, entry: Entry) -> None:
        """Append the results of one `entry`, which the journal holds already."""
        if self._columns != self._layouts[-1] and _is_in_metres(entry):
            self.close()
            self._write_anew(self._layouts[-1])
            return
        coco, table = self._files[COCO_FILE], self._files[CSV_FILE]
        coco.seek(-len(_END), os.SEEK_END)
        table.seek(0, os.SEEK_END)
        for result in _results(entry):
            coco.write((b",\n" if self.count else b"\n") + json.dumps(result).encode())
            table.write(_row(result, self._columns))
            self.count += 1
        coco.write(_END)
        coco.flush()
        table.flush()

    def close(self) -> None:
        """Close the files, and record them as ours unless someone has put others in their place."""
        for name, file in self._files.items():
            status = os.fstat(file.fileno())
            file.close()
            self._folder.recognise(name, _ROLE, functools.partial(_is_still, status))

    def _set_aside(self, names: Iterable[str]) -> None:
        """Tables whose journal has gone could not be written again."""
        if orphans := [name for name in names if self._folder.find(name)]:
            aside = self._folder.unused_name("earlier_run")
            for name in orphans:
                self._folder.move(name, f"{aside}/{name}")
            logger.warning(f"Tables without a journal are now in {self._folder.path / aside}")

    def _take_over(self) -> None:
        """After a kill, the ledger knows only how a table began. Release 0.2.0 kept none."""
        tables = [(COCO_FILE, _COMMON), *((CSV_FILE, columns) for columns in self._layouts)]
        for name, columns in tables:
            listed = self._folder.ledger.files.get(name)
            if listed is None or listed.size == len(_empty_table(name, columns)):
                self._folder.recognise(name, _ROLE, functools.partial(self._repeats, name, columns))

    def _repeats(self, name: str, columns: Columns, path: Path) -> bool:
        """Whether a table has just the journal's results, or all but the last of them."""
        journal = self._journal

        def lines_of(entries: Iterable[Entry]) -> list[int]:
            results = (result for entry in entries for result in _results(entry))
            texts = (
                json.dumps(x).encode() if name == COCO_FILE else _row(x, columns) for x in results
            )
            return [hash(line) for text in texts for line in text.splitlines()]

        start = b"[\n" if name == COCO_FILE else _empty_table(name, columns)
        known = {hash(b"]"), *lines_of(journal.history())}
        # A crash may have cost the journal its last entries, and not the table.
        undone = {Path(file.source).name for file in journal.files.values() if not file.finished}
        present, is_torn = set(), False
        with path.open("rb") as file:
            if file.readline(len(start)) != start:
                return False
            for line in file:
                text, is_torn = line.rstrip(b",\r\n"), not line.endswith(b"\n")
                present.add(hash(text))
                if not (is_torn or hash(text) in known or _file_named_in(text) in undone):
                    return False

        by_file = [offset for file in journal.files.values() for offset in file.offsets]
        for offsets in (by_file, sorted(by_file)):  # it is written anew by file, and then by time
            found = [line in present for line in lines_of(map(journal.read, offsets))]
            if found == sorted(found, reverse=True) and not (is_torn and all(found) and not undone):
                return True
        return False


def _empty_table(name: str, columns: Columns) -> bytes:
    """With a byte-order mark, a spreadsheet reads the accents."""
    header = codecs.BOM_UTF8 + ",".join(columns).encode() + b"\r\n"
    return b"[" + _END if name == COCO_FILE else header


def _row(result: dict[str, Any], columns: Columns) -> bytes:
    x, y, width, height = result["bbox"]
    where = _as_text(result["file_name"]), result.get("frame", ""), result.get("seconds", "")
    box = x, y, round(x + width, 2), round(y + height, 2)
    common = [*where, _as_text(result["category_name"]), result["score"], *box]
    cells = dict(zip(_COMMON, common, strict=True))
    cells |= zip(_ON_SPHERE, result.get("spherical_box", result.get("lonlat", [])), strict=False)
    if position := result.get("position"):
        cells |= zip(_ON_GROUND, [*position, *result.get("ground_box", [])], strict=False)
        cells["position_from"] = result.get("position_from", "")
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerow(cells.get(key, "") for key in columns)
    return text.getvalue().encode(errors="backslashreplace")


def _is_in_metres(entry: Entry) -> bool:
    return entry.get("in_metres") or any("position" in result for result in entry["results"])


def _file_named_in(line: bytes) -> str:
    """The last part of the file name in a line of either table."""
    match = _FILE_NAME.search(line)
    return Path(match[1].decode(errors="replace")).name if match else ""


def _is_still(status: os.stat_result, path: Path) -> bool:
    return os.path.samestat(status, path.stat())


def _results(entry: Entry) -> Iterator[dict[str, Any]]:
    where = {key: entry[key] for key in ("file_name", "frame", "seconds") if key in entry}
    return (result | where for result in entry["results"])


def _as_text(name: str) -> str:
    """A spreadsheet would run these as formulas."""
    is_formula = name.lstrip().startswith(("=", "+", "-", "@")) or name[:1] in "\t\r"
    return f"'{name}" if is_formula else name
