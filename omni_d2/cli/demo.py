"""Render scenes, train G-SCNN and OmniDRL on them, score both and draw what they find."""

import argparse
from pathlib import Path

_METHODS = ("gscnn", "omnidrl")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Give `parser` this command's arguments."""
    add = parser.add_argument
    add("--output", type=Path, default=Path("output/demo"), metavar="FOLDER", help="(%(default)s)")
    add("--only", choices=_METHODS, help="run one method alone")
    add("opts", nargs=argparse.REMAINDER, metavar="KEY VALUE", help="config overrides, last")


def run(arguments: argparse.Namespace) -> None:
    """Run the demo as `arguments` say."""
    from ..engine.demo import run_demo

    methods = [arguments.only] if arguments.only else _METHODS
    for folder in run_demo(arguments.output, methods, arguments.opts):
        print(f"A model, its scores and pictures of its detections are in {folder}")
