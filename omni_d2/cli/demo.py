"""Render street panoramas, train G-SCNN on them, score it and draw what it finds."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", type=Path, default=Path("output/demo"), metavar="FOLDER", help="(%(default)s)")
    add("opts", nargs=argparse.REMAINDER, metavar="KEY VALUE", help="config overrides, last")


def run(arguments: argparse.Namespace) -> None:
    from ..engine.demo import run_demo

    folder = run_demo(arguments.output, arguments.opts)
    print(f"The model, its scores and pictures of its detections are in {folder}")
