"""The detections as COCO results and as CSV. Both are whole files after each image."""

import codecs
import csv
import functools
import io
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..io.output_folder import OutputFolder
from .journal import Entry, Journal

COCO_FILE, CSV_FILE = "detections.json", "detections.csv"
_ROLE = "table"
_COMMON = ("file", "frame", "seconds", "class", "score", "x1", "y1", "x2", "y2")
_ON_SPHERE = ("longitude", "latitude", "fov_x", "fov_y", "roll")
_ON_GROUND = ("x_m", "y_m", "distance_m", "azimuth", "width_m", "height_m")
_END = b"\n]\n"


class Tables:
    """Writes both tables anew, from the results that still hold in `journal`.

    Args:
        folder: where they go.
        with_positions: whether the CSV has columns in metres, in place of those in degrees.

    Attributes:
        count: how many detections they hold.
    """

    def __init__(self, folder: OutputFolder, journal: Journal, with_positions: bool) -> None:
        self.count, self._folder = 0, folder
        self._columns = (*_COMMON, *(_ON_GROUND if with_positions else _ON_SPHERE))
        # With a byte-order mark, a spreadsheet reads the accents.
        self._header = codecs.BOM_UTF8 + ",".join(self._columns).encode() + b"\r\n"
        self._files = {}
        for name, start in {COCO_FILE: b"[" + _END, CSV_FILE: self._header}.items():
            folder.recognise(name, _ROLE, functools.partial(self._repeats, journal, name))
            self._files[name] = folder.write(name, start, _ROLE).open("r+b")
        for entry in journal.entries():
            self.add(entry)

    @property
    def csv_path(self) -> Path:
        """Where the CSV file is."""
        return Path(self._files[CSV_FILE].name)

    def add(self, entry: Entry) -> None:
        """Append the results of one `entry` of the journal."""
        coco, table = self._files[COCO_FILE], self._files[CSV_FILE]
        coco.seek(-len(_END), os.SEEK_END)
        table.seek(0, os.SEEK_END)
        for result in _results(entry):
            coco.write((b",\n" if self.count else b"\n") + json.dumps(result).encode())
            table.write(self._row(result))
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

    def _row(self, result: dict[str, Any]) -> bytes:
        x, y, width, height = result["bbox"]
        if "ground_box" in result:
            place = [*result["position"], *result["ground_box"]]
        else:
            place = result.get("spherical_box", result["lonlat"])
        where = _as_text(result["file_name"]), result.get("frame", ""), result.get("seconds", "")
        box = x, y, round(x + width, 2), round(y + height, 2)
        cells = [*where, _as_text(result["category_name"]), result["score"], *box, *place]
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerow(
            cells + [""] * (len(self._columns) - len(cells))
        )
        return text.getvalue().encode(errors="backslashreplace")

    def _repeats(self, journal: Journal, name: str, path: Path) -> bool:
        """Whether the file holds nothing but what we write from the journal.

        That tells our table from a user's after a kill, or in a folder without a ledger.
        """
        start = b"[\n" if name == COCO_FILE else self._header
        with path.open("rb") as file:
            if not journal.was_in_use or file.readline(len(start)) != start:
                return False
            known = {hash(b"]")}
            for entry in journal.history():
                for result in _results(entry):
                    lines = json.dumps(result).encode() if name == COCO_FILE else self._row(result)
                    known.update(map(hash, lines.splitlines()))
            whole_lines = (line for line in file if line.endswith(b"\n"))
            return all(hash(line.rstrip(b",\r\n")) in known for line in whole_lines)


def _is_still(status: os.stat_result, path: Path) -> bool:
    return os.path.samestat(status, path.stat())


def _results(entry: Entry) -> Iterator[dict[str, Any]]:
    where = {key: entry[key] for key in ("file_name", "frame", "seconds") if key in entry}
    return (result | where for result in entry["results"])


def _as_text(name: str) -> str:
    """A spreadsheet would run these as formulas."""
    is_formula = name.lstrip().startswith(("=", "+", "-", "@")) or name[:1] in "\t\r"
    return f"'{name}" if is_formula else name
