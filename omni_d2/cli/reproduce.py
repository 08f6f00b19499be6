"""Train and test all methods of one paper on your data, and write the paper's tables."""

import argparse
import re
from importlib import import_module
from pathlib import Path

from ..errors import InputError

_MINUTES = {"s": 1 / 60, "": 1, "m": 1, "min": 1, "h": 60}


def _budget(text: str) -> float | None:
    if text == "full":
        return None
    if not (match := re.fullmatch(r"(\d+\.?\d*) ?(s|m|min|h|)", text)):
        raise argparse.ArgumentTypeError(f"expected a time such as 10m or 2h, or full, not {text}")
    return float(match[1]) * _MINUTES[match[2]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Give `parser` this command's arguments."""
    add = parser.add_argument
    add("paper", choices=("gscnn", "omnidrl"))
    add("--data", type=Path, required=True, metavar="D", help="a data set's folder or description")
    budget = "training time a method, as in 10m; full for the paper's schedules; 0 only times steps"
    add("--budget", type=_budget, required=True, help=budget)
    add("--size", choices=("laptop", "paper"), help="of the models (default: paper if full)")
    add("--tables", type=int, nargs="+", metavar="N", help="by the paper's numbers")
    add("--seeds", type=int, default=1, metavar="N", help="runs of each method (%(default)s)")
    add("--jobs", type=int, default=1, metavar="N", help="runs at a time (%(default)s)")
    add("--output", type=Path, metavar="FOLDER", help="default: output/reproduce/PAPER")
    add("--set", nargs="+", default=[], metavar="KEY VALUE", help="config overrides for every run")


def run(arguments: argparse.Namespace) -> None:
    """Carry out the study that `arguments` describe, and print its tables."""
    if min(arguments.seeds, arguments.jobs) < 1:
        raise InputError("--seeds and --jobs should be 1 or more")
    if arguments.size == "laptop" and arguments.budget is None:
        raise InputError("The papers' schedules are for the papers' size. Give --budget a time.")

    from ..labels import read_description

    data = read_description(arguments.data)

    from ..reproduce.folder import StudyFolder
    from ..reproduce.runs import Study
    from ..reproduce.tables import write_tables

    paper = import_module(f"omni_d2.reproduce.{arguments.paper}")
    wanted = arguments.tables or paper.DEFAULT_TABLES
    if unknown := set(wanted) - set(paper.TABLES):
        raise InputError(f"There is no table {min(unknown)} to reproduce; there are {paper.TABLES}")
    output = arguments.output or Path("output/reproduce", arguments.paper)
    paper_size = arguments.size == "paper" if arguments.size else arguments.budget is None
    limits = arguments.budget, paper_size, arguments.seeds, arguments.jobs
    with StudyFolder(output) as folder:
        study = Study(data, folder, *limits, arguments.set)
        page = write_tables(study, paper.reproduce(study, sorted(set(wanted))))
    print(f"{page.read_text(encoding='utf-8')}\nThe tables, plots and runs are in {output}")
