"""Summarise a data set and list its problems."""

import argparse
import json
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

from ..labels import Dataset, load_dataset

_EXAMPLES = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="a data set's folder or description file")
    parser.add_argument("--json", action="store_true", help="print JSON, with every problem")


def run(arguments: argparse.Namespace) -> None:
    dataset = load_dataset(arguments.data)
    if dataset.description.camera_file:
        from ..data.placing import check_against_camera  # only this needs torch

        dataset.problems += check_against_camera(dataset)
    if not arguments.json:
        print(_report(dataset))
        return
    summary = {
        "images": len(dataset.images),
        "objects": dict(sorted(dataset.object_counts.items())),
        "splits": {name: len(images) for name, images in dataset.splits.items()},
        "problems": [asdict(problem) for problem in dataset.problems],
    }
    print(json.dumps(summary, indent=2))


def _report(dataset: Dataset) -> str:
    lines = [f"{len(dataset.images)} images"]
    for name, images in dataset.splits.items():
        lines.append(f"  {name}: {len(images)}, {sum(image.usable for image in images)} usable")
    if dataset.split_by_us:
        lines.append("  (the data has no test split, so about a fifth of it is held out)")
    lines.append(f"{dataset.object_counts.total()} objects")
    for name, count in dataset.object_counts.most_common():
        lines.append(f"  {name}: {count}{'' if name in dataset.classes else ' (ignored)'}")
    lines.append(f"{len(dataset.problems)} problems")
    by_kind = defaultdict(list)
    for problem in dataset.problems:
        by_kind[problem.kind].append(problem)
    for kind, problems in by_kind.items():
        lines.append(f"  {kind}: {len(problems)}")
        lines += [f"    {problem}" for problem in problems[:_EXAMPLES]]
        if len(problems) > _EXAMPLES:
            lines.append(f"    and {len(problems) - _EXAMPLES} more, which --json lists")
    return "\n".join(lines)
