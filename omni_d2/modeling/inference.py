"""Rewrites a trained model so that it predicts faster, and can no longer be trained or saved."""

import torch
from torch import nn

from .backbone import TimmBackbone


def prepare_for_inference(model: nn.Module) -> None:
    for module in list(model.modules()):
        if isinstance(module, TimmBackbone):
            module.fold_batch_norm()
    model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
