"""Compare omni_d2 and its peers side by side, in time or in accuracy."""

import argparse
import json
import math
import sys
import tempfile
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

from ..errors import InputError

_OUTPUT = Path("output/accuracy")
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
    accuracy = "Or, alone, accuracy: r18_fast against its stock twin and a planar head, for hours"
    add("names", nargs="*", metavar="NAME", help=f"(default: all of these) {names}. {accuracy}")
    add("--device", default="auto", choices=("auto", "cpu", "cuda"))
    add("--precision", choices=("float32", "bfloat16"), help="(float32; for accuracy, the fastest)")
    add("--json", action="store_true", help="print JSON in place of tables")
    add = parser.add_argument_group("inputs, in place of generated ones").add_argument
    add("--data", type=Path, nargs="+", metavar="D", help="panoramas; for accuracy, any data sets")
    add("--checkpoint", type=Path, metavar="FILE", help="for predict: stock weights")
    add("--config-file", type=Path, metavar="FILE", help="theirs (default: COCO's R50-FPN)")
    add("--width", type=int, default=1280, help="for predict: the input's (%(default)s)")
    add("--agent", type=Path, metavar="FILE", help="for agent-predict (default: train the demo's)")
    add = parser.add_argument_group("accuracy").add_argument
    minutes = "of each training; for convergence, of the twin's (%(default)s)"
    add("--minutes", type=float, default=20, help=minutes)
    sets = "of datasets/*.yaml (default without --data: robocup meetings street_strips)"
    add("--sets", nargs="+", default=[], metavar="NAME", help=sets)
    add("--models", nargs="+", metavar="NAME", help="(default: gscnn twin planar)")
    add("--seeds", type=int, default=3, metavar="N", help="runs of each model (%(default)s)")
    add("--jobs", type=int, default=1, metavar="N", help="runs at a time (%(default)s)")
    add("--one-rotation", action="store_true", help="turn each image to one of the eight angles")
    add("--output", type=Path, default=_OUTPUT, metavar="FOLDER", help="(%(default)s)")
    add("--set", nargs="+", default=[], metavar="KEY VALUE", help="config overrides for every run")


def run(arguments: argparse.Namespace) -> None:
    """Run the benchmarks that `arguments` name, and print their rows."""
    if not 0 < arguments.minutes < math.inf:
        raise InputError(f"--minutes is {arguments.minutes:g}, but should be a time above 0")
    if "accuracy" in arguments.names:
        _compare_accuracy(arguments)
    else:
        _compare_times(arguments)


def _compare_accuracy(arguments: argparse.Namespace) -> None:
    if set(arguments.names) != {"accuracy"}:
        raise InputError("accuracy runs alone. Give the other benchmarks a command of their own.")
    if min(arguments.seeds, arguments.jobs) < 1:
        raise InputError("--seeds and --jobs should be 1 or more")

    from ..benchmarks.accuracy import MODELS, Terms, compare
    from ..benchmarks.accuracy_sets import find_sets

    options = [] if arguments.device == "auto" else ["MODEL.DEVICE", arguments.device]
    options += ["MODEL.PRECISION", arguments.precision] if arguments.precision else []
    options += arguments.set
    terms = Terms(arguments.minutes, arguments.jobs, arguments.one_rotation, options)
    sets, models = find_sets(arguments.sets, arguments.data or []), arguments.models or [*MODELS]
    page, document = compare(sets, models, arguments.seeds, terms, arguments.output)
    print((document if arguments.json else page).read_text(encoding="utf-8"))
    print(f"The table and its runs are in {arguments.output}", file=sys.stderr)


def _compare_times(arguments: argparse.Namespace) -> None:
    data, *others = arguments.data or [None]
    if others:
        raise InputError("Only accuracy takes several data sets. Name benchmarks before --data.")
    if arguments.sets or arguments.models or arguments.set:
        raise InputError("--sets, --models and --set are for `omni-d2 benchmark accuracy`")
    if unknown := set(arguments.names) - _BENCHMARKS.keys():
        raise InputError(
            f"There is no benchmark {min(unknown)}; there are accuracy, {', '.join(_BENCHMARKS)}"
        )

    from tabulate import tabulate

    from ..benchmarks.measure import Setup
    from ..config.hardware import pick_device

    keys = "checkpoint", "config_file", "agent", "width", "minutes"
    inputs, everything = {key: getattr(arguments, key) for key in keys}, []
    inputs |= {"data": data, "precision": arguments.precision or "float32"}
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
