"""Lists the files that a command may take for its input. omni_d2's own outputs are none."""

import functools
import logging
import os
import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from .ledger import LEDGER, Ledger, Written
from .unledgered import JOURNAL, are_drawn_labels, is_drawn, pictures_in_journal

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")

logger = logging.getLogger(__name__)


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """The files right in `folder`, sorted, or none if it is no folder.

    Outputs and hidden files, such as macOS's `._name`, are left out.

    Args:
        suffixes: in lower case, with the dot. Files match in any letter case.
    """
    if not folder.is_dir():
        return []
    every = os.listdir(folder)  # noqa: PTH208  (makes no Path for the others)
    names = sorted(name for name in every if name.lower().endswith(suffixes) and name[0] != ".")
    outputs = _outputs_among(names, folder)
    return [folder / name for name in names if name not in outputs]


def folders_under(folder: Path, skip: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """`folder` and those below it, but for hidden ones and converted copies of what it holds.

    Args:
        skip: says of a folder below that it is to be left out, with all that is in it.
    """

    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError) and Path(error.filename).name != "lost+found":
            raise error

    def is_wanted(below: Path) -> bool:
        hidden = below.name.startswith(".") or below.name == "__MACOSX"
        return not (hidden or skip(below) or _is_copy_from(folder, below))

    visited = set()
    for home, names, _ in os.walk(folder, onerror=fail, followlinks=True):
        real = Path(home).resolve()
        if real in visited:  # a link has led back
            names.clear()
            continue
        visited.add(real)
        names[:] = sorted(name for name in names if is_wanted(Path(home, name)))
        yield Path(home)


def files_under(folder: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    """The files with these `suffixes` in and below `folder`, as `files_in` lists them."""
    return (file for home in folders_under(folder) for file in files_in(home, suffixes))


def is_output(file: Path) -> bool:
    """Whether `file` is a picture, table or other result that omni_d2 wrote."""
    return bool(_outputs_among([file.name], file.parent))


def _outputs_among(names: list[str], folder: Path) -> set[str]:
    """An output folder may lie any number of levels above its files."""
    if not names:
        return set()
    outputs, real = set(), folder.resolve()
    as_named = Path(os.path.normpath(folder.absolute()))  # a link may lead out of an output folder
    for home, start in {(home, x) for x in (as_named, real) for home in (x, *x.parents)}:
        listed, predicted = _by_file(home), _predicted_in(home)
        if not listed and not predicted:
            continue
        prefix = "".join(f"{part}/" for part in start.relative_to(home).parts)
        for name in names:
            written = listed.get(prefix + name)
            is_listed = written is not None and written.is_in(home)
            if is_listed or (prefix + name in predicted and is_drawn(real / name)):
                outputs.add(name)
    if not _by_file(real) and are_drawn_labels(names) and is_drawn(real / names[0]):
        return set(names)
    return outputs


def _version_of(file: Path) -> tuple[int, int] | None:
    """Changes whenever the file does. None if there is no such file for us to read."""
    if not os.access(file, os.R_OK):
        return None
    status = file.stat()
    return status.st_size, status.st_mtime_ns


@functools.lru_cache(maxsize=16)
def _read_ledger(folder: Path, version: object) -> tuple[dict[str, Written], str | None]:
    ledger = Ledger.read(folder)
    return {written.file: written for written in ledger.files.values()}, ledger.source


@functools.lru_cache(maxsize=16)
def _read_journal(folder: Path, version: object) -> frozenset[str]:
    return frozenset(pictures_in_journal(folder / JOURNAL))


def _by_file(folder: Path) -> dict[str, Written]:
    version = _version_of(folder / LEDGER)
    return _read_ledger(folder, version)[0] if version else {}


def _predicted_in(folder: Path) -> frozenset[str]:
    version = None if JOURNAL in _by_file(folder) else _version_of(folder / JOURNAL)
    return _read_journal(folder, version) if version else frozenset()


def _is_copy_from(searched: Path, folder: Path) -> bool:
    """Whether `folder` is a data set that was converted from something inside `searched`."""
    version = _version_of(folder / LEDGER)
    source = _read_ledger(folder.resolve(), version)[1] if version else None
    if source is None or not any(chain(folder.glob("*.yaml"), folder.glob("*/camera.yaml"))):
        return False  # it never was one, or has been emptied
    original = (folder / source).resolve()
    if not original.exists() or not original.is_relative_to(searched.resolve()):
        return False
    _report_copy(folder.resolve(), original)
    return True


@functools.cache
def _report_copy(folder: Path, original: Path) -> None:
    logger.warning(f"Passing over {folder}, which omni_d2 made from {original}. Name it to use it.")


def natural_key(name: str) -> list[int | str]:
    """A key that sorts the numbers in a `name` by their value: frame_9 before frame_10."""
    parts = re.split("([0-9]{1,30})", name)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]
