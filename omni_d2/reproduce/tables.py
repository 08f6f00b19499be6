"""Tables of measured and published figures, as Markdown and JSON."""

import re
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tabulate import tabulate

from .folder import ROLE
from .runs import DIVERGED, Outcome, Study

Cell = list[float | None] | str  # one value for each seed, or a published figure


@dataclass
class Table:
    """One of a paper's tables: `rows` by method, each with its cells by column."""

    number: int
    title: str
    rows: dict[str, dict[str, Cell]] = field(default_factory=dict)

    def markdown(self) -> str:
        """The table under its title, with the seeds of each cell summed up."""
        columns = list(dict.fromkeys(column for row in self.rows.values() for column in row))
        body = [
            [name, *(_text(row.get(c, [])) for c in columns)] for name, row in self.rows.items()
        ]
        table = tabulate(body, ["", *map(_escaped, columns)], "github", disable_numparse=True)
        return f"## {_escaped(self.title)}\n\n{table}\n"


def scores(outcome: Outcome, task: str, metric: str) -> Cell:
    """For each seed of `outcome`, its `metric` in the result `task`, such as AP50 in bbox."""
    return [results.get(task, {}).get(metric) for results in outcome.load()]


def _text(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    if not (known := [value for value in cell if value is not None]):
        return "-"
    mean = statistics.mean(known)
    digits = (
        0 if isinstance(known[0], int) else 1 if abs(mean) >= 10 else 2 if abs(mean) >= 1 else 3
    )
    spread = f" ± {statistics.stdev(known):.{digits}f}" if len(known) > 1 else ""
    return f"{mean:,.{digits}f}{spread}"


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(text.split()))


def note_on_divergence(folder: Path, runs: str) -> str:
    """A paragraph that names any diverged runs, whose paths in `folder` fit the pattern `runs`."""
    marks = sorted(folder.glob(f"{runs}/{DIVERGED}"))
    diverged = ", ".join(str(mark.parent.relative_to(folder)) for mark in marks)
    return f"\nThese runs diverged, and are left out: {_escaped(diverged)}.\n" if marks else ""


def write_tables(study: Study, tables: Sequence[Table]) -> Path:
    """Add `tables` to those in the folder of `study`, and return the Markdown file of them all."""
    folder = study.folder
    stored = folder.read_json("tables.json") or []
    by_number = {table.number: table for table in [*(Table(**each) for each in stored), *tables]}
    tables = [by_number[number] for number in sorted(by_number)]
    budget = (
        "the paper's schedules" if study.minutes is None else f"{study.minutes:g} minutes a method"
    )
    seeds = f"the mean and deviation of {study.seeds} seeds" if study.seeds > 1 else "from one seed"
    size = "the paper's" if study.paper_size else "a laptop's"
    heading = (
        f"# {_escaped(study.data.root.resolve().name)}\n\nModels of {size} size, with {budget}. "
        f"Figures are {seeds}. The paper's figures are from its own data.\n"
    )
    heading += note_on_divergence(folder.path, "*/*")
    folder.write_json("tables.json", [asdict(table) for table in tables], ROLE)
    page = "\n".join([heading, *(table.markdown() for table in tables)])
    return folder.write("tables.md", page.encode(), ROLE)
