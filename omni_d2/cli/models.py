"""The arguments that name a model, for each command that runs one."""

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..detectors import Detector


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    """Add MODEL and its options to a command's `parser`."""
    add = parser.add_argument
    model = "coco (80 everyday classes), a Hugging Face id or folder, or a checkpoint"
    add("model", metavar="MODEL", help=model)
    add("--classes", nargs="+", default=[], metavar="NAME", help="only these (default: all)")
    detail = "for pretrained models: 2 finds smaller objects, and 0.5 is faster (default: 1)"
    add("--detail", type=float, metavar="D", help=detail)
    add("--config-file", metavar="FILE", help="the config of a stock detectron2 checkpoint")
    add("--set", nargs="+", default=[], metavar="KEY VALUE", help="config overrides")


def detector_from(arguments: argparse.Namespace) -> "Detector":
    """Load the model that the parsed `arguments` name."""
    from ..detectors import load_detector

    options = arguments.config_file, arguments.set, arguments.classes, arguments.detail
    return load_detector(arguments.model, *options)
