"""Chooses the device and the number type."""

import re

import torch
from detectron2.config import CfgNode

from ..errors import InputError


def pick_device(requested: str) -> str:
    if requested == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", requested):
        raise InputError(f"MODEL.DEVICE is {requested}, but should be auto, cpu or cuda")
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


def pick_precision(cfg: CfgNode) -> str:
    if cfg.MODEL.PRECISION != "auto":
        return cfg.MODEL.PRECISION
    return "bfloat16" if has_native_bfloat16(torch.device(cfg.MODEL.DEVICE)) else "float32"


def autocast(cfg: CfgNode) -> torch.autocast:
    """The context that MODEL.PRECISION asks for."""
    device = torch.device(cfg.MODEL.DEVICE).type
    return torch.autocast(device, torch.bfloat16, enabled=pick_precision(cfg) == "bfloat16")
