"""Tells the files of a run by their content, where no ledger lists them.

Release 0.2.0 kept no ledger, and a copy of a folder's files may lack it. Each function takes the
path of a file, and says whether omni_d2 wrote it.
"""

import json
import re
from pathlib import Path

import yaml
from detectron2.config import CfgNode, get_cfg

from ..checkpoints import read_checkpoint
from ..config.checks import leaves, same_value
from ..errors import InputError
from ..io.documents import refuse_alias_bomb
from ..io.unledgered import json_as_written

_LOG_LINE = re.compile(rb"(?m)^\[\d\d/\d\d [\d:]{8}\] omni_d2\.")
_SCORE_KEYS = {
    "results.json": (b'"AP50"', b'"class_mean"'),
    "precision_recall.json": (b'"bbox"', b"{}"),
    "coco_instances_results.json": (b'"lonlat"', b'"ground_box"', b"[]"),
}


def holds_a_run(folder: Path) -> bool:
    """Whether omni_d2 has logged a run in `folder`. Without that, nothing in it is taken over."""
    log = folder / "log.txt"
    if not log.is_file():
        return False
    # 0.2.0 appended to a user's own log.txt, and left its lock beside it.
    return is_log(log) or ((folder / ".lock").exists() and bool(_LOG_LINE.search(log.read_bytes())))


def is_log(path: Path) -> bool:
    """Whether `path` begins as our log does."""
    return bool(_LOG_LINE.match(_head(path)))


def is_checkpoint(path: Path) -> bool:
    """Whether `path` begins as our checkpoints do, whole or damaged."""
    head = _head(path)
    return head.startswith(b"PK") and b"format_version" in head


def is_checkpoint_mark(path: Path) -> bool:
    """Whether `path` names a checkpoint as we do, or is as empty as a crash leaves it."""
    return bool(re.fullmatch(rb"(model_(final|\d{7})\.pth)?", _head(path)))


def is_events(path: Path) -> bool:
    """Whether `path` is a file of TensorBoard's."""
    return b"brain.Event" in _head(path)


def is_line_of_metrics(line: bytes) -> bool:
    """Whether `line` is a whole one of detectron2's `JSONWriter`."""
    try:
        return line.endswith(b"\n") and isinstance(json.loads(line)["iteration"], int)
    except (ValueError, TypeError, KeyError):
        return False


def is_metrics(path: Path) -> bool:
    """Whether each line of `path` holds a step's metrics, but for one that a kill cut short."""
    lines = path.read_bytes().splitlines(keepends=True)
    if lines and lines[-1].startswith(b'{"') and not lines[-1].endswith((b"}", b"\n")):
        lines.pop()
    return all(map(is_line_of_metrics, lines))


def is_scores(path: Path) -> bool:
    """Whether `path` has the name, the keys and the very layout of one of our files of scores."""
    if path.name not in _SCORE_KEYS:
        return False
    if json_as_written(path, None if path.name.startswith("coco") else 2) is None:
        return False
    return any(key in path.read_bytes() for key in _SCORE_KEYS[path.name])


def is_config(path: Path, checkpoint: Path) -> bool:
    """Whether `path` holds the whole config of the run that wrote `checkpoint`, unedited."""
    content = path.read_bytes()
    try:
        refuse_alias_bomb(content)
        values = dict(leaves(CfgNode(yaml.safe_load(content))))
        description = read_checkpoint(checkpoint).description
    except (InputError, ValueError, TypeError, AttributeError, AssertionError, yaml.YAMLError):
        return False
    if description is None or re.search(rb"(?m)(^|\s)#", content):
        return False
    expected = dict(leaves(get_cfg())) | description.settings
    return all(key in values and same_value(values[key], value) for key, value in expected.items())


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)
