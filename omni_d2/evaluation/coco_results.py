"""Detections as entries of a COCO results file."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from ..detections import Detections
from ..io.values import Identifier


def result_entries(
    found: Detections, image_id: Identifier, category_ids: Sequence[Identifier]
) -> list[dict[str, Any]]:
    """One entry for each object that was `found` in the image `image_id`.

    Beside COCO's keys, it has `position` and `ground_box` if it has a ground box, and else `lonlat`
    and any `spherical_box`. Objects that were placed add `position` and `position_from`, "feet" or
    "head", both None where they are not known. All are in metres and degrees, in the level frame.
    A `guessed` camera gives none of these.

    Args:
        category_ids: what to write for each class index.
    """
    found = found.without_guesses()
    corner, far_corner = found.boxes.split(2, dim=1)
    bbox = torch.cat([corner, far_corner - corner], dim=1)
    columns = {"bbox": (bbox, 2), "score": (found.scores, 5)}  # with their decimals
    if found.ground is not None:
        columns |= {"position": (found.positions(), 3), "ground_box": (found.ground, 3)}
    elif not found.camera.guessed:
        columns["lonlat"] = found.lonlat(), 3
    if found.spherical is not None:
        columns["spherical_box"] = found.spherical, 3

    entries = [
        {"image_id": image_id, "category_id": category_ids[i]} for i in found.classes.tolist()
    ]
    for key, (values, decimals) in columns.items():
        rounded = values.double().round(decimals=decimals).tolist()
        for entry, value in zip(entries, rounded, strict=True):
            entry[key] = value
    if found.floor is not None and found.from_head is not None:
        places = found.floor.double().round(decimals=3).tolist(), found.from_head.tolist()
        for entry, position, from_head in zip(entries, *places, strict=True):
            place = {"position": position, "position_from": "head" if from_head else "feet"}
            entry |= dict.fromkeys(place) if math.isnan(position[0]) else place
    return entries
