"""Render labelled street panoramas as a COCO data set."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, help="a new or empty folder")
    add("--train", type=int, default=400, metavar="N", help="scenes to train on (%(default)s)")
    add("--test", type=int, default=100, metavar="N", help="scenes to test on (%(default)s)")
    add("--width", type=int, default=1024, help="in pixels; the height is half (%(default)s)")
    tilt = "tilt each camera by up to this angle, and put objects near the poles (%(default)s)"
    add("--tilt", type=float, default=0, metavar="DEGREES", help=tilt)
    add("--seed", type=int, default=0)


def run(arguments: argparse.Namespace) -> None:
    from ..data.scenes import write_scenes

    counts = arguments.train, arguments.test
    write_scenes(arguments.folder, *counts, arguments.width, arguments.tilt, arguments.seed)
    print(f"Wrote {sum(counts)} scenes. Train on them with --data {arguments.folder}")
