"""Copy a data set, or make one of predict's results, with its labels as COCO, VOC or YOLO."""

import argparse
from pathlib import Path

from ..errors import InputError
from .label import add_frame_arguments, report, thresholds_from

_FORMATS = ("coco", "voc", "yolo")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to its `parser`."""
    data = "a data set's folder or description file, or the output folder of predict"
    parser.add_argument("data", type=Path, help=data)
    parser.add_argument("output", type=Path, help="a new or empty folder")
    parser.add_argument(
        "--to", type=str.lower, choices=_FORMATS, default="coco", help="(%(default)s)"
    )
    add_frame_arguments(parser.add_argument_group("for the results of predict"), "default: all")


def run(arguments: argparse.Namespace) -> int:
    """Convert. Returns the exit status: 1 if some images could not be read, or else 0."""
    from ..conversion.formats import convert_files, holds_only_predictions
    from ..conversion.outcome import Outcome

    if holds_only_predictions(arguments.data):
        from ..teaching.predictions import convert_predictions

        options = thresholds_from(arguments), arguments.count, arguments.camera
        outcome = Outcome()
        written = convert_predictions(
            arguments.data, arguments.output, arguments.to, *options, outcome
        )
        return report(written, outcome)

    for option in ("count", "sure", "unsure", "camera"):
        if getattr(arguments, option) is not None:
            raise InputError(
                f"--{option} is for the output folder of predict, which {arguments.data} is not"
            )
    outcome = convert_files(arguments.data, arguments.output, arguments.to)
    print(outcome.summary(f"and their labels to {arguments.output}"))
    return int(bool(outcome.failures))
