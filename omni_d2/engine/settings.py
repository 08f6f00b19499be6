"""Loading, checking and storing configs."""

import difflib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import Any

import yaml
from detectron2 import modeling
from detectron2.config import CfgNode, get_cfg

from ..config import add_omni_config
from ..errors import InputError
from ..evaluation import OVERLAPS
from .hardware import pick_device
from .progress import quieten_libraries

_CHOICES: dict[str, Any] = {
    "MODEL.BOX_TYPE": ("wrapped", "spherical", "planar"),
    "MODEL.PRECISION": ("auto", "float32", "bfloat16"),
    "MODEL.MASK_ON": (False,),
    "MODEL.KEYPOINT_ON": (False,),
    "MODEL.ROI_BOX_HEAD.POOLER_TYPE": ("Sampled", "ROIAlignV2", "ROIAlign", "ROIPool"),
    "INPUT.FORMAT": ("BGR", "RGB"),
    "INPUT.ROTATION": ("none", "eight", "any", "full"),
    "INPUT.RANDOM_FLIP": ("horizontal", "none"),
    "SOLVER.OPTIMIZER": ("SGD", "AdamW"),
    "SOLVER.LR_SCHEDULER_NAME": ("WarmupMultiStepLR", "WarmupCosineLR"),
    "MODEL.META_ARCHITECTURE": modeling.META_ARCH_REGISTRY,
    "MODEL.BACKBONE.NAME": modeling.BACKBONE_REGISTRY,
    "MODEL.PROPOSAL_GENERATOR.NAME": modeling.PROPOSAL_GENERATOR_REGISTRY,
    "MODEL.ROI_HEADS.NAME": modeling.ROI_HEADS_REGISTRY,
}
_POSITIVE = ("INPUT.WIDTH", "SOLVER.MAX_ITER", "SOLVER.IMS_PER_BATCH", "SOLVER.CHECKPOINT_PERIOD")


def default_config() -> CfgNode:
    quieten_libraries()
    cfg = get_cfg()
    add_omni_config(cfg)
    cfg.MODEL.DEVICE = "auto"
    return cfg


def load_config(file: Path | str, options: Sequence[str] = ()) -> CfgNode:
    """A config file with KEY VALUE overrides. A shipped one is also found by its short path."""
    path = Path(file)
    shipped = Path(str(resources.files("omni_d2.configs")), str(file).removeprefix("configs/"))
    if not path.is_file() and not shipped.is_file():
        raise InputError(f"There is no config file at {file}")
    cfg = default_config()
    with _merging(str(file), cfg):
        cfg.merge_from_file(str(path if path.is_file() else shipped), allow_unsafe=False)
    return _finish(cfg, options)


def dump_config(cfg: CfgNode) -> str:
    """Only what differs from detectron2's defaults, whose keys vary between its versions."""
    stock = dict(_leaves(get_cfg()))
    changed = {k: v for k, v in _leaves(cfg) if k not in stock or _plain(v) != _plain(stock[k])}
    return yaml.safe_dump(changed)


def restore_config(text: str, options: Sequence[str] = ()) -> CfgNode:
    """The inverse of `dump_config`, on this machine's device."""
    cfg = default_config()
    with _merging("The checkpoint's config", cfg):
        stored = yaml.safe_load(text) | {"MODEL.DEVICE": "auto"}
        cfg.merge_from_list([part for key, value in stored.items() for part in (key, repr(value))])
    return _finish(cfg, options)


def _plain(value: Any) -> Any:
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def _leaves(node: CfgNode, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in node.items():
        if isinstance(value, CfgNode):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


@contextmanager
def _merging(source: str, cfg: CfgNode) -> Iterator[None]:
    """yacs reports bad input by assertions and assorted errors."""
    try:
        yield
    except (
        AssertionError,
        AttributeError,
        KeyError,
        OSError,
        TypeError,
        ValueError,
        yaml.YAMLError,
    ) as error:
        message = str(error).strip("'")
        if message.startswith("Non-existent"):
            close = difflib.get_close_matches(message.split()[-1], dict(_leaves(cfg)), n=1)
            message += f". Did you mean {close[0]}?" if close else ""
        raise InputError(f"{source}: {message}") from error


def _finish(cfg: CfgNode, options: Sequence[str]) -> CfgNode:
    if len(options) % 2:
        raise InputError(f"Expected KEY VALUE pairs after the flags, got: {' '.join(options)}")
    defaults = dict(_leaves(cfg))
    for key, value in zip(options[::2], options[1::2], strict=True):
        with _merging("The command line", cfg):
            # yacs would refuse `1` for a float, and a folder named `2024` for a string.
            if isinstance(defaults.get(key), float):
                value = repr(float(value))
            elif isinstance(defaults.get(key), str):
                value = repr(str(value))
            cfg.merge_from_list([key, value])
    cfg.MODEL.DEVICE = pick_device(cfg.MODEL.DEVICE)
    _check(cfg)
    return cfg


def _check(cfg: CfgNode) -> None:
    values = dict(_leaves(cfg))
    for key, choices in _CHOICES.items():
        if values[key] not in choices:
            names = choices if isinstance(choices, tuple) else dict(choices)
            raise InputError(
                f"{key} is {values[key]}, but should be {' or '.join(map(str, names))}"
            )
    for key in _POSITIVE:
        if values[key] < 1:
            raise InputError(f"{key} is {values[key]}, but should be positive")
    if not cfg.TEST.OVERLAPS or set(cfg.TEST.OVERLAPS) - OVERLAPS.keys():
        raise InputError(f"TEST.OVERLAPS is {cfg.TEST.OVERLAPS}, but takes {list(OVERLAPS)}")
    if cfg.MODEL.BOX_TYPE == "spherical" and cfg.MODEL.RPN.BBOX_REG_LOSS_TYPE != "smooth_l1":
        raise InputError("Spherical boxes need smooth_l1 as MODEL.RPN.BBOX_REG_LOSS_TYPE")
