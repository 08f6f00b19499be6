"""Wrapped and spherical AP on 5,000 images, against pycocotools with the same boxes as planar."""

import contextlib
import io
from collections.abc import Iterator

import numpy as np
import torch
from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.structures import Boxes, BoxMode, Instances
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from ..evaluation import PanoramaEvaluator
from .measure import Row, Setup, Work, compared, measure

_IMAGES, _WIDTH, _HEIGHT = 5000, 2048, 1024
_CASES = ((3, 4, 3), (80, 8, 6))  # classes, labels an image, and detections a label


def _images(classes: int, labels: int, each: int) -> Iterator[tuple[list[dict], list[dict]]]:
    """Each image's labels and detections, as COCO has them."""
    random = np.random.default_rng(0)
    for image in range(_IMAGES):
        boxes = random.uniform((40, 100, 15, 15), (1700, 600, 250, 250), (labels, 4))
        kinds = random.integers(classes, size=labels)
        near = boxes.repeat(each, axis=0)
        near += random.normal(0, 0.1, near.shape).clip(-0.5, 0.5) * np.tile(near[:, 2:], 2)
        yield (
            [
                {
                    "image_id": image,
                    "category_id": kind,
                    "bbox": box,
                    "area": box[2] * box[3],
                    "iscrowd": 0,
                }
                for box, kind in zip(boxes.tolist(), kinds.tolist(), strict=True)
            ],
            [
                {"image_id": image, "category_id": kind, "bbox": box, "score": random.random()}
                for box, kind in zip(near.tolist(), kinds.repeat(each).tolist(), strict=True)
            ],
        )


def _ours(overlap: str, classes: int, *counts: int) -> Work:
    records, outputs = [], []
    for number, (labels, found) in enumerate(_images(classes, *counts)):
        annotations = [label | {"bbox_mode": BoxMode.XYWH_ABS} for label in labels]
        size = {"width": _WIDTH, "height": _HEIGHT}
        records.append({"file_name": str(number), "annotations": annotations} | size)
        boxes = BoxMode.convert(
            torch.tensor([x["bbox"] for x in found]), BoxMode.XYWH_ABS, BoxMode.XYXY_ABS
        )
        instances = Instances((_HEIGHT, _WIDTH), pred_boxes=Boxes(boxes))
        instances.scores = torch.tensor([each["score"] for each in found])
        instances.pred_classes = torch.tensor([each["category_id"] for each in found])
        outputs.append({"instances": instances})
    DatasetCatalog.register("benchmark", lambda: records)
    MetadataCatalog.get("benchmark").thing_classes = [str(index) for index in range(classes)]

    def evaluate() -> None:
        evaluator = PanoramaEvaluator("benchmark", [overlap])
        evaluator.process(records, outputs)
        evaluator.evaluate()

    return evaluate


def _pycocotools(classes: int, *counts: int) -> Work:
    labels, found = (
        [entry for part in column for entry in part]
        for column in zip(*_images(classes, *counts), strict=True)
    )
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": number} for number in range(_IMAGES)],
        "categories": [{"id": index} for index in range(classes)],
        "annotations": [label | {"id": number} for number, label in enumerate(labels, start=1)],
    }

    def evaluate() -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            truth.createIndex()
            evaluation = COCOeval(truth, truth.loadRes(found), "bbox")
            evaluation.evaluate()
            evaluation.accumulate()

    return evaluate


def run(setup: Setup) -> Iterator[Row]:
    """Measure with the inputs and the device of `setup`, and give a row for each case."""
    for case in _CASES:
        peer = measure(_pycocotools, *case, device="cpu")
        for overlap in ("wrapped", "spherical"):
            row: Row = {
                "overlap": overlap,
                "classes": case[0],
                "detections": _IMAGES * case[1] * case[2],
            }
            yield row | compared(measure(_ours, overlap, *case, device="cpu"), peer, "pycocotools")
