"""Train or evaluate a model."""

import argparse
from pathlib import Path

from ..errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--config-file", required=True, metavar="FILE")
    add("--data", type=Path, metavar="D", help="a data set's folder or description file")
    add("--eval-only", action="store_true", help="score MODEL.WEIGHTS, or OUTPUT_DIR's last model")
    add("--resume", action="store_true", help="continue from OUTPUT_DIR's last checkpoint")
    add("--num-gpus", type=int, default=1, help="GPUs per machine")
    add("--num-machines", type=int, default=1)
    add("--machine-rank", type=int, default=0)
    add("--dist-url", default="auto", help="tcp://HOST:PORT of machine 0, with several machines")
    add("opts", nargs=argparse.REMAINDER, metavar="KEY VALUE", help="config overrides, last")


def run(arguments: argparse.Namespace) -> None:
    import torch
    from detectron2.engine import launch

    several = arguments.num_gpus * arguments.num_machines > 1
    if several and arguments.num_gpus > (found := torch.cuda.device_count()):
        raise InputError(f"--num-gpus is {arguments.num_gpus}, but PyTorch finds {found} GPUs")
    machines = arguments.num_machines, arguments.machine_rank, arguments.dist_url
    launch(_run_process, arguments.num_gpus, *machines, args=(arguments,))


def _run_process(arguments: argparse.Namespace) -> None:
    from ..engine import load_config, train_or_evaluate

    cfg = load_config(arguments.config_file, arguments.opts)
    train_or_evaluate(cfg, arguments.data, eval_only=arguments.eval_only, resume=arguments.resume)
