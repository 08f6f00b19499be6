"""Draws boxes on a panorama: across the seam, and as curves if they are spherical."""

from collections.abc import Sequence

import numpy as np
from detectron2.structures import Instances

from ..data.objects import ANY_CLASS, Objects
from ..geometry import Equirectangular, spherical_outlines
from ..labels.description import FULL_SPHERE
from .marks import colour_of, draw_curve, with_captions
from .people import draw_people

_POINTS_PER_EDGE = 128


def draw_detections(
    image: np.ndarray,
    detections: Instances,
    classes: Sequence[str],
    min_score: float = 0.5,
    latitude: tuple[float, float] = FULL_SPHERE,
) -> np.ndarray:
    """A copy of the BGR image, with what `Predictor` found in it."""
    if detections.has("pred_ground_boxes"):
        return draw_people(image, detections, min_score)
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
        colour = (160, 160, 160) if ignored else colour_of(class_id)
        for turn in (-width, 0, width):
            draw_curve(image, outline + np.array([turn, 0]), colour, max(1, width // 512))
        name = "ignored" if class_id == ANY_CLASS else classes[class_id]
        x, y = outline[0]
        captions.append((f"{name} {score:.0%}" if with_scores else name, x % width, y, colour))
    return with_captions(image, captions)


def _outlines(objects: Objects) -> np.ndarray:
    """[N, P, 2] pixels from the top left corner round to it again, with no jump at the seam."""
    if objects.spherical is None:
        return objects.boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]]].numpy()
    rays = spherical_outlines(objects.spherical, _POINTS_PER_EDGE)
    pixels = objects.camera.project(rays)[0].numpy()
    pixels = np.concatenate([pixels, pixels[:, :1]], axis=1)
    pixels[..., 0] = np.unwrap(pixels[..., 0], period=objects.camera.width)
    return pixels
