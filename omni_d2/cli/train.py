"""Train or evaluate a model."""

import argparse
from functools import partial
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

    from ..engine import load_config, train_or_evaluate

    cfg = load_config(arguments.config_file, arguments.opts)
    processes = arguments.num_gpus * arguments.num_machines
    if processes > 1:
        if arguments.num_gpus > (found := torch.cuda.device_count()):
            raise InputError(f"--num-gpus is {arguments.num_gpus}, but PyTorch finds {found} GPUs")
        if arguments.num_machines > 1 and arguments.dist_url == "auto":
            raise InputError("Several machines need --dist-url")
        if cfg.SOLVER.IMS_PER_BATCH % processes and not arguments.eval_only:
            raise InputError(f"Set SOLVER.IMS_PER_BATCH to a multiple of the {processes} GPUs")
    job = partial(train_or_evaluate, eval_only=arguments.eval_only, resume=arguments.resume)
    machines = arguments.num_machines, arguments.machine_rank, arguments.dist_url
    launch(job, arguments.num_gpus, *machines, args=(cfg, arguments.data))
