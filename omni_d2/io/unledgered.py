"""Tells files that omni_d2 wrote where no ledger lists them.

Release 0.2.0 kept no ledger, and a copy of a folder's files may lack it.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

JOURNAL = "journal.jsonl"
PICTURES = "pictures"
_JOURNAL_HEADER = re.compile(rb'\{"format_version":\d+,"model":"[0-9a-f]{64}"\}\n')
_FILE_NAME = re.compile(rb'\{"file":\[("(?:[^"\\]|\\.)*")')
# Nothing between the JFIF segment and the first table, which is that of quality 95.
_OUR_JPEG = bytes.fromhex("ffd8ffe000104a46494600010100000100010000ffdb00430002010101010102")
_DRAWN_LABELS = re.compile(r"labels_(\d+)_.*\.jpg", re.DOTALL)


def is_journal(path: Path) -> bool:
    """Whether `path` is a file that begins as the journal of `omni-d2 predict` does."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_JOURNAL_HEADER.fullmatch(file.readline(1024)))


def is_drawn(path: Path) -> bool:
    """Whether `path` may be a picture or video of ours. A camera's or an editor's has metadata."""
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(len(_OUR_JPEG))
    return head.startswith(_OUR_JPEG) or head[4:12] == b"ftypisom"


def json_as_written(path: Path, indent: int | None = 2) -> Any:
    """The values in the file at `path`, if it is JSON in our very layout, with that `indent`."""
    content = path.read_bytes()
    try:
        values = json.loads(content)
    except (ValueError, RecursionError):
        return None
    return values if json.dumps(values, indent=indent).encode() == content else None


def picture_name(name: str, is_video: bool) -> str:
    """Where the drawn copy of the input `name` goes, as MP4 if it `is_video`, or else as JPEG."""
    return f"{PICTURES}/{without_suffix(name)}{'.mp4' if is_video else '.jpg'}"


def without_suffix(name: str) -> str:
    """The file `name`, with its folders but without its extension."""
    return name.rpartition(".")[0] or name


def pictures_in_journal(journal: Path) -> Iterator[str]:
    """The names of the pictures that the run with this `journal` may have drawn."""
    if not is_journal(journal):
        return
    with journal.open("rb") as file:
        for line in file:
            if match := _FILE_NAME.match(line):
                is_video = b',"frame":' in line or b',"results":' not in line
                yield picture_name(json.loads(match[1]), is_video)


def are_drawn_labels(names: Sequence[str]) -> bool:
    """Whether a folder's file `names` are just those that `omni-d2 check --draw` gives."""
    numbers = set()
    for name in names:
        if not (match := _DRAWN_LABELS.fullmatch(name)):
            return False
        numbers.add(int(match[1]))
    return numbers == set(range(len(numbers)))
