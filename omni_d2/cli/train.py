"""Train or evaluate a model."""

import argparse
import math
from functools import partial
from pathlib import Path

from ..errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Give `parser` this command's arguments."""
    add = parser.add_argument
    add("--config-file", required=True, metavar="FILE")
    add("--data", type=Path, metavar="D", help="a data set's folder or description file")
    add("--eval-only", action="store_true", help="score MODEL.WEIGHTS, or OUTPUT_DIR's last model")
    add("--resume", action="store_true", help="continue from OUTPUT_DIR's last checkpoint")
    add("--minutes", type=float, metavar="N", help="fit the schedule into this time of training")
    add("--num-gpus", type=int, default=1, help="GPUs per machine")
    add("--num-machines", type=int, default=1)
    add("--machine-rank", type=int, default=0)
    add("--dist-url", default="auto", help="tcp://HOST:PORT of machine 0, with several machines")
    add("opts", nargs=argparse.REMAINDER, metavar="KEY VALUE", help="config overrides, last")


def run(arguments: argparse.Namespace) -> int:
    """Start the run that `arguments` describe, and return its exit status."""
    minutes = arguments.minutes
    if minutes is not None and not 0 < minutes < math.inf:
        raise InputError(f"--minutes is {minutes:g}, but should be a time above 0")

    from ..engine import load_config, train_or_evaluate
    from ..engine.launch import Machines, launch

    cfg, gpus = load_config(arguments.config_file, arguments.opts), arguments.num_gpus
    cfg.SOLVER.MINUTES = minutes or cfg.SOLVER.MINUTES
    if gpus > 1 and cfg.MODEL.DEVICE == "cpu" and "cpu" not in arguments.opts:
        raise InputError(
            f"--num-gpus is {gpus}, but the device is the CPU. For {gpus} processes on it, add "
            "MODEL.DEVICE cpu."
        )
    flags = {"eval_only": arguments.eval_only, "resume": arguments.resume}
    machines = Machines(gpus, arguments.num_machines, arguments.machine_rank, arguments.dist_url)
    return launch(partial(train_or_evaluate, data=arguments.data, **flags), cfg, machines)
