"""Object detection on panoramas, mirrors and fisheyes, as a detectron2 extension."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .config import add_omni_config
    from .data import GroundMapper, PanoramaMapper, register_dataset
    from .engine import Predictor, Trainer
    from .evaluation import GroundEvaluator, PanoramaEvaluator

__all__ = [
    "GroundEvaluator",
    "GroundMapper",
    "PanoramaEvaluator",
    "PanoramaMapper",
    "Predictor",
    "Trainer",
    "add_omni_config",
    "register_dataset",
]

# Exports load on first use, so that `omni_d2.geometry` alone needs neither detectron2 nor e3nn.
_HOMES = {
    "GroundEvaluator": "evaluation",
    "GroundMapper": "data",
    "PanoramaEvaluator": "evaluation",
    "PanoramaMapper": "data",
    "Predictor": "engine",
    "Trainer": "engine",
    "add_omni_config": "config",
    "register_dataset": "data",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
