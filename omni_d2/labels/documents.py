"""Reading the files that people write by hand, with errors that name the file and the key."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import yaml

from ..errors import InputError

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
    except _MALFORMED as error:
        raise InputError(f"{file}: {error}") from error


class _TextLoader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            keys = [key.value for key, _ in node.value]
            raise ValueError(f"`{max(keys, key=keys.count)}` is given twice")
        return mapping


def parse_yaml(content: bytes | str) -> Any:
    """Keeps every value as text, so that classes named `no` or `007` survive. Ignores tags."""
    return yaml.load(content, _TextLoader)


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
