"""Carry a data set, a folder of images or one image from one camera to another."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, help="a data set, a folder of images without labels, or an image")
    add("output", type=Path, help="a new or empty folder")
    add("--to", type=Path, required=True, metavar="CAMERA", help="the camera file to render for")
    source = "the camera that took the images (default: the data set's, or a whole panorama)"
    add("--from", type=Path, dest="source", metavar="CAMERA", help=source)


def run(arguments: argparse.Namespace) -> None:
    from ..data.reproject_files import reproject_files

    count = reproject_files(arguments.input, arguments.output, arguments.to, arguments.source)
    print(f"Wrote {count} images and their camera file to {arguments.output}")
