"""Refuse a size that cannot fit, before allocating it."""

import psutil
import torch


def require_memory(needed_bytes: float, device: torch.device, what: str) -> None:
    """Raise a `MemoryError` if a device could not hold that much even when empty.

    Args:
        needed_bytes: an estimate.
        device: only the CPU and CUDA devices are checked.
        what: what the message says needs the memory.
    """
    if device.type == "cuda":
        total = torch.cuda.get_device_properties(device).total_memory
    elif device.type == "cpu":
        total = psutil.virtual_memory().total
    else:
        return
    if needed_bytes > total:
        raise MemoryError(
            f"{what} needs about {needed_bytes / 1e9:,.1f} GB, and the {device.type} has "
            f"{total / 1e9:,.1f} GB. Use lower bandwidths, fewer channels or fewer ROIs."
        )
