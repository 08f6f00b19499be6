"""The files that a study keeps beside its runs."""

import json
from pathlib import Path
from typing import Any, Self

from ..io.output_folder import OutputFolder
from ..io.unledgered import json_as_written

SETTINGS, TIMINGS = "study.json", "seconds_per_step"
ROLE = "study"
_SETTING_KEYS = {"data", "--jobs or cores", "minutes", "paper_size", "options"}
_PLOTS = ("precision_recall*.png", "rewards.png", "feature_maps.png")


class StudyFolder(OutputFolder):
    """An `OutputFolder` that also takes over the files of a study that kept no ledger."""

    def __enter__(self) -> Self:
        super().__enter__()
        if not self.names(ROLE) and self.recognise(SETTINGS, ROLE, _holds_settings):
            self._take_over_earlier_study()
        return self

    def read_json(self, name: str) -> Any:
        """The values in our JSON file `name`, or None if there is none."""
        path = self.find(name)
        return json.loads(path.read_bytes()) if path else None

    def _take_over_earlier_study(self) -> None:
        for path in self.path.glob(f"{TIMINGS}/*.json"):
            self.recognise(
                f"{TIMINGS}/{path.name}", ROLE, lambda x: isinstance(json_as_written(x), float)
            )
        self.recognise("tables.json", ROLE, _holds_tables)
        # Nothing tells whether someone has edited these, so new ones are written beside them.
        for pattern in ("tables.md", *_PLOTS):
            for path in self.path.glob(pattern):
                self.recognise(path.name, ROLE, Path.is_file, proven=False)


def _holds_settings(path: Path) -> bool:
    settings = json_as_written(path)
    return isinstance(settings, dict) and settings.keys() == _SETTING_KEYS


def _holds_tables(path: Path) -> bool:
    tables = json_as_written(path)
    return isinstance(tables, list) and all(
        isinstance(table, dict) and table.keys() == {"number", "title", "rows"} for table in tables
    )
