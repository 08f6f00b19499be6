"""Render a labelled COCO data set: street panoramas, or people around any camera."""

import argparse
from pathlib import Path

from ..errors import InputError

_DEFAULTS = {"width": 1024, "tilt": 0.0, "distance": (1.0, 4.0), "per_image": (0, 5)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Give `parser` this command's arguments."""
    add = parser.add_argument
    add("folder", type=Path, help="a new or empty folder")
    add("--train", type=int, default=400, metavar="N", help="scenes to train on (%(default)s)")
    add("--test", type=int, default=100, metavar="N", help="scenes to test on (%(default)s)")
    add("--seed", type=int, default=0)
    add = parser.add_argument_group("street panoramas").add_argument
    add("--width", type=int, help="in pixels; the height is half (%(default)s)")
    tilt = "tilt each camera by up to this angle, and put objects near the poles (%(default)s)"
    add("--tilt", type=float, metavar="DEGREES", help=tilt)
    add = parser.add_argument_group("people around a camera").add_argument
    add(
        "--camera", metavar="FILE", help="a camera file with a mount, or `mirror` for a generic one"
    )
    people = "photos with NAME_mask.png files, or transparent cut-outs (default: generated figures)"
    add("--people", type=Path, metavar="FOLDER", help=people)
    add("--backgrounds", type=Path, metavar="FOLDER", help="panoramas (default: generated streets)")
    add("--distance", type=float, nargs=2, metavar=("NEAR", "FAR"), help="in metres %(default)s")
    add("--per-image", type=int, nargs=2, metavar=("LEAST", "MOST"), help="people %(default)s")
    parser.set_defaults(**_DEFAULTS)


def run(arguments: argparse.Namespace) -> None:
    """Write the scenes that `arguments` describe."""
    given = {key for key, value in vars(arguments).items() if value != _DEFAULTS.get(key)}
    if arguments.camera and given & {"width", "tilt"}:
        raise InputError("With --camera, the camera file gives the size and the tilt")
    if not arguments.camera and given & {"people", "backgrounds", "distance", "per_image"}:
        raise InputError("--people, --backgrounds, --distance and --per-image need --camera")

    from .. import synth
    from ..geometry import load_camera

    folder, counts = arguments.folder, (arguments.train, arguments.test)
    if name := arguments.camera:
        camera = synth.GENERIC_MIRROR if name == "mirror" else load_camera(name)
        sources = arguments.people, arguments.backgrounds, arguments.distance, arguments.per_image
        synth.write_people_scenes(folder, *counts, camera, *sources, arguments.seed)
    else:
        synth.write_scenes(folder, *counts, arguments.width, arguments.tilt, arguments.seed)
    print(f"Wrote {sum(counts)} scenes. Train on them with --data {folder}")
