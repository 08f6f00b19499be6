"""The images and categories of a COCO file, read quickly by stepping over its annotations."""

import functools
import mmap
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...errors import InputError
from ...io.documents import parse_document, reading
from ...io.values import Identifier
from ..locating import name_key, stated_path
from .coco import as_id, category_ids, id_key


class _Image(msgspec.Struct, gc=False):
    id: Any
    file_name: str | int


class _Document(msgspec.Struct):
    images: list[_Image]
    categories: list[dict[str, Any]]


class Index(NamedTuple):
    """What is kept of a file."""

    images: dict[str, list[_Image]]  # by `name_key`
    categories: dict[str, Identifier]  # each class's id

    def ids_of(self, names: list[str]) -> dict[Path, Identifier]:
        """The id of each image that has one of the file `names`, by its path as stated."""
        images = [image for name in names for image in self.images.get(name_key(name), ())]
        return {stated_path(image.file_name): as_id(image.id) for image in images}


def read(file: Path) -> Index:
    """The index of a JSON `file`, which is empty if that is broken or not COCO's."""
    return _read(file, file.stat().st_mtime_ns)


@functools.lru_cache(maxsize=1024)
def _read(file: Path, version: int) -> Index:
    with suppress(InputError, msgspec.DecodeError), reading(file):
        return _index(file, _decode(file))
    return Index({}, {})


def _decode(file: Path) -> _Document:
    with file.open("rb") as stream:
        content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        return msgspec.json.decode(content, type=_Document)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:  # a byte order mark or a NaN, which Python's parser takes
        return msgspec.convert(parse_document(file), _Document)


def _index(file: Path, document: _Document) -> Index:
    images = defaultdict(list)
    for image in document.images:
        images[name_key(str(image.file_name))].append(image)
    ids = category_ids(document.categories, ())
    if len(ids) < len(document.categories):  # two have one name, and the one in use counts
        annotations = parse_document(file).get("annotations") or []
        ids = category_ids(document.categories, {id_key(x["category_id"]) for x in annotations})
    return Index(images, ids)
