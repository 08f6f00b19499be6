"""Copy a data set, with its labels as COCO, VOC or YOLO."""

import argparse
from pathlib import Path

_FORMATS = ("coco", "voc", "yolo")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to its `parser`."""
    parser.add_argument("data", type=Path, help="a data set's folder or description file")
    parser.add_argument("output", type=Path, help="a new or empty folder")
    parser.add_argument(
        "--to", type=str.lower, choices=_FORMATS, default="coco", help="(%(default)s)"
    )


def run(arguments: argparse.Namespace) -> int:
    """Convert. Returns the exit status: 1 if some images could not be read, or else 0."""
    from ..conversion.formats import convert_files

    outcome = convert_files(arguments.data, arguments.output, arguments.to)
    print(outcome.summary(f"and their labels to {arguments.output}"))
    return int(bool(outcome.failures))
