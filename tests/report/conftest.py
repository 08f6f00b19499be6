import numpy as np
import pytest
import torch
from detectron2.structures import BoxMode

from omni_d2.data.catalog import register_records
from omni_d2.detections import Detections
from omni_d2.engine.scoring import score_records
from omni_d2.evaluation import PanoramaEvaluator
from omni_d2.geometry import Equirectangular
from omni_d2.io.images import write_image


@pytest.fixture
def scored(tmp_path):
    """Scores images, each as (labels, detections). Both are lists of (class, XYXY, ...).

    A label may add further keys, and a detection adds its score.
    """

    def scored(images, classes="abc", overlap="wrapped", size=(720, 360), name="{}.png"):
        camera, records, found = Equirectangular(*size), [], []
        for number, (labels, detections) in enumerate(images):
            file = tmp_path / name.format(number)
            write_image(file, np.full((size[1], size[0], 3), 90, np.uint8))
            annotations = [
                {"category_id": index, "bbox": list(box), "bbox_mode": BoxMode.XYXY_ABS}
                | dict(*more)
                for index, box, *more in labels
            ]
            records.append({"file_name": str(file), "camera": camera, "annotations": annotations})
            indices, boxes, scores = ([each[i] for each in detections] for i in range(3))
            boxes = torch.tensor(boxes, dtype=torch.float64).view(-1, 4)
            found.append(
                Detections(camera, boxes, torch.tensor(indices).long(), torch.tensor(scores))
            )
        register_records("reported", lambda: records, list(classes))
        evaluator = PanoramaEvaluator("reported", [overlap])
        return score_records(lambda _: zip(records, found, strict=True), records, evaluator)

    return scored
