"""OmniDRL's Tables II and III: how well each labelled person was placed."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor

from ..conventions import wrap_degrees
from ..detections import Detections
from ..geometry import ground_iou, wrapped_iou

LEAST_SCORE = 0.5
CORRECT_IOU = 0.6
_FOUND_IOU = 0.5
_DISTANCES = (0, 1, 2, 3, 4, 6, 10, math.inf)


def placements(labels: Detections, found: Detections, confident: bool = True) -> Tensor:
    """Pair the people in the `labels` of one image with what OmniDRL `found` there.

    Args:
        confident: pair the detections that score at least 0.5, greedily by IoU. Otherwise all are
            paired, in order of score.

    Returns:
        [people, 7]: rho in metres, the IoU, the errors of rho and of beta in degrees, the steps,
        the trigger, and the rectangles' IoU. For a person without a pair, the last five are NaN.
    """
    labels = labels[~labels.ignored]
    found = found[found.scores >= LEAST_SCORE] if confident else found
    true_boxes, found_boxes = labels.ground_boxes(), found.ground_boxes()
    ious = ground_iou(true_boxes, found_boxes, labels.camera)
    rectangle_ious = wrapped_iou(labels.boxes, found.boxes, labels.camera.width)
    ranks = 0 if confident else found.scores.argsort().argsort()
    priorities = (ious + ranks) * (ious > 0)

    rows = torch.full((len(labels), 7), torch.nan)
    rows[:, 0], rows[:, 1] = true_boxes[:, 0], 0
    while priorities.numel() and priorities.max() > 0:
        person, pick = divmod(int(priorities.argmax()), len(found))
        rho, beta, _, _ = found_boxes[pick] - true_boxes[person]
        agent = found.extras["steps"][pick], found.extras["triggered"][pick]
        row = [ious[person, pick], rho, wrap_degrees(beta), *agent, rectangle_ious[person, pick]]
        rows[person, 1:] = torch.tensor(row)
        priorities[person], priorities[:, pick] = 0, 0
    return rows


def position_scores(images: Sequence[Tensor]) -> dict[str, float]:
    """Sum up the `placements` of some `images`. IoU and percentages count a miss as 0."""
    distance, iou, rho, beta, steps, triggered, rectangle = torch.cat(list(images)).double().T
    paired, triggered = iou > 0, triggered == 1
    scores = {
        "people": torch.tensor(len(iou)),
        "people_paired": paired.sum(),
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
        within = (distance >= near) & (distance < far)
        scores[f"recall@{near}-{far}m"] = hits[within].mean()
        scores[f"people@{near}-{far}m"] = within.sum()
    return {name: float(score) for name, score in scores.items()}
