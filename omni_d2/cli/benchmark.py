"""Time omni_d2 and a peer side by side."""

import argparse
import json
from importlib import import_module

_BENCHMARKS = {
    "head": "the spherical head against e3nn",
    "step": "a G-SCNN training step against Faster R-CNN's, at the paper's size",
    "iou": "spherical IoU against Sph2Pob",
    "ground-iou": "the IoU of ground boxes against masks",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", choices=_BENCHMARKS, help="; ".join(f"{k}: {v}" for k, v in _BENCHMARKS.items()))
    add("--device", default="auto", choices=("auto", "cpu", "cuda"))
    add("--json", action="store_true", help="print JSON in place of a table")


def run(arguments: argparse.Namespace) -> None:
    from tabulate import tabulate
    from tqdm import tqdm

    from ..engine.hardware import pick_device

    benchmark = import_module(f"omni_d2.benchmarks.{arguments.name.replace('-', '_')}")
    rows = benchmark.run(pick_device(arguments.device))
    rows = list(tqdm(rows, "Measuring", unit=" rows", disable=None, leave=False))
    print(json.dumps(rows, indent=2) if arguments.json else tabulate(rows, "keys", floatfmt=".4g"))
