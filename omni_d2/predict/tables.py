"""The detections as COCO results and as CSV. Both are whole files after each image."""

import csv
import json
from pathlib import Path
from typing import Any

from .journal import Entry

COCO_FILE, CSV_FILE = "detections.json", "detections.csv"
_COMMON = ("file", "frame", "seconds", "class", "score", "x1", "y1", "x2", "y2")
_ON_SPHERE = ("longitude", "latitude", "fov_x", "fov_y", "roll")
_ON_GROUND = ("x_m", "y_m", "distance_m", "azimuth", "width_m", "height_m")
_END = b"\n]\n"


class Tables:
    def __init__(self, folder: Path, people: bool) -> None:
        self.count = 0
        self._coco = (folder / COCO_FILE).open("wb")
        self._coco.write(b"[" + _END)
        # With a byte-order mark, a spreadsheet reads the accents.
        self._text = (folder / CSV_FILE).open(
            "w", encoding="utf-8-sig", errors="backslashreplace", newline=""
        )
        self._columns = (*_COMMON, *(_ON_GROUND if people else _ON_SPHERE))
        self._csv = csv.writer(self._text, quoting=csv.QUOTE_NONNUMERIC)
        self._text.write(",".join(self._columns) + "\r\n")

    def add(self, entry: Entry) -> None:
        self._coco.seek(-len(_END), 2)
        where = {key: entry[key] for key in ("file_name", "frame", "seconds") if key in entry}
        lines = []
        for result in entry["results"]:
            lines.append(("," if self.count else "") + "\n" + json.dumps(result | where))
            row = _row(result | where)
            self._csv.writerow(row + [""] * (len(self._columns) - len(row)))
            self.count += 1
        self._coco.write("".join(lines).encode() + _END)
        self._coco.flush()
        self._text.flush()

    def close(self) -> None:
        self._coco.close()
        self._text.close()


def _row(result: dict[str, Any]) -> list[Any]:
    x, y, width, height = result["bbox"]
    if "ground_box" in result:
        place = [*result["position"], *result["ground_box"]]
    else:
        place = result.get("spherical_box", result["lonlat"])
    where = _as_text(result["file_name"]), result.get("frame", ""), result.get("seconds", "")
    box = x, y, round(x + width, 2), round(y + height, 2)
    return [*where, _as_text(result["category_name"]), result["score"], *box, *place]


def _as_text(name: str) -> str:
    """A spreadsheet would run these as formulas."""
    return (
        f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) or name[:1] in "\t\r" else name
    )
