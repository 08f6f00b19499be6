"""Write a camera's file from its own images or videos, with the mount fitted to people."""

import argparse
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from .models import detector_from

# The least and the most of each.
_RANGES = {"fov": (1, 360), "height": (0.05, 50), "person_height": (0.5, 2.5), "frames": (1, 2000)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to its `parser`."""
    add = parser.add_argument
    add("inputs", type=Path, nargs="+", metavar="INPUT", help="images, videos or folders")
    output = "the camera file; a picture to check it by goes beside it (%(default)s)"
    add("--output", type=Path, default=Path("camera.yaml"), metavar="FILE", help=output)
    add("--camera", type=Path, metavar="FILE", help="a known lens or rig (default: recognise it)")
    fov = "across a photo's width, a fisheye's image circle, or from a strip's top to its bottom"
    add("--fov", type=float, metavar="DEGREES", help=fov)
    add("--height", type=float, metavar="METRES", help="the camera's, above the floor")
    add("--person-height", type=float, metavar="METRES", help="people's mean, in shoes (1.75)")
    add("--frames", type=int, default=100, metavar="N", help="the most to search (%(default)s)")
    add("--model", default="coco", help="what finds the people (%(default)s)")
    classes = "the model's names for people, if they are unusual"
    add("--classes", nargs="+", default=[], metavar="NAME", help=classes)
    add("--detail", type=float, metavar="D", help="2 finds smaller people, and 0.5 is faster")
    parser.set_defaults(config_file=None, set=[])


def run(arguments: argparse.Namespace) -> None:
    """Calibrate, and say how sure the result is."""
    for key, (least, most) in _RANGES.items():
        value = getattr(arguments, key)
        if value is not None and not least <= value <= most:
            flag = key.replace("_", "-")
            raise InputError(f"--{flag} is {value:g}, but should be from {least} to {most}")
    if arguments.output.is_dir() or arguments.output.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"--output is {arguments.output}, but should be a file like camera.yaml")

    from ..calibrate.job import calibrate_files
    from ..calibrate.search import Known
    from ..geometry.panoramas import WHOLE_SPHERE
    from ..geometry.standing import PERSON_HEIGHT
    from ..geometry.standing_classes import is_person
    from ..predict.inputs import find_inputs
    from ..views.rigs import load_camera_or_rig

    camera = load_camera_or_rig(arguments.camera) if arguments.camera else None
    # A camera file beside the inputs is not read: it may be the one that this is to replace.
    inputs = [replace(each, camera=camera) for each in find_inputs(arguments.inputs, WHOLE_SPHERE)]
    detector = detector_from(arguments)
    people = [bool(arguments.classes) or is_person(name) for name in detector.classes]
    if not any(people):
        names = ", ".join(detector.classes)
        raise InputError(f"Say by --classes which of the model's classes are people: {names}")
    known = Known(people, arguments.person_height or PERSON_HEIGHT, arguments.height)
    options = arguments.output, known, arguments.frames, arguments.fov
    print(calibrate_files(detector, inputs, *options))
