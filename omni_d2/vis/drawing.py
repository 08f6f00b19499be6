"""Draws boxes on a panorama: across the seam, and as curves if they are spherical."""

import colorsys
from collections.abc import Sequence

import cv2
import numpy as np
from detectron2.structures import Instances
from PIL import Image, ImageDraw, ImageFont

from ..data.objects import ANY_CLASS, Objects
from ..geometry import Equirectangular, spherical_outlines
from ..labels.description import FULL_SPHERE

_POINTS_PER_EDGE = 128
_GOLDEN_RATIO = 0.618  # as a step in hue, it keeps any number of classes apart


def draw_detections(
    image: np.ndarray,
    detections: Instances,
    classes: Sequence[str],
    min_score: float = 0.5,
    latitude: tuple[float, float] = FULL_SPHERE,
) -> np.ndarray:
    """A copy of the BGR image, with what `Predictor` found in it."""
    camera = Equirectangular(image.shape[1], image.shape[0], latitude)
    objects = Objects.from_detections(detections, camera)
    return draw_objects(image, objects[objects.scores >= min_score], classes, with_scores=True)


def draw_objects(
    image: np.ndarray, objects: Objects, classes: Sequence[str], with_scores: bool = False
) -> np.ndarray:
    """A copy of the BGR image. Ignored objects are grey."""
    width, image = image.shape[1], image.copy()
    captions = []
    columns = objects.classes.tolist(), objects.scores.tolist(), objects.ignored.tolist()
    for outline, class_id, score, ignored in zip(_outlines(objects), *columns, strict=True):
        colour = (160, 160, 160) if ignored else _colour(class_id)
        for turn in (-width, 0, width):
            points = (16 * (outline + np.array([turn, 0]) - 0.5)).round().astype(np.int32)
            cv2.polylines(image, [points], False, colour, max(1, width // 512), cv2.LINE_AA, 4)
        name = "ignored" if class_id == ANY_CLASS else classes[class_id]
        x, y = outline[0]
        captions.append((f"{name} {score:.0%}" if with_scores else name, x % width, y, colour))
    return _with_captions(image, captions)


def _colour(class_id: int) -> tuple[int, ...]:
    channels = colorsys.hsv_to_rgb((0.5 + class_id * _GOLDEN_RATIO) % 1, 0.7, 1)
    return tuple(round(255 * channel) for channel in channels)


def _outlines(objects: Objects) -> np.ndarray:
    """[N, P, 2] pixels from the top left corner round to it again, with no jump at the seam."""
    if objects.spherical is None:
        return objects.boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]]].numpy()
    rays = spherical_outlines(objects.spherical, _POINTS_PER_EDGE)
    pixels = objects.camera.project(rays)[0].numpy()
    pixels = np.concatenate([pixels, pixels[:, :1]], axis=1)
    pixels[..., 0] = np.unwrap(pixels[..., 0], period=objects.camera.width)
    return pixels


def _with_captions(image: np.ndarray, captions: list[tuple]) -> np.ndarray:
    canvas = Image.fromarray(image)
    draw, font = ImageDraw.Draw(canvas), ImageFont.load_default(max(10, canvas.width // 90))
    for text, x, y, colour in captions:
        _, _, width, height = draw.textbbox((0, 0), f" {text} ", font)
        x, y = min(x, canvas.width - width), max(y - height, 0)
        draw.rectangle((x, y, x + width, y + height), colour)
        draw.text((x, y), f" {text} ", (0, 0, 0), font)
    return np.array(canvas)
