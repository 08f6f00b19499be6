"""What a folder of results holds already, and what each new file is called in it."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from ..engine import Predictor
from ..engine.config_checks import changed_from_stock
from ..engine.weights import local_file
from .inputs import PICTURES, Input
from .journal import Journal, Progress


def fingerprint(predictor: Predictor, min_score: float | None) -> str:
    """Of the weights and of the settings that decide the results, on any device."""
    settings = {
        key: value
        for key, value in changed_from_stock(predictor.cfg).items()
        if key.startswith(("MODEL.", "INPUT.", "TEST."))
        and key not in ("MODEL.DEVICE", "MODEL.WEIGHTS")
    }
    with local_file(predictor.cfg.MODEL.WEIGHTS).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(json.dumps([settings, min_score], sort_keys=True).encode())
    return digest.hexdigest()


def plan(journal: Journal, inputs: Sequence[Input], predictor: Predictor, output: Path) -> None:
    """Gives each new file a name of its own, and forgets the results of changed ones."""
    taken = {without_suffix(file.name) for file in journal.files.values()}
    for each in inputs:
        source, stat = str(each.path.resolve()), each.path.exists() and each.path.stat()
        facts = (
            stat and (stat.st_size, stat.st_mtime_ns),
            each.image_id,
            each.camera or predictor.camera,
        )
        stamp = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
        if (known := journal.files.get(source)) is None:
            name = next(n for n in _names(each) if without_suffix(n) not in taken)
            taken.add(without_suffix(name))
            journal.files[source] = Progress(stamp, name)
        elif known.stamp != stamp:
            journal.files[source] = Progress(stamp, known.name)
            picture_path(output, known.name, each).unlink(missing_ok=True)


def _names(each: Input) -> Iterator[str]:
    yield each.name.as_posix()
    yield (each.path.resolve().parents[len(each.name.parts) - 1].name / each.name).as_posix()
    for number in count(2):
        yield each.name.with_stem(f"{each.name.stem} ({number})").as_posix()


def without_suffix(name: str) -> str:
    return name.rpartition(".")[0] or name


def picture_path(output: Path, name: str, source: Input) -> Path:
    return output / PICTURES / (without_suffix(name) + (".mp4" if source.is_video else ".jpg"))
