"""The classifiers of single objects, from Table 2 of the G-SCNN paper."""

from detectron2.evaluation import DatasetEvaluator

from ..data.single_objects import register_objects
from ..errors import InputError
from ..evaluation import AccuracyEvaluator
from .rcnn import FlatDetection


class Classification(FlatDetection):
    """It sees a flat picture as a detector does, with one object marked in it."""

    detects = False

    def evaluator(self, dataset_name: str) -> DatasetEvaluator:
        return AccuracyEvaluator(dataset_name)

    def check_config(self) -> None:
        super().check_config()
        cfg = self.cfg
        still = cfg.INPUT.ROTATION == cfg.INPUT.RANDOM_FLIP == "none"
        if not still or cfg.INPUT.BAND_SHARE or cfg.TEST.ROTATIONS:
            raise InputError(
                "ObjectClassifier takes no rotations, flips or bands: objects stay put"
            )

    def derive_data(self) -> None:
        datasets = self.cfg.DATASETS
        pooled = [*datasets.TRAIN, *datasets.TEST]
        train, test = register_objects(pooled, self.cfg.MODEL.CLASSIFIER.SPLIT)
        datasets.TRAIN, datasets.TEST = (train,), (test,)
