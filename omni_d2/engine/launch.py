"""Runs a job in one process, in one for each GPU, or as one of torchrun's."""

import os
import signal
import socket
import sys
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlsplit

import torch
import torch.distributed as dist
from detectron2.config import CfgNode
from detectron2.utils import comm
from torch import multiprocessing

from ..errors import InputError, exit_status
from ..threads import cores
from .stopping import handling_stops

Job = Callable[[CfgNode], object]


@dataclass(frozen=True)
class Machines:
    """Where a job runs, as --num-gpus, --num-machines, --machine-rank and --dist-url say."""

    processes_each: int = 1
    count: int = 1
    rank: int = 0
    url: str = "auto"


def launch(job: Job, cfg: CfgNode, machines: Machines) -> int:
    """Call `job(cfg)` in each process of these `machines`, and return an exit status.

    GPUs talk by NCCL, and CPUs by gloo.
    """
    if min(machines.processes_each, machines.count) < 1 or not 0 <= machines.rank < machines.count:
        raise InputError("--num-gpus and --num-machines start at 1, and --machine-rank at 0")
    if {"RANK", "WORLD_SIZE", "LOCAL_RANK"} <= os.environ.keys():
        _in_group(job, cfg)
    elif machines.processes_each * machines.count == 1:
        job(cfg)
    else:
        return _spawn(job, cfg, machines)
    return 0


def _in_group(job: Job, cfg: CfgNode) -> None:
    """The environment describes the group, as torchrun does."""
    world = int(os.environ["WORLD_SIZE"])
    each, on_cpu = int(os.environ.get("LOCAL_WORLD_SIZE", world)), cfg.MODEL.DEVICE == "cpu"
    if not on_cpu:
        if each > (found := torch.cuda.device_count()):
            raise InputError(f"There are {each} processes here, but PyTorch finds {found} GPUs")
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        cfg = cfg.clone()
        cfg.defrost()
        cfg.MODEL.DEVICE = "cuda"
    dist.init_process_group("gloo" if on_cpu else "nccl")
    comm._LOCAL_PROCESS_GROUP = dist.new_subgroups(each)[0]
    job(cfg)
    comm.synchronize()
    dist.destroy_process_group()


def _meeting_point(machines: Machines) -> tuple[str, int]:
    if machines.url == "auto" and machines.count == 1:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            return probe.getsockname()
    try:
        if (url := urlsplit(machines.url)).hostname and url.port:
            return url.hostname, url.port
    except ValueError:
        pass
    raise InputError("--dist-url should be tcp://HOST:PORT of machine 0")


def _spawn(job: Job, cfg: CfgNode, machines: Machines) -> int:
    arguments = job, cfg, machines, _meeting_point(machines)
    group = multiprocessing.start_processes(_work, arguments, machines.processes_each, join=False)

    def pass_on(_: int) -> None:
        for process in group.processes:
            process.terminate()

    with handling_stops(pass_on):
        try:
            while not group.join():
                pass
        except multiprocessing.ProcessExitedException as error:
            return error.exit_code if error.exit_code > 0 else 128 - error.exit_code
    return 0


def _work(
    local_rank: int, job: Job, cfg: CfgNode, machines: Machines, address: tuple[str, int]
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent passes it on
    each = machines.processes_each
    group = {
        "MASTER_ADDR": address[0],
        "MASTER_PORT": address[1],
        "RANK": machines.rank * each + local_rank,
        "WORLD_SIZE": machines.count * each,
        "LOCAL_RANK": local_rank,
        "LOCAL_WORLD_SIZE": each,
    }
    os.environ.update({name: str(value) for name, value in group.items()})
    torch.set_num_threads(min(torch.get_num_threads(), max(1, cores() // each)))
    sys.exit(exit_status(lambda: _in_group(job, cfg)))
