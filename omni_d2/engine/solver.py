"""The optimizer and its schedule."""

from collections.abc import Iterator
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.modeling import FPN
from detectron2.solver import WarmupParamScheduler, get_default_optimizer_params
from fvcore.common.param_scheduler import CosineParamScheduler, MultiStepParamScheduler
from torch import nn
from torch.optim import Optimizer

from ..config.hardware import pick_precision
from ..errors import InputError
from .muon import Muon

_KINDS = ("betas", "muon")  # the keys of a group that tell the optimizers apart
_LONGEST_WARMUP = 0.2  # as a share of the run, so that a shortened run still reaches its rate


def build_optimizer(cfg: CfgNode, model: nn.Module) -> Optimizer:
    """The optimizer of `model`, as cfg.SOLVER says, with the backbone at a rate of its own."""
    solver, groups = cfg.SOLVER, []
    for part, factor in _parts(model, solver):
        groups += get_default_optimizer_params(
            part,
            base_lr=solver.BASE_LR * factor,
            weight_decay=solver.WEIGHT_DECAY,
            weight_decay_norm=solver.WEIGHT_DECAY_NORM,
            bias_lr_factor=solver.BIAS_LR_FACTOR,
            weight_decay_bias=solver.WEIGHT_DECAY_BIAS,
        )
    if solver.OPTIMIZER == "Muon":
        return Muon(groups, solver.BASE_LR, getattr(torch, pick_precision(cfg)))
    if solver.OPTIMIZER == "AdamW":
        return torch.optim.AdamW(groups, solver.BASE_LR, fused=True)
    return torch.optim.SGD(groups, solver.BASE_LR, solver.MOMENTUM, nesterov=solver.NESTEROV)


def _parts(model: nn.Module, solver: CfgNode) -> Iterator[tuple[nn.Module, float]]:
    """The parts of `model`, each with its share of the base rate."""
    for name, part in model.named_children():
        if isinstance(part, FPN) and solver.FPN_LR_FACTOR:
            yield part.bottom_up, solver.BACKBONE_LR_FACTOR
            yield nn.ModuleList([*part.lateral_convs, *part.output_convs]), solver.FPN_LR_FACTOR
        else:
            yield part, solver.BACKBONE_LR_FACTOR if name == "backbone" else 1


def restore_momentum(optimizer: Optimizer, stored: dict[str, Any]) -> None:
    """Give `optimizer` the momentum of a `stored` state dict, and keep its own rates.

    Momentum is stored by position, so the same parameters must be trained in the same way.
    """
    own, before = optimizer.state_dict(), stored["param_groups"]
    same_kind = all((key in before[0]) == (key in own["param_groups"][0]) for key in _KINDS)
    if not same_kind or [g["params"] for g in before] != [g["params"] for g in own["param_groups"]]:
        raise InputError(
            "The run had another SOLVER.OPTIMIZER or MODEL.BACKBONE.FREEZE_AT. Repeat its "
            "overrides, or start a new run from its checkpoint through MODEL.WEIGHTS."
        )
    optimizer.load_state_dict(own | {"state": stored["state"]})


def rate_factor(cfg: CfgNode, progress: float, steps: float) -> float:
    """The learning rate of cfg.SOLVER as a share of its base rate.

    The warm-up ends after SOLVER.WARMUP_ITERS steps or a fifth of the run, whichever is sooner.
    SOLVER.STEPS count as shares of SOLVER.MAX_ITER.

    Args:
        progress: the share of the run that is done, from 0 to 1.
        steps: the length of the whole run.
    """
    solver = cfg.SOLVER
    curve: Any = CosineParamScheduler(1, 0)
    if solver.LR_SCHEDULER_NAME == "WarmupMultiStepLR":
        drops = [step for step in solver.STEPS if step < solver.MAX_ITER]
        factors = [solver.GAMMA**count for count in range(len(drops) + 1)]
        curve = MultiStepParamScheduler(factors, milestones=[*drops, solver.MAX_ITER])
    warmup = min(solver.WARMUP_ITERS / steps, _LONGEST_WARMUP)
    return WarmupParamScheduler(curve, solver.WARMUP_FACTOR, warmup, solver.WARMUP_METHOD)(progress)


def clip_gradients(cfg: CfgNode, parameters: list[nn.Parameter]) -> None:
    """Clip the gradients of `parameters` in place, as cfg.SOLVER.CLIP_GRADIENTS says."""
    clip = cfg.SOLVER.CLIP_GRADIENTS
    if not clip.ENABLED:
        return
    if clip.CLIP_TYPE == "value":
        nn.utils.clip_grad_value_(parameters, clip.CLIP_VALUE)
        return
    for group in [parameters] if clip.CLIP_TYPE == "full_model" else [[p] for p in parameters]:
        nn.utils.clip_grad_norm_(group, clip.CLIP_VALUE, clip.NORM_TYPE)
