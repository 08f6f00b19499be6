"""A calibration's text as nested dicts and lists, and the values in them under any spelling."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from ...io.documents import parse_xml, parse_yaml
from ...io.values import number, numbers

Document = dict[str, Any]

_LARGEST_FILE = 16 * 2**20
_LONGEST_ROW = 100
_OCAMCALIB = re.compile(r"(\s*#.*\n)*\s*\d+[ \t]+[-+\d]")


def read_document(path: Path) -> Document:
    """Read YAML, JSON or OpenCV's XML, with every value as text.

    OCamCalib's file has no keys. Its numbers come as one list, under `ocamcalib`.
    """
    if path.stat().st_size > _LARGEST_FILE:
        raise ValueError(f"it is larger than the {_LARGEST_FILE // 2**20} MB of any calibration")
    content = path.read_text(encoding="utf-8-sig", errors="replace").lstrip("\r\n")
    if "\0" in content:
        raise ValueError("it is not UTF-8 text; save it as UTF-8")
    if content.lstrip().startswith("<"):
        document = _from_xml(parse_xml(path))
    elif content.lstrip().startswith("{"):
        # As YAML, which has no tabs, since OpenCV's JSON has numbers that JSON forbids, like `1.`
        document = parse_yaml(content.replace("\t", " "))
    elif _OCAMCALIB.match(content):
        document = {"ocamcalib": re.sub("#.*", "", content).split()}
    else:
        # OpenCV's first line is not valid YAML, and ROS ends a printed message with dashes.
        document = parse_yaml(re.sub(r"(?m)^%YAML.*|^---\s*\Z", "", content))
    if isinstance(document, dict) and document:
        return document
    raise ValueError("it holds no calibration")


def _from_xml(element: Element) -> Any:
    if not len(element):
        words = (element.text or "").split()
        return words[0].strip('"') if len(words) == 1 else words
    children = defaultdict(list)
    for child in element:
        children[child.tag].append(_from_xml(child))
    if children.keys() == {"_"}:  # the items of an OpenCV sequence
        return children["_"]
    return {tag: values[0] if len(values) == 1 else values for tag, values in children.items()}


def plain_key(key: str) -> str:
    """The spelling that `Camera_Matrix`, `cameraMatrix` and `camera matrix` share."""
    return re.sub(r"[\W_]", "", key).lower()


def find_keys(document: Document, names: Iterable[str]) -> list[str]:
    """The document's keys that are one of `names` in any spelling, in the order of `names`."""
    spellings = defaultdict(list)
    for key in document:
        spellings[plain_key(key)].append(key)
    return [key for name in names for key in spellings[plain_key(name)]]


def entries(matrix: Any) -> list[Any]:
    """The entries, row by row, of an OpenCV matrix, a plain or nested list, or a single value."""
    rows = matrix["data"] if isinstance(matrix, dict) else matrix
    flat = []
    for row in rows[:_LONGEST_ROW] if isinstance(rows, list) else [rows]:
        flat += row[:_LONGEST_ROW] if isinstance(row, list) else [row]
    return flat


def all_numbers(values: Any, what: str, least: int = 1) -> tuple[float, ...]:
    """A list of `least` or more finite numbers, or a `ValueError` that names `what`."""
    count = len(values) if isinstance(values, list | tuple) else 0
    return numbers(values, max(least, count), what)


def named_numbers(document: Document, keys: str) -> tuple[float, ...]:
    """The numbers under `keys`, which spaces separate, or a `ValueError` that names the key."""
    return tuple(number(document.get(key), f"`{key}`") for key in keys.split())
