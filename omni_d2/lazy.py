"""Exports that load on first use, so that a command imports only the libraries that it needs."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from .errors import needing_detectron2


def lazy_exports(package: str, homes: dict[str, str]) -> Callable[[str], Any]:
    """A `__getattr__` for `package`. `homes` gives each name's module, relative to it."""

    def export(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        with needing_detectron2():
            return getattr(import_module(f".{homes[name]}", package), name)

    return export
