"""Detections as entries of a COCO results file."""

from collections.abc import Sequence
from typing import Any

import torch

from ..data import People
from ..data.objects import ImageObjects
from ..geometry import ground_positions
from ..io.values import Identifier


def result_entries(
    found: ImageObjects, image_id: Identifier, category_ids: Sequence[Identifier]
) -> list[dict[str, Any]]:
    """They add the centre's `lonlat`, or for people the `position` in metres, and their own box."""
    corner, far_corner = found.boxes.split(2, dim=1)
    columns = {
        "bbox": (torch.cat([corner, far_corner - corner], dim=1), 2),
        "score": (found.scores, 5),
    }
    if isinstance(found, People):
        columns |= {
            "position": (ground_positions(found.ground), 3),
            "ground_box": (found.ground, 3),
        }
    else:
        columns["lonlat"] = (found.centres(), 3)
    if found.spherical is not None:
        columns["spherical_box"] = (found.spherical, 3)
    rounded = (
        values.double().round(decimals=digits).tolist() for values, digits in columns.values()
    )
    return [
        {
            "image_id": image_id,
            "category_id": category_ids[index],
            **dict(zip(columns, row, strict=True)),
        }
        for index, *row in zip(found.classes.tolist(), *rounded, strict=True)
    ]
