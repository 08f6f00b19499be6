"""The evaluators, for any detectron2 trainer."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.evaluation import DatasetEvaluator
from detectron2.structures import Instances
from detectron2.utils import comm
from torch import Tensor

from ..conventions import FULL_SPHERE
from ..data import Objects, People
from ..data.catalog import category_ids
from ..data.objects import ImageObjects, objects_for
from ..geometry import Equirectangular
from .accuracy import AccuracyEvaluator
from .average_precision import average_precision
from .coco_results import result_entries
from .overlaps import OVERLAPS
from .positions import placements, position_scores


class PanoramaEvaluator(DatasetEvaluator):
    """COCO's AP, also per class, for objects on the seam, and by band of latitude.

    Labels come from the catalog as it is now; nothing is cached on disk. After `evaluate`,
    `curves` holds the first overlap's precision-recall curves, and `coco_results` gives the
    detections with the ids of the label files.

    Args:
        overlaps: keys of `OVERLAPS`. The first gives the result "bbox", others "bbox_<overlap>".
        max_detections: how many count, per image and class.
    """

    def __init__(
        self, dataset_name: str, overlaps: Sequence[str] = ("wrapped",), max_detections: int = 100
    ) -> None:
        metadata = MetadataCatalog.get(dataset_name)
        self._classes = metadata.thing_classes
        self._latitude = metadata.get("latitude", FULL_SPHERE)
        self._category_ids = category_ids(dataset_name)
        self._records = {_key(record): record for record in DatasetCatalog.get(dataset_name)}
        self._overlaps, self._max_detections = overlaps, max_detections
        self.reset()

    def reset(self) -> None:
        self._images: list[tuple[ImageObjects, ImageObjects]] = []
        self._image_ids: list[Any] = []
        self._gathered: list[tuple[Any, tuple[ImageObjects, ImageObjects]]] = []
        self.curves: dict[str, list[float]] = {}

    def process(self, inputs: list[dict[str, Any]], outputs: list[dict[str, Any]]) -> None:
        for given, output in zip(inputs, outputs, strict=True):
            record = self._records[_key(given)]
            self._images.append(self._compare(record, given.get("roll", 0), output["instances"]))
            self._image_ids.append(record.get("image_id", record["file_name"]))

    def _compare(
        self, record: dict, roll: int, found: Instances
    ) -> tuple[ImageObjects, ImageObjects]:
        camera = record.get("camera") or Equirectangular(
            record["width"], record["height"], self._latitude
        )
        labels = objects_for(camera).from_record(record, camera)
        rolled = labels.rolled(roll) if isinstance(labels, Objects) else labels
        return rolled, labels.from_detections(found, camera)

    def evaluate(self) -> OrderedDict[str, dict[str, float]]:
        own = list(zip(self._image_ids, self._images, strict=True))
        self._gathered = [image for part in comm.gather(own) for image in part]
        images = [image for _, image in self._gathered]
        results: OrderedDict[str, dict[str, float]] = OrderedDict()
        for name in self._overlaps if comm.is_main_process() else ():
            scores, curves = average_precision(
                images, self._classes, OVERLAPS[name], self._max_detections
            )
            self.curves = self.curves if results else curves
            results[f"bbox_{name}" if results else "bbox"] = scores
        return results

    def coco_results(self) -> list[dict[str, Any]]:
        return [
            entry
            for image_id, (_, found) in self._gathered
            for entry in result_entries(found, image_id, self._category_ids)
        ]


class GroundEvaluator(PanoramaEvaluator):
    """The same AP for ground boxes, and OmniDRL's Tables II and III.

    The result "positions" is of the confident detections, and "episodes" is of all.
    """

    def __init__(
        self, dataset_name: str, overlaps: Sequence[str] = ("ground",), max_detections: int = 100
    ) -> None:
        super().__init__(dataset_name, overlaps, max_detections)

    def reset(self) -> None:
        super().reset()
        self._placements: list[tuple[Tensor, Tensor]] = []

    def _compare(self, record: dict, roll: int, found: Instances) -> tuple[People, People]:
        labels = People.from_record(record, record["camera"])
        self._placements.append(
            (placements(labels, found), placements(labels, found, confident=False))
        )
        return labels, People.from_detections(found, labels.camera)

    def evaluate(self) -> OrderedDict[str, dict[str, float]]:
        results = super().evaluate()
        if images := [image for part in comm.gather(self._placements) for image in part]:
            results["positions"], results["episodes"] = map(
                position_scores, zip(*images, strict=True)
            )
        return results


def build_evaluator(cfg: CfgNode, dataset_name: str) -> AccuracyEvaluator | PanoramaEvaluator:
    """The evaluator that the config's model needs."""
    if cfg.MODEL.META_ARCHITECTURE == "ObjectClassifier":
        return AccuracyEvaluator(dataset_name)
    kind = GroundEvaluator if cfg.MODEL.BOX_TYPE == "ground" else PanoramaEvaluator
    return kind(dataset_name, cfg.TEST.OVERLAPS, max(100, cfg.TEST.DETECTIONS_PER_IMAGE))


def _key(record: dict[str, Any]) -> tuple:
    return record.get("image_id"), record["file_name"]
