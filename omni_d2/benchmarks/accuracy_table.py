"""The table of the accuracy benchmark, from the runs in its folder: `<set>/<model>/seed<n>`."""

import json
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..engine.run_folder import METRICS, RESULTS
from ..io.ledger import Ledger
from ..reproduce.folder import ROLE, StudyFolder
from ..reproduce.runs import DIVERGED
from ..reproduce.tables import Cell, Table, note_on_divergence

SETTINGS = "settings.json"
_SCORES = ("AP", "AP50", "AP75")
_OURS, _RIVALS = "gscnn", ("twin", "planar")
_MEAN = "mean over the sets"
# Rectangles in the image are what all models share, and on a lens they need not come first.
_TASKS = {
    "plain": ("bbox_rectangles", "bbox"),
    "eight rotations": ("rotated_bbox_rectangles", "rotated_bbox"),
}

BySeed = dict[int, dict[str, float]]
Figures = dict[tuple[str, str, str], BySeed]  # by set, test and model


def seed_folders(place: Path) -> dict[int, Path]:
    """By seed, the folders at that `place` whose runs have come as far as a checkpoint."""
    found = {}
    for path in place.glob("seed*"):
        has_work = any(any(path.glob(name)) for name in ("model_*.pth", RESULTS, DIVERGED))
        if has_work and path.name.removeprefix("seed").isdecimal():
            found[int(path.name.removeprefix("seed"))] = path
    return dict(sorted(found.items()))


def stored_settings(folder: StudyFolder) -> dict[str, Any]:
    """By "<set>/<model>", the settings of each such pair that has runs in `folder`."""
    names = [name for name in folder.names(ROLE) if name.endswith(f"/{SETTINGS}")]
    stored = {name.rpartition("/")[0]: folder.read_json(name) for name in sorted(names)}
    return {pair: x for pair, x in stored.items() if x and seed_folders(folder.path / pair)}


def write_table(folder: StudyFolder) -> tuple[Path, Path]:
    """Sum up the finished runs in `folder`. Returns the files: Markdown, and JSON."""
    settings = stored_settings(folder)
    figures = _read_figures(folder.path, list(settings))
    leads = _leads(figures)
    terms: dict[str, Any] = next((each["shared"] for each in settings.values()), {})
    tables = [
        _table("Scores", figures, "{model}", (*_SCORES, "steps")),
        _table(f"The lead of {_OURS}, seed by seed", leads, "over {model}", _SCORES),
    ]
    heading = "# Accuracy\n\nEach figure is the mean and deviation over the seeds.\n"
    if terms:
        heading += (
            f"Each run trained for {terms['--minutes']:g} minutes on {terms['--device']}, with "
            f"{terms['cores for each of --jobs']} of the cores.\n"
        )
    if terms.get("--one-rotation"):
        heading += "In the rotation test, each image has one of the eight angles.\n"
    heading += note_on_divergence(folder.path, "*/*/*")
    page = "\n".join([heading, *(table.markdown() for table in tables if table.rows)])
    document = {"settings": terms, "scores": _entries(figures), "leads": _entries(leads)}
    return (
        folder.write("accuracy.md", page.encode(), ROLE),
        folder.write_json("accuracy.json", document, ROLE),
    )


def _read_figures(output: Path, pairs: Sequence[str]) -> Figures:
    figures: Figures = {}
    for pair in pairs:
        name, model = pair.split("/")
        for seed, run in seed_folders(output / pair).items():
            results = json.loads(_text_of(run, RESULTS) or "{}")
            for test, tasks in _TASKS.items():
                scores: dict = next((results[task] for task in tasks if task in results), {})
                if scores.get("AP") is not None:
                    row = {key: float(scores[key]) for key in _SCORES} | _steps_of(run)
                    figures.setdefault((name, test, model), {})[seed] = row
    return dict(sorted(figures.items(), key=lambda item: (item[0][0], item[0][1] != "plain")))


def _text_of(run: Path, name: str) -> str:
    """It takes no lock, since the run may be under way."""
    written = Ledger.read(run).files.get(name)
    return (run / written.file).read_text() if written and written.is_in(run) else ""


def _steps_of(run: Path) -> dict[str, float]:
    steps = [json.loads(line)["iteration"] + 1 for line in _text_of(run, METRICS).splitlines()]
    return {"steps": max(steps)} if steps else {}


def _leads(figures: Figures) -> Figures:
    """For the seeds that both sides have. Over the sets, for those that all sets have."""
    leads: Figures = {}
    for (name, test, rival), theirs in figures.items():
        ours = figures.get((name, test, _OURS), {})
        seeds = [seed for seed in theirs if seed in ours]
        if rival in _RIVALS and seeds:
            leads[name, test, rival] = {
                seed: {key: ours[seed][key] - theirs[seed][key] for key in _SCORES}
                for seed in seeds
            }
    names = {name for name, _, _ in figures}
    for rival in _RIVALS if len(names) > 1 else ():
        by_set = [leads.get((name, "plain", rival), {}) for name in names]
        if seeds := [seed for seed in by_set[0] if all(seed in each for each in by_set)]:
            leads[_MEAN, "plain", rival] = {
                seed: {key: statistics.mean(x[seed][key] for x in by_set) for key in _SCORES}
                for seed in seeds
            }
    return leads


def _column(by_seed: BySeed, key: str) -> list[float]:
    return [row[key] for row in by_seed.values() if key in row]


def _table(title: str, figures: Figures, label: str, columns: Sequence[str]) -> Table:
    table = Table(0, title)
    for (name, test, model), by_seed in figures.items():
        row: dict[str, Cell] = {"seeds": str(len(by_seed))}
        for key in columns:
            row[key] = [*_column(by_seed, key)]
        table.rows[f"{name}, {test}: {label.format(model=model)}"] = row
    return table


def _entries(figures: Figures) -> list[dict[str, Any]]:
    entries = []
    for (name, test, model), by_seed in figures.items():
        entry: dict[str, Any] = {"set": name, "test": test, "model": model, "seeds": list(by_seed)}
        for key in (*_SCORES, "steps"):
            if values := _column(by_seed, key):
                spread = statistics.stdev(values) if len(values) > 1 else None
                entry[key] = {"mean": statistics.mean(values), "spread": spread, "values": values}
        entries.append(entry)
    return entries
