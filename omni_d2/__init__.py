"""Object detection on panoramas, mirrors and fisheyes, as a detectron2 extension."""

from typing import TYPE_CHECKING

from .lazy import lazy_exports

if TYPE_CHECKING:
    from .checkpoints import ModelDescription as ModelDescription
    from .config import add_omni_config as add_omni_config
    from .data import GroundMapper as GroundMapper
    from .data import PanoramaMapper as PanoramaMapper
    from .data import register_dataset as register_dataset
    from .detections import Detections as Detections
    from .detectors import Detector as Detector
    from .detectors import FlatDetector as FlatDetector
    from .detectors import Predictor as Predictor
    from .engine import Trainer as Trainer
    from .engine import fit_to_data as fit_to_data
    from .engine.solver import build_optimizer as build_optimizer
    from .evaluation import GroundEvaluator as GroundEvaluator
    from .evaluation import PanoramaEvaluator as PanoramaEvaluator
    from .methods import build_evaluator as build_evaluator
    from .methods import build_mapper as build_mapper
    from .modeling import build_model as build_model

_HOMES = {
    "Detections": "detections",
    "Detector": "detectors",
    "FlatDetector": "detectors",
    "GroundEvaluator": "evaluation",
    "GroundMapper": "data",
    "ModelDescription": "checkpoints",
    "PanoramaEvaluator": "evaluation",
    "PanoramaMapper": "data",
    "Predictor": "detectors",
    "Trainer": "engine",
    "add_omni_config": "config",
    "build_evaluator": "methods",
    "build_mapper": "methods",
    "build_model": "modeling",
    "build_optimizer": "engine.solver",
    "fit_to_data": "engine",
    "register_dataset": "data",
}
__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)
