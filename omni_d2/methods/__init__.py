"""One object for each kind of model, which owns its views, mapper, evaluator and checks."""

from detectron2.config import CfgNode
from detectron2.evaluation import DatasetEvaluator

from .classifier import Classification
from .method import Mapper, Method
from .omnidrl import GroundDetection
from .rcnn import FlatDetection, SphericalDetection, WrappedDetection

__all__ = ["Method", "build_evaluator", "build_mapper", "method_of"]

_BY_BOX_TYPE: dict[str, type[Method]] = {
    "wrapped": WrappedDetection,
    "spherical": SphericalDetection,
    "planar": FlatDetection,
}
BOX_TYPES = (*_BY_BOX_TYPE, "ground")


def method_of(cfg: CfgNode) -> Method:
    """The method that `cfg` describes."""
    if GroundDetection.has_a_part_in(cfg):
        return GroundDetection(cfg)
    if cfg.MODEL.META_ARCHITECTURE == "ObjectClassifier":
        return Classification(cfg)
    return _BY_BOX_TYPE[cfg.MODEL.BOX_TYPE](cfg)


def build_mapper(cfg: CfgNode, is_train: bool) -> Mapper:
    """The mapper that the model of `cfg` needs, for training if `is_train`, or else for testing."""
    return method_of(cfg).mapper(is_train)


def build_evaluator(cfg: CfgNode, dataset_name: str) -> DatasetEvaluator:
    """The evaluator that the model of `cfg` needs, for the registered set `dataset_name`."""
    return method_of(cfg).evaluator(dataset_name)
