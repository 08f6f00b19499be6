"""The evaluators. They take `Detections`, or as any detectron2 evaluator a model's outputs."""

import logging
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any, NamedTuple

from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm

from ..conventions import FULL_SPHERE
from ..data.catalog import category_ids
from ..data.instances import from_instances
from ..data.records import Record, record_camera, record_labels, record_people
from ..detections import Detections
from ..geometry import Camera
from ..io.values import Identifier
from .average_precision import average_precision
from .batches import matched_batches
from .coco_results import result_entries
from .findings import Matches
from .overlaps import OVERLAPS
from .positions import placements, position_scores

Scores = OrderedDict[str, dict[str, float]]

logger = logging.getLogger(__name__)


class _Image(NamedTuple):
    identifier: Identifier
    file: str
    labels: Detections
    found: Detections


class PanoramaEvaluator(DatasetEvaluator):
    """COCO's AP, also per class, for objects on the seam, and by band of latitude.

    Labels come from the catalog as it is now; nothing is cached on disk. After `evaluate`,
    `curves` holds the first overlap's precision-recall curves, and `matches` what they rest on.

    Args:
        dataset_name: a registered data set.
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
        self._own: list[_Image] = []
        self._gathered: list[_Image] = []
        self.curves: dict[str, list[float]] = {}
        self.matches: Matches | None = None

    def camera_of(self, record: Record) -> Camera:
        """The camera of the image of `record`, in whose pixels detections are expected."""
        return record_camera(record, self._latitude)

    def add(self, record: Record, found: Detections) -> None:
        """Count what was `found` in the image of `record`, after any `roll` that it asks for."""
        identifier: Any = record.get("image_id", record["file_name"])
        labels = self._labels(record, found.camera)
        self._own.append(_Image(identifier, str(record["file_name"]), labels, found))

    def process(self, inputs: list[dict[str, Any]], outputs: list[dict[str, Any]]) -> None:
        """`add`, for a mapper's `inputs` and a model's `outputs`."""
        for given, output in zip(inputs, outputs, strict=True):
            record = self._records[_key(given)] | {"roll": given.get("roll", 0)}
            self.add(record, from_instances(output["instances"], self.camera_of(record)))

    def evaluate(self) -> Scores:
        """The scores in percent, over all processes. Any but the main one gets none."""
        self._gathered = [image for part in comm.gather(self._own) for image in part]
        pairs = [(image.labels, image.found) for image in self._gathered]
        self._report_crowds()
        results: Scores = OrderedDict()
        for name in self._overlaps if comm.is_main_process() else ():
            overlap = OVERLAPS[name]
            batches = matched_batches(pairs, overlap, self._max_detections)
            scores, curves = average_precision(batches, self._classes)
            if results:
                results[f"bbox_{name}"] = scores
            else:
                results["bbox"], self.curves = scores, curves
                files = [image.file for image in self._gathered]
                self.matches = Matches(self._classes, files, overlap, batches)
        return results

    def coco_results(self) -> list[dict[str, Any]]:
        """After `evaluate`: the detections as COCO results, with the ids of the label files."""
        return [
            entry
            for image in self._gathered
            for entry in result_entries(image.found, image.identifier, self._category_ids)
        ]

    def _report_crowds(self) -> None:
        crowded = (x.labels for x in self._gathered if len(x.labels) > self._max_detections)
        counts = (labels.classes[~labels.ignored].bincount(minlength=1).max() for labels in crowded)
        most = int(max(counts, default=0))
        if most > self._max_detections:
            logger.warning(
                f"An image has {most} objects of one class, and AP counts only "
                f"{self._max_detections} detections of each. Raise TEST.DETECTIONS_PER_IMAGE."
            )

    def _labels(self, record: Record, camera: Camera) -> Detections:
        return record_labels(record, camera).rolled(record.get("roll", 0))


class GroundEvaluator(PanoramaEvaluator):
    """The same AP for ground boxes, and OmniDRL's Tables II and III.

    The result "positions" is of the confident detections, and "episodes" is of all.
    """

    def __init__(
        self, dataset_name: str, overlaps: Sequence[str] = ("ground",), max_detections: int = 100
    ) -> None:
        super().__init__(dataset_name, overlaps, max_detections)

    def evaluate(self) -> Scores:
        results = super().evaluate()
        for name, confident in (("positions", True), ("episodes", False)):
            rows = [placements(x.labels, x.found, confident) for x in self._gathered]
            if rows:
                results[name] = position_scores(rows)
        return results

    def _labels(self, record: Record, camera: Camera) -> Detections:
        return record_people(record, camera)


def _key(record: Record) -> tuple:
    return record.get("image_id"), record["file_name"]
