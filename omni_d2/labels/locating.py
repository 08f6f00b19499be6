"""Finds the image files that labels name."""

from collections.abc import Sequence
from pathlib import Path

from ..io.listing import IMAGE_SUFFIXES, files_in
from ..io.values import clean_name


def image_name(file_name: str) -> str:
    """A file's name without its folder or its image or label extension."""
    name = file_name.replace("\\", "/").rpartition("/")[2].strip()
    stem, _, extension = name.rpartition(".")
    known = f".{extension.lower()}" in (*IMAGE_SUFFIXES, ".xml", ".json", ".txt")
    return clean_name(stem if known else name)


def images_by_name(folder: Path) -> dict[str, Path]:
    return {image_name(path.name): path for path in files_in(folder, IMAGE_SUFFIXES)}


def locate_all(names: Sequence[str], folders: Sequence[Path]) -> list[Path]:
    """In the first folder that holds the most of them.

    Their own folders may be another machine's, so leading ones go while the names stay distinct.
    """
    listings: dict[Path, dict[str, Path]] = {}
    paths, best = [Path(name.replace("\\", "/")) for name in names], -1
    for kept in range(max((len(path.parts) for path in paths), default=1), 0, -1):
        tails = [Path(*path.parts[-kept:]) for path in paths]
        sample = tails[:: max(1, len(tails) // 200)]
        if best > len(sample) / 2 or len(set(tails)) < len(set(paths)):
            break
        for folder in folders:
            if (count := sum(_located(folder / tail, listings).exists() for tail in sample)) > best:
                best, chosen = count, (folder, tails)
    return [_located(chosen[0] / tail, listings) for tail in chosen[1]]


def _located(path: Path, listings: dict[Path, dict[str, Path]]) -> Path:
    """The file, even if `path` lacks its extension, or spells its case or accents otherwise."""
    if path.exists():
        return path
    if path.parent not in listings:
        files = files_in(path.parent, IMAGE_SUFFIXES)
        spellings = ((name, file) for file in files for name in (file.stem, file.name))
        listings[path.parent] = {clean_name(name).casefold(): file for name, file in spellings}
    return listings[path.parent].get(clean_name(path.name).casefold(), path)


def image_of(source: Path, stated: str, images: dict[str, Path], folder: Path) -> Path:
    """The image named like the label file. The name `stated` in it is often stale: it is second."""
    name = image_name(source.name)
    stated_file = stated.replace("\\", "/").rpartition("/")[2].strip()
    stated = image_name(stated_file or name)
    if stated == name and stated_file and (folder / stated_file).is_file():
        return folder / stated_file  # which tells a.png from a.jpg
    if source.with_stem(stated).exists():  # that image has labels of its own
        stated = name
    return images.get(name) or images.get(stated) or folder / f"{name}.jpg"
