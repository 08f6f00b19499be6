"""Chooses the device and the number type."""

import ctypes
import platform

import torch
from detectron2.config import CfgNode

from ..errors import InputError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def pick_device(requested: str) -> str:
    if requested == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if requested.startswith("cuda") and not torch.cuda.is_available():
        raise InputError(f"MODEL.DEVICE is {requested}, but PyTorch finds no GPU. Use cpu or auto.")
    return requested


def has_native_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    cpu = torch.cpu
    return device.type == "cpu" and (
        cpu._is_avx512_bf16_supported() or cpu._is_amx_tile_supported()
    )


def autocast(cfg: CfgNode) -> torch.autocast:
    """The context that MODEL.PRECISION asks for."""
    device, precision = torch.device(cfg.MODEL.DEVICE), cfg.MODEL.PRECISION
    enabled = has_native_bfloat16(device) if precision == "auto" else precision == "bfloat16"
    return torch.autocast(device.type, torch.bfloat16, enabled)


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. Otherwise every feature map is paged in anew, every step."""
    if platform.libc_ver()[0] == "glibc":
        for option in (_M_MMAP_THRESHOLD, _M_TRIM_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, 2**30)
