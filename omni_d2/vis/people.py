"""Pictures of what OmniDRL found. A person has one colour in all of them."""

import math

import cv2
import numpy as np
import torch
from detectron2.structures import Instances

from ..errors import InputError
from ..geometry import Camera, enclose_ground_boxes, ground_outlines
from ..modeling.omnidrl.spaces import GroundSpace
from ..views.resampling import sample
from .marks import Caption, closed_curve, colour_of, draw_curve, with_captions

_ACTIONS = (*GroundSpace.moves, "trigger")
_PAPER, _GRID = (250, 250, 250), (205, 205, 205)


def draw_map(found: Instances, min_score: float = 0.5, size: int = 640) -> np.ndarray:
    """A BGR map of the ground, with the camera in the middle and azimuth 0 at the top.

    Args:
        found: objects with positions, as `Predictor` gives them.
        min_score: weaker ones are left out.
        size: pixels a side.
    """
    if not found.has("pred_positions"):
        raise InputError("A map needs a camera that has a height, and is not `guessed`")
    distances = found.pred_positions.norm(dim=1)
    shown = ((found.scores >= min_score) & distances.isfinite()).nonzero()[:, 0].tolist()
    farthest = max([3.5, *distances[shown].tolist()])
    step = math.ceil(farthest / 6)
    reach = step * math.ceil(farthest / step)
    middle, scale = size // 2, 0.46 * size / reach
    image = np.full((size, size, 3), _PAPER, np.uint8)
    captions: list[Caption] = []
    for metres in range(step, reach + 1, step):
        cv2.circle(image, (middle, middle), round(metres * scale), _GRID, 1, cv2.LINE_AA)
        captions.append((f"{metres} m", middle, middle - metres * scale, _PAPER))
    cv2.drawMarker(image, (middle, middle), (60, 60, 60), cv2.MARKER_CROSS, size // 40, 2)
    for index in shown:
        right, ahead = found.pred_positions[index].tolist()
        x, y, radius = round(middle + right * scale), round(middle - ahead * scale), size // 60
        cv2.circle(image, (x, y), radius + 1, (60, 60, 60), cv2.FILLED, cv2.LINE_AA)
        cv2.circle(image, (x, y), radius, colour_of(index), cv2.FILLED, cv2.LINE_AA)
        captions.append((f"{right:+.2f}, {ahead:+.2f}", x + radius, y - radius, colour_of(index)))
    return with_captions(image, captions, max(10, size // 45))


def draw_episode(
    image: np.ndarray, found: Instances, index: int, camera: Camera, size: int = 160
) -> np.ndarray:
    """A BGR strip of the boxes that the agent saw for one person, its actions, and the result.

    Args:
        image: [height, width, 3] BGR.
        found: the people in it, as `Predictor` gives them.
        index: which of them.
        camera: that of the image, at any size.
        size: pixels a side of each step's picture.
    """
    if not found.has("trails"):
        raise InputError("Only the episodes of an agent that moves ground boxes can be drawn")
    camera, steps = camera.for_image(image.shape[1], len(image)), int(found.steps[index])
    boxes = torch.cat([found.trails[index, :steps], found.pred_ground_boxes[index, None]])
    titles = [*(_ACTIONS[action] for action in found.actions[index, :steps]), "result"]
    corners = enclose_ground_boxes(boxes, camera).view(-1, 2)
    middle = corners[-2:].mean(dim=0)
    zoom = size / (2.2 * float(camera.offsets(middle, corners).abs().max()))
    offsets = (np.stack(np.meshgrid(*[np.arange(size)] * 2), axis=-1) + 0.5 - size / 2) / zoom
    window = sample(image, (middle.numpy() + offsets).astype(np.float32), camera.wraps)
    pixels, seen = camera.project_level(ground_outlines(boxes, camera))
    outlines = camera.offsets(middle, pixels) * zoom + size / 2
    outlines[~seen] = np.nan
    tiles = []
    for title, outline in zip(titles, outlines.numpy(), strict=True):
        tile = window.copy()
        draw_curve(tile, closed_curve(outline, np.inf), colour_of(index), 2)
        tiles.append(with_captions(tile, [(title, 0, 0, _PAPER)], max(10, size // 12)))
    return np.hstack(tiles)
