"""Reading the files that people write by hand, with errors that name the file and the key."""

import csv
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import yaml
from lxml import etree

from ..errors import InputError

_MOST_REPEATED, _DEEPEST = 100_000, 100
_HEAD_BYTES = 4096
_NO_ENTITIES = "XML entities are not allowed"
_HARD_SPACE = re.compile(r" *(-|[\w-]+:)?[\xa0\u2000-\u200a\u202f\u3000]")
_MALFORMED = (
    ArithmeticError,
    OSError,
    ValueError,
    TypeError,
    AttributeError,
    LookupError,
    RecursionError,
    csv.Error,
    yaml.YAMLError,
)


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Turn what reading a malformed `file` raises into an `InputError` that names it."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{file}: an entry lacks {error}") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{file}: it is not valid JSON ({error})") from error
    except etree.XMLSyntaxError as error:
        fault = _NO_ENTITIES if "Maximum entity" in str(error) else f"it is not valid XML ({error})"
        raise InputError(f"{file}: {fault}") from error
    except _MALFORMED as error:
        raise InputError(f"{file}: {error}") from error


class _TextLoader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            keys = [key.value for key, _ in node.value]
            raise ValueError(f"`{max(keys, key=keys.count)}` is given twice")
        return mapping


def parse_yaml(content: bytes | str, unique: bool = True) -> Any:
    """Parse YAML with every value as text, so that classes named `no` or `007` survive.

    Args:
        content: the file's. Its tags are ignored.
        unique: refuse a key that is given twice.

    Raises:
        ValueError: for an encoding or a kind of space that YAML does not take.
        yaml.YAMLError: for other faults.
    """
    try:
        decoded = yaml.reader.Reader(content).buffer
    except yaml.reader.ReaderError as error:
        raise ValueError("it is not plain UTF-8 text; save it as UTF-8") from error
    # YAML would take such a space for a part of a key, and may then misread the file in silence.
    for number, line in enumerate(decoded.splitlines(), start=1):
        if _HARD_SPACE.match(line):
            raise ValueError(f"line {number} has a non-breaking or wide space; use a plain one")
    try:
        refuse_alias_bomb(content)
        return yaml.load(content, _TextLoader if unique else yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        if mark and decoded[mark.index] == "\t":
            raise ValueError(f"line {mark.line + 1} has a tab; YAML takes only spaces") from error
        raise


def refuse_alias_bomb(content: bytes | str) -> None:
    """Raise a `ValueError` if aliases let the YAML in `content` stand for a huge document."""
    sizes: dict[str | None, int] = {}
    opened, values, repeated = [], 0, 0
    for event in yaml.parse(content, yaml.BaseLoader):
        if isinstance(event, yaml.AliasEvent):
            repeated += sizes.get(event.anchor, 1)
            values += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before + 1
        else:
            values += 1
        if repeated > _MOST_REPEATED or len(opened) > _DEEPEST:
            raise ValueError(
                f"its aliases repeat over {_MOST_REPEATED:,} values, or it nests {_DEEPEST} deep"
            )


def parse_xml(file: Path) -> Element:
    """The root of an XML `file`, in the encoding that it declares. Entities are refused."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    root = etree.fromstring(file.read_bytes().lstrip(b" \t\r\n"), parser)
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise ValueError(_NO_ENTITIES)
    return root


def parse_document(file: Path) -> Any:
    """The content of an XML or JSON `file`, or an `InputError`."""
    with reading(file):
        return parse_xml(file) if file.suffix.lower() == ".xml" else json.loads(file.read_bytes())


def read_head(file: Path) -> str:
    """The ASCII at the start of `file`, to recognise it by. Empty if it cannot be opened."""
    try:
        with file.open("rb", buffering=0) as stream:
            head = stream.read(_HEAD_BYTES)
    except OSError:
        return ""
    text = head.replace(b"\0", b"").decode(errors="ignore")  # also of UTF-16
    return text.removeprefix("\ufeff").replace("\r", "\n")


def read_text(file: Path) -> str:
    """The content of a UTF-8 `file`, or a `ValueError` that says how to save it."""
    try:
        return file.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError("it is not UTF-8 text; save it as UTF-8") from error


def read_lines(file: Path) -> list[str]:
    """The lines of `file` that are not blank, without the spaces around them."""
    return list(filter(None, map(str.strip, read_text(file).splitlines())))


def mapping(value: Any, what: str, keys: tuple[str, ...] = ()) -> dict[str, Any]:
    """`value` as a dictionary, which is empty if it is absent, or a `ValueError`.

    Args:
        what: how the message calls it.
        keys: the only ones allowed, if any are given.
    """
    value = value or {}
    if not isinstance(value, dict):
        raise ValueError(f"{what} should hold `key: value` lines, such as {', '.join(keys)}")
    unknown = value.keys() - set(keys)
    if keys and unknown:
        raise ValueError(f"{what} has no key `{min(unknown)}`; its keys are {', '.join(keys)}")
    return value


def text(document: dict[str, Any], key: str) -> str:
    """The single value that `document` has for `key`, which is empty if it has none."""
    value = document.get(key, "")
    if isinstance(value, list | dict):
        raise ValueError(f"`{key}` should be a single value")
    return str(value)


def path_in(base: Path, written: str) -> Path | None:
    """A path as it was `written` on any system, taken relative to `base`. None if it is empty."""
    if "\0" in written:
        raise ValueError(f"{written!r} is no path")
    expanded = os.path.expanduser(written.replace("\\", "/"))  # noqa: PTH111  (takes unknown users)
    return base / expanded if written else None


def check_version(document: dict[str, Any], known: int) -> None:
    """Raise a `ValueError` unless the `version` of `document`, by default 1, is the `known` one."""
    version = text(document, "version") or "1"
    if version not in (str(known), f"{known}.0"):
        raise ValueError(f"this release reads format version {known}, not {version}")
