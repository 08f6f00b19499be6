"""Lists the files that a command may take for its input."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """Sorted, in any letter case, and without hidden files such as macOS's `._name`."""
    names = os.listdir(folder) if folder.is_dir() else ()  # noqa: PTH208  (no Path for the others)
    return [folder / n for n in sorted(names) if n.lower().endswith(suffixes) and n[0] != "."]


def folders_under(folder: Path, skip: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """It and those below it, but for hidden ones. A link that leads back is not followed."""

    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError) and Path(error.filename).name != "lost+found":
            raise error

    visited = set()
    for home, names, _ in os.walk(folder, onerror=fail, followlinks=True):
        if (real := Path(home).resolve()) in visited:
            names.clear()
            continue
        visited.add(real)
        names[:] = sorted(
            n for n in names if n[0] != "." and n != "__MACOSX" and not skip(Path(home, n))
        )
        yield Path(home)


def files_under(folder: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    return (file for home in folders_under(folder) for file in files_in(home, suffixes))
