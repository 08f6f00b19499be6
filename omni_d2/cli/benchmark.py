"""Time omni_d2 and its peers side by side."""

import argparse
import json
import sys
import tempfile
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

from ..errors import InputError

_BENCHMARKS = {
    "head": "the spherical head against e3nn",
    "step": "a G-SCNN training step against Faster R-CNN's, at the paper's size",
    "convergence": "r18_fast in half the training time of its stock twin",
    "predict": "a folder of 4K panoramas against DefaultPredictor",
    "agent-step": "an OmniDRL training step against its network's passes",
    "agent-predict": "OmniDRL against Faster R-CNN R50-FPN",
    "reproject": "panoramas to views against py360convert",
    "evaluation": "wrapped and spherical AP against pycocotools",
    "iou": "spherical IoU against Sph2Pob",
    "ground-iou": "the IoU of ground boxes against masks",
    "start-up": "--help and check",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Give `parser` this command's arguments."""
    add = parser.add_argument
    names = "; ".join(f"{name}: {what}" for name, what in _BENCHMARKS.items())
    add("names", nargs="*", metavar="NAME", help=f"(default: all) {names}")
    add("--device", default="auto", choices=("auto", "cpu", "cuda"))
    add("--precision", default="float32", choices=("float32", "bfloat16"), help="(%(default)s)")
    add("--json", action="store_true", help="print JSON in place of tables")
    add = parser.add_argument_group("inputs, in place of generated ones").add_argument
    add("--data", type=Path, metavar="D", help="panoramas, with or without labels")
    add("--checkpoint", type=Path, metavar="FILE", help="for predict: stock weights")
    add("--config-file", type=Path, metavar="FILE", help="theirs (default: COCO's R50-FPN)")
    add("--width", type=int, default=1280, help="for predict: the input's (%(default)s)")
    add("--agent", type=Path, metavar="FILE", help="for agent-predict (default: train the demo's)")
    add("--minutes", type=float, default=20, help="for convergence: the twin's (%(default)s)")


def run(arguments: argparse.Namespace) -> None:
    """Run the benchmarks that `arguments` name, and print their rows."""
    if unknown := set(arguments.names) - _BENCHMARKS.keys():
        raise InputError(
            f"There is no benchmark {min(unknown)}; there are {', '.join(_BENCHMARKS)}"
        )

    from tabulate import tabulate

    from ..benchmarks.measure import Setup
    from ..config.hardware import pick_device

    keys = "precision", "data", "checkpoint", "config_file", "agent", "width", "minutes"
    inputs, everything = {key: getattr(arguments, key) for key in keys}, []
    with tempfile.TemporaryDirectory() as scratch:
        setup = Setup(pick_device(arguments.device), scratch=Path(scratch), **inputs)
        for name in dict.fromkeys(arguments.names or _BENCHMARKS):
            print(f"{name}: {_BENCHMARKS[name]}", file=sys.stderr)
            with redirect_stdout(sys.stderr):
                rows = list(
                    import_module(f"omni_d2.benchmarks.{name.replace('-', '_')}").run(setup)
                )
            everything += [{"benchmark": name} | row for row in rows]
            if not arguments.json:
                print(tabulate(rows, "keys", floatfmt=".4g"), end="\n\n", flush=True)
    if arguments.json:
        print(json.dumps(everything, indent=2))
