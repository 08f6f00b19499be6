"""What a folder of results holds already, and what each new file is called in it."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from ..io.ledger import file_digest
from ..io.output_folder import OutputFolder
from ..io.unledgered import picture_name, without_suffix
from .inputs import Input
from .journal import Journal, Progress
from .stamps import Stamper, size_and_time

_MOST_TRIED = 100  # of the files without a digest, for one that has a new name

logger = logging.getLogger(__name__)


def plan(
    journal: Journal, inputs: Sequence[Input], stamper: Stamper, folder: OutputFolder
) -> list[Progress]:
    """The progress of each of the `inputs`, which `journal` then lists.

    A new file gets a name of its own. One that has changed, moved or been renamed starts again,
    in place of its old results, and its old picture is deleted from `folder`.

    Args:
        stamper: tells whether a file's results still hold.
    """
    by_source = {file.source: file for file in journal.files.values()}
    gone = _Gone(journal, stamper)
    taken = set(map(without_suffix, journal.files))
    plans, replaced = [], 0
    for each in inputs:
        source = str(each.path.resolve())
        before = by_source.get(source)
        if before and stamper.still_holds(before, each):
            if not before.digest and before.offsets and os.access(each.path, os.R_OK):
                facts = {"digest": file_digest(each.path), "finished": before.finished}
                journal.add({"file": before.identity} | facts)  # 0.2.0 stored none
            plans.append(before)
            continue

        replaced += before is not None
        moved = None if before else gone.claim(each)
        if moved:
            del journal.files[moved.name]
            taken.remove(without_suffix(moved.name))
        if outdated := before or moved:
            folder.remove(picture_name(outdated.name, each.is_video))
        free = (name for name in _names(each) if without_suffix(name) not in taken)
        name = before.name if before else next(free)
        taken.add(without_suffix(name))
        progress = Progress(name, source, size_and_time(each)[0], stamper.stamp(each, source))
        progress.replaces = moved.name if moved else ""
        journal.files[name] = progress
        plans.append(progress)
    if replaced:
        logger.warning(f"{replaced} files or their cameras have changed, and get new results.")
    _report_repeated_ids(inputs)
    return plans


class _Gone:
    """The files of a journal that are no longer where they were."""

    def __init__(self, journal: Journal, stamper: Stamper) -> None:
        self._stamper = stamper
        self._by_digest: dict[int, dict[str, list[Progress]]] = defaultdict(dict)  # in each size
        self._by_name: dict[int, dict[str, list[Progress]]] = defaultdict(dict)  # if without one
        for file in journal.files.values():
            source = Path(file.source)
            if not source.exists():
                index = self._by_digest if file.digest else self._by_name
                index[file.size].setdefault(file.digest or source.name, []).append(file)

    def claim(self, new: Input) -> Progress | None:
        """The one that `new` was before it moved, if any. Each is given once."""
        size = size_and_time(new)[0]
        if size in self._by_digest and os.access(new.path, os.R_OK):
            same = self._by_digest[size].get(file_digest(new.path))
            if same:
                return same.pop(0)

        # Without a digest, the stamp tells: a move keeps a file's time of modification.
        by_name = self._by_name.get(size, {})
        few = len(by_name) <= _MOST_TRIED
        for files in by_name.values() if few else [by_name.get(new.path.name, [])]:
            for file in files:
                if self._stamper.is_stamp_of(file.stamp, new, file.source):
                    files.remove(file)
                    return file
        return None


def _names(each: Input) -> Iterator[str]:
    yield each.name.as_posix()
    yield (each.path.resolve().parents[len(each.name.parts) - 1].name / each.name).as_posix()
    for number in count(2):
        yield each.name.with_stem(f"{each.name.stem} ({number})").as_posix()


def _report_repeated_ids(inputs: Sequence[Input]) -> None:
    ids = Counter(each.image_id for each in inputs if each.image_id is not None)
    if shared := sum(count for count in ids.values() if count > 1):
        logger.warning(
            f"The labels give {shared} images ids that repeat; `file_name` tells them apart."
        )
