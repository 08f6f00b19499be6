"""Scenes of plain red figures, and a detector that finds them by their colour."""

import cv2
import numpy as np

from omni_d2.detectors import FlatDetector
from omni_d2.synth.people import PeopleScenes

FIGURE = cv2.ellipse(
    np.zeros((200, 64, 4), np.uint8), ((31.5, 99.5), (64, 200), 0), (0, 0, 255, 255), cv2.FILLED
)
WALLS = cv2.resize(np.random.default_rng(0).integers(70, 170, (24, 48), np.uint8), (512, 256))


def red_scenes(camera, distances, counts):
    return PeopleScenes(camera, [FIGURE], [np.dstack([WALLS] * 3).copy], distances, counts)


def find_red(images):
    for image in images:
        red = cv2.subtract(image[..., 0], image[..., 1]) > 90
        x, y, width, height, _ = cv2.connectedComponentsWithStats(red.view(np.uint8))[2][1:].T
        yield np.stack([x, y, x + width, y + height], axis=1), np.ones(len(x)), np.zeros(len(x))


def red_detector(name="person"):
    return FlatDetector(find_red, [name], identity=lambda: "red")


def tilt_between(first, second):
    """The degrees between the directions that two mounts take for down."""
    return float((first.to_level[1] @ second.to_level[1]).clamp(max=1).acos().rad2deg())
