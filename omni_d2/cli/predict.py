"""Detect objects in images, folders and videos."""

import argparse
from pathlib import Path

from ..errors import InputError
from .models import add_model_arguments, detector_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to its `parser`."""
    add_model_arguments(parser)
    add = parser.add_argument
    add(
        "inputs", type=Path, nargs="+", metavar="INPUT", help="images, videos, folders or data sets"
    )
    output = "a rerun goes on there (%(default)s)"
    add("--output", type=Path, default=Path("output/predict"), metavar="FOLDER", help=output)
    camera = (
        "a camera, or a rig in one image (default: the data set's, the checkpoint's, or recognised)"
    )
    add("--camera", type=Path, metavar="FILE", help=camera)
    score = "keep and draw only these (default: keep all, and draw from 0.5)"
    add("--min-score", type=float, metavar="S", help=score)
    add("--no-pictures", action="store_true", help="draw no images or videos")


def run(arguments: argparse.Namespace) -> int:
    """Predict. Returns the exit status: 1 if some files could not be read, or else 0."""
    if not 0 <= (arguments.min_score or 0) <= 1:
        raise InputError(f"--min-score is {arguments.min_score}, but should be from 0 to 1")

    from ..predict.inputs import find_inputs
    from ..predict.job import predict_files
    from ..predict.origin import Origin, write_origin
    from ..views.rigs import load_camera_or_rig

    camera = load_camera_or_rig(arguments.camera) if arguments.camera else None
    inputs = find_inputs(arguments.inputs, camera)
    detector = detector_from(arguments)
    options = arguments.min_score, not arguments.no_pictures
    summary = predict_files(detector, inputs, arguments.output, *options)
    model = (
        arguments.model,
        arguments.config_file,
        arguments.set,
        arguments.classes,
        arguments.detail,
    )
    fingerprint = detector.fingerprint(arguments.min_score)
    write_origin(Origin(*model, arguments.camera), fingerprint, arguments.output)
    print(f"{summary.detections} detections are in {summary.table}")
    if summary.failures:
        print(f"{len(summary.failures)} of {len(inputs)} files could not be read whole.")
    return int(bool(summary.failures))
