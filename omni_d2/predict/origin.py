"""What made a folder of results: the name for labels from them, and the way to their cameras."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..io.documents import check_version, mapping, reading, text
from ..io.ledger import STATE_FOLDER
from ..io.output_folder import OutputFolder
from ..io.values import clean_name, number

FORMAT_VERSION = 1


class Origin(NamedTuple):
    """The arguments of `load_detector`, and any `camera_file` that prediction was given."""

    model: str
    config: str | None = None
    options: Sequence[str] = ()
    classes: Sequence[str] = ()
    detail: float | None = None
    camera_file: Path | str | None = None


def write_origin(origin: Origin, fingerprint: str, output: Path) -> None:
    """Note the `origin` of the results in the folder `output`, by their model's `fingerprint`."""
    document: dict[str, Any] = {"version": FORMAT_VERSION, **origin._asdict()}
    for key in ("model", "config", "camera_file"):
        if document[key] and Path(document[key]).exists():
            document[key] = str(Path(document[key]).resolve())
    with OutputFolder(output) as folder:
        folder.write_json(_name(fingerprint), document, "origin")


def read_origin(fingerprint: str, output: Path) -> Origin | None:
    """What `write_origin` has noted in the folder `output` for that `fingerprint`, if anything."""
    file = output / _name(fingerprint)
    if not file.is_file():
        return None
    with reading(file):
        document = mapping(json.loads(file.read_bytes()), "the file")
        check_version(document, FORMAT_VERSION)
        document = {key: value for key, value in document.items() if value is not None}
        return Origin(
            clean_name(document["model"]),
            text(document, "config") or None,
            list(map(str, document["options"])),
            list(map(str, document["classes"])),
            number(document["detail"], "`detail`") if "detail" in document else None,
            text(document, "camera_file") or None,
        )


def _name(fingerprint: str) -> str:
    return f"{STATE_FOLDER}/origin_{fingerprint[:16]}.json"
