"""What a folder of results holds already, and what each new file is called in it."""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from ..engine import Predictor
from ..engine.config_checks import changed_from_stock
from ..engine.weights import local_file
from .inputs import PICTURES, Input
from .journal import Journal, Progress

logger = logging.getLogger(__name__)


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
    digest.update(json.dumps([settings, predictor.classes, min_score], sort_keys=True).encode())
    return digest.hexdigest()


def plan(
    journal: Journal, inputs: Sequence[Input], predictor: Predictor, output: Path
) -> list[Progress]:
    """Each input's progress. A new file gets a name of its own, and a changed one starts again."""
    by_source = {file.source: file for file in journal.files.values()}
    taken, plans = set(map(without_suffix, journal.files)), []
    for each in inputs:
        source, stat = str(each.path.resolve()), each.path.stat() if each.path.exists() else None
        size, changed = (stat.st_size, stat.st_mtime_ns) if stat else (0, 0)
        facts = (
            source,
            size,
            changed,
            each.image_id,
            each.category_ids,
            each.camera or predictor.camera,
        )
        stamp = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
        known = by_source.get(source) or _moved(journal.files.get(each.name.as_posix()), size)
        if known is None or known.stamp != stamp:
            free = (name for name in _names(each) if without_suffix(name) not in taken)
            name = known.name if known else next(free)
            taken.add(without_suffix(name))
            known = journal.files[name] = Progress(name, source, size, stamp)
            with suppress(OSError):
                picture_path(output, name, each).unlink()
        plans.append(known)
    ids = Counter(each.image_id for each in inputs if each.image_id is not None)
    if shared := sum(count for count in ids.values() if count > 1):
        logger.warning(
            f"The labels give {shared} images ids that repeat; `file_name` tells them apart."
        )
    return plans


def _moved(namesake: Progress | None, size: int) -> Progress | None:
    gone = namesake and namesake.size == size and not Path(namesake.source).exists()
    return namesake if gone else None


def _names(each: Input) -> Iterator[str]:
    yield each.name.as_posix()
    yield (each.path.resolve().parents[len(each.name.parts) - 1].name / each.name).as_posix()
    for number in count(2):
        yield each.name.with_stem(f"{each.name.stem} ({number})").as_posix()


def without_suffix(name: str) -> str:
    return name.rpartition(".")[0] or name


def picture_path(output: Path, name: str, source: Input) -> Path:
    return output / PICTURES / (without_suffix(name) + (".mp4" if source.is_video else ".jpg"))
