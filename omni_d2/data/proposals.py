"""Another detector's boxes, from a COCO results file."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from detectron2.structures import BoxMode

from ..detections import Detections
from ..geometry import Camera
from ..io.documents import reading
from ..io.values import number, numbers
from ..labels.formats.coco import id_key
from .records import Record


def with_proposals(records: Sequence[Record], file: Path) -> list[Record]:
    """The `records`, with the boxes of any class in `file` under detectron2's keys for them."""
    rows = defaultdict(list)
    with reading(file):
        if not isinstance(results := json.loads(file.read_bytes()), list):
            raise ValueError("it should be a list of COCO results, with image_id, bbox and score")
        for result in results:
            box, score = numbers(result["bbox"], 4, "a bbox"), number(result["score"], "a score")
            if not 0 <= score <= 1:
                raise ValueError(f"a score should be 0 to 1, not {score:g}")
            rows[id_key(result["image_id"])].append([*box, score])
        if rows and not rows.keys() & {id_key(record["image_id"]) for record in records}:
            examples = f"{next(iter(rows))} and {records[0]['image_id']}"
            raise ValueError(f"its image ids are not those of the test set, such as {examples}")
    tables = (torch.tensor(rows[id_key(each["image_id"])]).view(-1, 5) for each in records)
    return [
        record
        | {
            "proposal_boxes": table[:, :4].numpy(),
            "proposal_objectness_logits": table[:, 4].logit(eps=1e-6).numpy(),
            "proposal_bbox_mode": BoxMode.XYWH_ABS,
        }
        for record, table in zip(records, tables, strict=True)
    ]


def record_proposals(record: Record, camera: Camera, limit: int) -> Detections | None:
    """The best `limit` proposals of `record`, in the pixels of its `camera`, if it has any."""
    if "proposal_boxes" not in record:
        return None
    logits = torch.as_tensor(record["proposal_objectness_logits"], dtype=torch.float32)
    boxes = np.asarray(record["proposal_boxes"], np.float64).reshape(-1, 4)
    corners = BoxMode.convert(boxes, record["proposal_bbox_mode"], BoxMode.XYXY_ABS)
    classes = torch.zeros(len(boxes), dtype=torch.long)
    proposals = Detections(camera, torch.from_numpy(corners), classes, logits.sigmoid())
    return proposals[logits.argsort(descending=True)[:limit]]
