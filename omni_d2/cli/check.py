"""Summarise a data set and list its problems."""

import argparse
import json
import sys
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

from ..conventions import FULL_SPHERE
from ..labels import Dataset, load_dataset

_EXAMPLES = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="a data set's folder or description file")
    parser.add_argument("--json", action="store_true", help="print JSON, with every problem")
    draw = "draw the labels of sample images into this folder"
    parser.add_argument("--draw", type=Path, metavar="FOLDER", help=draw)
    parser.add_argument("--samples", type=int, default=12, metavar="N", help="(%(default)s)")


def run(arguments: argparse.Namespace) -> None:
    dataset = load_dataset(arguments.data)
    if dataset.description.camera_file:
        from ..labels.placing import check_against_camera  # torch loads only where it is needed

        dataset.problems += check_against_camera(dataset)
    if arguments.draw:
        from ..vis.samples import draw_samples

        count = draw_samples(dataset, arguments.draw, max(0, arguments.samples))
        print(f"Drew the labels of {count} images into {arguments.draw}", file=sys.stderr)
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
    if dataset.train_split is None:
        lines.append("  (there is no train split, so it serves for scoring alone)")
    if dataset.split_by_us:
        lines.append("  (the data has no test split, so about a fifth of it is held out)")
    if not dataset.description.states_camera and dataset.latitude != FULL_SPHERE:
        south, north = dataset.latitude
        lines.append(
            f"  (by their shape or GPano tags, they cover latitudes {south:.1f} to {north:.1f})"
        )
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
