"""Copy a data set, with its labels as COCO, VOC or YOLO."""

import argparse
from pathlib import Path

from ..labels.export import FORMATS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="a data set's folder or description file")
    parser.add_argument("output", type=Path, help="a new or empty folder")
    parser.add_argument(
        "--to", type=str.lower, choices=FORMATS, default="coco", help="(%(default)s)"
    )


def run(arguments: argparse.Namespace) -> None:
    from ..conversion.formats import convert_files

    count = convert_files(arguments.data, arguments.output, arguments.to)
    print(f"Wrote {count} images and their labels to {arguments.output}")
