"""Summarise a data set and list its problems."""

import argparse
import gc
import json
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to its `parser`."""
    parser.add_argument("data", type=Path, help="a data set's folder or description file")
    parser.add_argument("--json", action="store_true", help="print JSON, with every problem")
    draw = "draw the labels of sample images into this folder"
    parser.add_argument("--draw", type=Path, metavar="FOLDER", help=draw)
    parser.add_argument("--samples", type=int, default=12, metavar="N", help="(%(default)s)")


def run(arguments: argparse.Namespace) -> int:
    """Print the summary. Returns the exit status: 1 if no split has a usable object, or else 0."""
    from ..labels import load_dataset, summary

    gc.disable()  # it would search the growing lists of labels for cycles, again and again
    try:
        dataset = load_dataset(arguments.data)
    finally:
        gc.enable()
    counts = summary.review(dataset)
    if arguments.draw:
        from ..vis.samples import draw_samples

        count = draw_samples(dataset, arguments.draw, max(0, arguments.samples))
        print(f"Drew the labels of {count} images into {arguments.draw}", file=sys.stderr)
    if arguments.json:
        print(json.dumps(summary.as_document(dataset, counts), indent=2))
    else:
        print(summary.as_text(dataset, counts))
    if summary.has_usable_object(dataset):
        return 0
    print(f"error: {arguments.data} has no usable object to train or score on", file=sys.stderr)
    return 1
