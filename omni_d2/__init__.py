"""Object detection on panoramas, mirrors and fisheyes, as a detectron2 extension."""

from typing import TYPE_CHECKING

from .lazy import lazy_exports

if TYPE_CHECKING:
    from .config import add_omni_config as add_omni_config
    from .data import GroundMapper as GroundMapper
    from .data import PanoramaMapper as PanoramaMapper
    from .data import build_mapper as build_mapper
    from .data import register_dataset as register_dataset
    from .engine import Predictor as Predictor
    from .engine import Trainer as Trainer
    from .engine.solver import build_optimizer as build_optimizer
    from .evaluation import GroundEvaluator as GroundEvaluator
    from .evaluation import PanoramaEvaluator as PanoramaEvaluator
    from .evaluation import build_evaluator as build_evaluator
    from .modeling import build_model as build_model

_HOMES = {
    "GroundEvaluator": "evaluation",
    "GroundMapper": "data",
    "PanoramaEvaluator": "evaluation",
    "PanoramaMapper": "data",
    "Predictor": "engine",
    "Trainer": "engine",
    "add_omni_config": "config",
    "build_evaluator": "evaluation",
    "build_mapper": "data",
    "build_model": "modeling",
    "build_optimizer": "engine.solver",
    "register_dataset": "data",
}
__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)
