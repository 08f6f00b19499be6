"""Detect objects in images, folders and videos."""

import argparse
from pathlib import Path

from ..errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to its `parser`."""
    add = parser.add_argument
    add("checkpoint", help="one of omni_d2's, or with --config-file a stock one of detectron2's")
    add(
        "inputs", type=Path, nargs="+", metavar="INPUT", help="images, videos, folders or data sets"
    )
    output = "a rerun goes on there (%(default)s)"
    add("--output", type=Path, default=Path("output/predict"), metavar="FOLDER", help=output)
    add("--config-file", metavar="FILE", help="the config of a checkpoint that holds none")
    camera = "a camera, or a rig in one image (default: the data set's, or else the checkpoint's)"
    add("--camera", type=Path, metavar="FILE", help=camera)
    score = "keep and draw only these (default: keep all, and draw from 0.5)"
    add("--min-score", type=float, metavar="S", help=score)
    add("--no-pictures", action="store_true", help="draw no images or videos")
    add("--set", nargs="+", default=[], metavar="KEY VALUE", help="config overrides")


def run(arguments: argparse.Namespace) -> int:
    """Predict. Returns the exit status: 1 if some files could not be read, or else 0."""
    if not 0 <= (arguments.min_score or 0) <= 1:
        raise InputError(f"--min-score is {arguments.min_score}, but should be from 0 to 1")

    from ..detectors import load_detector
    from ..predict.inputs import find_inputs
    from ..predict.job import predict_files
    from ..views.rigs import load_camera_or_rig

    camera = load_camera_or_rig(arguments.camera) if arguments.camera else None
    inputs = find_inputs(arguments.inputs, camera)
    detector = load_detector(arguments.checkpoint, arguments.config_file, arguments.set)
    options = arguments.min_score, not arguments.no_pictures
    summary = predict_files(detector, inputs, arguments.output, *options)
    print(f"{summary.detections} detections are in {summary.table}")
    if summary.failures:
        print(f"{len(summary.failures)} of {len(inputs)} files could not be read whole.")
    return int(bool(summary.failures))
