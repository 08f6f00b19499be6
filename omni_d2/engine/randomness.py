"""The state of the random generators that training draws from, in a checkpoint's plain types."""

from typing import Any

import numpy as np
import torch


def random_state() -> dict[str, Any]:
    """The state of torch's and numpy's global generators."""
    name, keys, *rest = np.random.get_state()
    state = {"torch": torch.get_rng_state(), "numpy": [name, np.asarray(keys).tolist(), *rest]}
    return state | ({"cuda": torch.cuda.get_rng_state()} if torch.cuda.is_initialized() else {})


def set_random_state(state: dict[str, Any]) -> None:
    """Restore a `state` that `random_state` gave."""
    torch.set_rng_state(state["torch"])
    np.random.set_state(tuple(state["numpy"]))
    if "cuda" in state and torch.cuda.is_initialized():
        torch.cuda.set_rng_state(state["cuda"])
