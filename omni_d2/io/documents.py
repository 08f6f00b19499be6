"""Reading the files that people write by hand, with errors that name the file and the key."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import yaml
from defusedxml import DefusedXmlException, ElementTree

from ..errors import InputError

_MOST_REPEATED, _DEEPEST = 100_000, 100
_MALFORMED = (
    OSError,
    ValueError,
    TypeError,
    AttributeError,
    LookupError,
    RecursionError,
    yaml.YAMLError,
)


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Turns what a malformed file raises into an `InputError`."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{file}: an entry lacks {error}") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{file}: it is not valid JSON ({error})") from error
    except ParseError as error:
        raise InputError(f"{file}: it is not valid XML ({error})") from error
    except DefusedXmlException as error:
        raise InputError(f"{file}: XML entities are not allowed") from error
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
    """Keeps every value as text, so that classes named `no` or `007` survive. Ignores tags."""
    refuse_alias_bomb(content)
    return yaml.load(content, _TextLoader if unique else yaml.BaseLoader)


def refuse_alias_bomb(content: bytes | str) -> None:
    """Aliases of aliases let a few lines of YAML stand for billions of values."""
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
    return ElementTree.parse(file).getroot()


def read_lines(file: Path) -> list[str]:
    """Those that are not blank, without the spaces around them."""
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise ValueError("it is not UTF-8 text; save it as UTF-8") from error
    return [line.strip() for line in lines if line.strip()]


def mapping(value: Any, what: str, keys: tuple[str, ...] = ()) -> dict[str, Any]:
    if not isinstance(value := value or {}, dict):
        raise ValueError(f"{what} should hold `key: value` lines, such as {', '.join(keys)}")
    if keys and (unknown := value.keys() - set(keys)):
        raise ValueError(f"{what} has no key `{min(unknown)}`; its keys are {', '.join(keys)}")
    return value


def text(document: dict[str, Any], key: str) -> str:
    if isinstance(value := document.get(key, ""), list | dict):
        raise ValueError(f"`{key}` should be a single value")
    return str(value)


def path_in(base: Path, written: str) -> Path | None:
    return base / Path(written.replace("\\", "/")).expanduser() if written else None


def check_version(document: dict[str, Any], known: int) -> None:
    if (version := text(document, "version") or "1") not in (str(known), f"{known}.0"):
        raise ValueError(f"this release reads format version {known}, not {version}")
