"""Chooses the device and the number type."""

import functools
import re
from pathlib import Path

import torch
from detectron2.config import CfgNode

from ..errors import InputError

_CPU_INFO = Path("/proc/cpuinfo")
_BFLOAT16_FLAGS = {"avx512_bf16", "amx_bf16"}


def pick_device(requested: str) -> str:
    """torch's name for the `requested` MODEL.DEVICE: "auto", "cpu" or "cuda[:n]"."""
    if requested == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", requested):
        raise InputError(f"MODEL.DEVICE is {requested}, but should be auto, cpu or cuda")
    if requested.startswith("cuda") and not torch.cuda.is_available():
        raise InputError(f"MODEL.DEVICE is {requested}, but PyTorch finds no GPU. Use cpu or auto.")
    return requested


def has_native_bfloat16(device: torch.device) -> bool:
    """Whether the device has instructions for bfloat16. Only Linux tells that of a CPU."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and not _BFLOAT16_FLAGS.isdisjoint(_cpu_flags(_CPU_INFO))


@functools.cache
def _cpu_flags(cpu_info: Path) -> list[str]:
    if not cpu_info.is_file():
        return []
    with cpu_info.open() as lines:
        return next((line.split() for line in lines if line.startswith("flags")), [])


def pick_precision(cfg: CfgNode) -> str:
    """What MODEL.PRECISION in `cfg` means on its device: "float32" or "bfloat16"."""
    if cfg.MODEL.PRECISION != "auto":
        return cfg.MODEL.PRECISION
    return "bfloat16" if has_native_bfloat16(torch.device(cfg.MODEL.DEVICE)) else "float32"


def autocast(cfg: CfgNode) -> torch.autocast:
    """The context that MODEL.PRECISION in `cfg` asks for."""
    device = torch.device(cfg.MODEL.DEVICE).type
    return torch.autocast(device, torch.bfloat16, enabled=pick_precision(cfg) == "bfloat16")
