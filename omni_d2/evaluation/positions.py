"""OmniDRL's Tables II and III: how well each labelled person was placed."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from detectron2.structures import Instances
from torch import Tensor

from ..conventions import wrap_degrees
from ..data import People
from ..geometry import ground_iou, wrapped_iou

LEAST_SCORE = 0.5
CORRECT_IOU = 0.6
_FOUND_IOU = 0.5
_DISTANCES = (0, 1, 2, 3, 4, 6, 10, math.inf)


def placements(labels: People, found: Instances, confident: bool = True) -> Tensor:
    """[people, 7]: rho, IoU, the errors of rho and beta, steps, the trigger, and rectangles' IoU.

    `confident` detections are paired with people greedily by IoU. Otherwise all are, in order of
    score. For a person who overlaps no detection, the last five are NaN.
    """
    labels, found = labels[~labels.ignored], found.to("cpu")
    found = found[found.scores >= LEAST_SCORE] if confident else found
    rows = torch.full((len(labels), 7), torch.nan)
    rows[:, 0], rows[:, 1] = labels.ground[:, 0], 0
    ious = ground_iou(labels.ground, found.pred_ground_boxes, labels.camera)
    rectangles = wrapped_iou(labels.boxes, found.pred_boxes.tensor, labels.camera.width)
    ranks = 0 if confident else found.scores.argsort().argsort()
    priorities = (ious + ranks) * (ious > 0)
    while priorities.numel() and priorities.max() > 0:
        person, pick = divmod(int(priorities.argmax()), len(found))
        rho, beta, _, _ = found.pred_ground_boxes[pick] - labels.ground[person]
        errors, agent = (rho, wrap_degrees(beta)), (found.steps[pick], found.triggered[pick])
        rows[person, 1:] = torch.tensor(
            [ious[person, pick], *errors, *agent, rectangles[person, pick]]
        )
        priorities[person], priorities[:, pick] = 0, 0
    return rows


def position_scores(images: Sequence[Tensor]) -> dict[str, float]:
    """From `placements`. IoU and the percentages are over all people, and count misses as 0."""
    distance, iou, rho, beta, steps, triggered, rectangle = torch.cat(list(images)).double().T
    paired, triggered = iou > 0, triggered == 1
    scores = {
        "people": torch.tensor(len(iou)),
        "without_ground_box": distance.isnan().sum(),
        "paired": 100 * paired.double().mean(),
        "IoU": iou.mean(),
        "steps": steps.nanmean(),
        "triggered": 100 * triggered.double().mean(),
        "correct": 100 * (triggered & (iou >= CORRECT_IOU)).double().mean(),
        "correct_rectangle": 100 * (triggered & (rectangle >= CORRECT_IOU)).double().mean(),
    }
    for name, errors in {"rho_m": rho, "beta_deg": beta, "beta_rad": beta.deg2rad()}.items():
        scores[f"rmse_{name}"] = errors.square().nanmean().sqrt()
        scores[f"std_{name}"] = (errors - errors.nanmean()).square().nanmean().sqrt()
    hits = 100 * (iou >= _FOUND_IOU).double()
    scores["recall"] = hits.mean()
    for near, far in pairwise(_DISTANCES):
        scores[f"recall@{near}-{far}m"] = hits[(distance >= near) & (distance < far)].mean()
    return {name: float(score) for name, score in scores.items()}
