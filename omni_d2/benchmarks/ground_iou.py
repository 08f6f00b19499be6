"""The IoU of ground boxes by quadrature, against masks at the image's resolution."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import torch
from torch import Tensor

from ..geometry import Camera, Mount, Unified, ground_iou, ground_outlines
from ..geometry.ground_boxes import shift_boxes
from .measure import Row, Setup, Work, measure

_MIRROR = Unified(
    1280, 960, focal=(390.0, 390.0), centre=(640.0, 480.0), xi=0.95, mount=Mount(2.0, -90.0)
)
_CAMERAS = {
    "1280x960": _MIRROR,
    "2560x1920, tilted": replace(_MIRROR.resized(2560, 1920), mount=Mount(2.5, -70.0, 15.0)),
}
_PAIRS = (100, 1000, 100_000)
_PEER_PAIRS = 200  # the masks' time is linear, so it is scaled from at most so many


def _pairs(count: int, camera: Camera) -> tuple[Tensor, Tensor]:
    """People 1 to 4 m away, each with a box that overlaps them."""
    torch.manual_seed(0)
    low, high = torch.tensor([1, -180, 0.4, 1.5]), torch.tensor([4, 180, 0.9, 1.9])
    boxes = low.lerp(high, torch.rand(count, 4))
    return boxes, shift_boxes(boxes, 0.4 * (torch.rand(count, 4) - 0.5), camera)


def mask_iou(a: Tensor, b: Tensor, camera: Camera) -> Tensor:
    """The [N] IoUs of two [N, 4] sets of ground boxes, row by row, in the camera's pixels.

    It fills each outline with OpenCV, on two masks that it uses again and again.
    """
    outlines = [camera.project_level(ground_outlines(boxes, camera, 16))[0] for boxes in (a, b)]
    polygons = (16 * (torch.stack(outlines, dim=1) - 0.5)).round().int().numpy()
    masks, ious = np.empty((2, camera.height, camera.width), np.uint8), []
    for pair in polygons:
        masks[:] = 0
        for mask, polygon in zip(masks, pair, strict=True):
            cv2.fillPoly(mask, [polygon], (1,), shift=4)
        areas = sum(map(cv2.countNonZero, masks))
        shared = cv2.countNonZero(cv2.bitwise_and(masks[0], masks[1], dst=masks[0]))
        ious.append(shared / max(1, areas - shared))
    return torch.tensor(ious)


def _quadrature(name: str, count: int, device: str) -> Work:
    a, b = (boxes.to(device) for boxes in _pairs(count, _CAMERAS[name]))
    return partial(ground_iou, a, b, _CAMERAS[name], aligned=True)


def _masks(name: str, count: int) -> Work:
    return partial(mask_iou, *_pairs(count, _CAMERAS[name]), _CAMERAS[name])


def run(setup: Setup) -> Iterator[Row]:
    """A row for each camera and number of pairs: both times, and how far the IoUs differ."""
    for name, camera in _CAMERAS.items():
        peer = measure(_masks, name, _PEER_PAIRS, device="cpu").seconds / _PEER_PAIRS
        a, b = _pairs(_PEER_PAIRS, camera)
        difference = (ground_iou(a, b, camera, aligned=True) - mask_iou(a, b, camera)).abs()
        for count in _PAIRS:
            ours = (
                measure(_quadrature, name, count, setup.device, device=setup.device).seconds / count
            )
            yield {
                "image": name,
                "pairs": count,
                "microseconds a pair": 1e6 * ours,
                "with masks": 1e6 * peer,
                "speed ratio": peer / ours,
                "mean difference": float(difference.mean()),
            }
