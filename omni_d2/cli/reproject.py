"""Carry images, videos and labels from one camera to another, or stitch those of a rig."""

import argparse
import re
from pathlib import Path

from ..errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to its `parser`."""
    add = parser.add_argument
    add("input", type=Path, help="a data set, a folder without labels, an image or a video")
    add("output", type=Path, help="a new or empty folder")
    target = "the camera or the rig of views to render, or WIDTHxHEIGHT for a whole panorama"
    add("--to", required=True, metavar="CAMERA", help=target)
    source = "the camera or rig that took the images (default: the data set's, or a panorama)"
    add("--from", type=Path, dest="source", metavar="CAMERA", help=source)
    radius = "for a rig, the distance at which its images line up (%(default)s)"
    add("--radius", type=float, default=20.0, metavar="METRES", help=radius)


def run(arguments: argparse.Namespace) -> int:
    """Reproject. Returns the exit status: 1 if some files could not be read, or else 0."""
    from ..conversion.reprojecting import reproject_files
    from ..conversion.stitching import stitch_files
    from ..geometry import Camera, Equirectangular, load_rig
    from ..io.image_headers import LONGEST_SIDE
    from ..views.resampling import LARGEST_IMAGE

    targets: dict[str, Camera]
    if size := re.fullmatch(r"([1-9]\d*)[xX]([1-9]\d*)", arguments.to):
        targets = {"": Equirectangular(int(size[1]), int(size[2]))}
    else:
        targets = {each.name: each.camera for each in load_rig(Path(arguments.to))}
    for width, height in ((target.width, target.height) for target in targets.values()):
        if not 0 < width * height <= LARGEST_IMAGE or max(width, height) > LONGEST_SIDE:
            raise InputError(f"--to needs a size, of at most {LARGEST_IMAGE // 10**6} megapixels")
    folders = arguments.input, arguments.output
    if arguments.source and len(rig := load_rig(arguments.source)) > 1:
        if len(targets) > 1:
            raise InputError("A rig's images are stitched into one camera's, and --to has several")
        outcome = stitch_files(*folders, rig, next(iter(targets.values())), arguments.radius)
    else:
        outcome = reproject_files(*folders, targets, arguments.source, arguments.radius)
    print(outcome.summary(f"and their camera file to {arguments.output}"))
    return int(bool(outcome.failures))
