"""Draws boxes on an image: across the seam, and as curves if they are spherical."""

from collections.abc import Sequence

import cv2
import numpy as np
from detectron2.structures import Instances

from ..conventions import FULL_SPHERE
from ..data.objects import ANY_CLASS, ImageObjects
from ..geometry import Camera, Equirectangular, LonLatGrid, spherical_outlines
from .marks import Mark, closed_curve, colour_of, draw_marks
from .people import people_marks

_POINTS_PER_EDGE = 128
_GAP = np.full((1, 2), np.nan)


def draw_detections(
    image: np.ndarray,
    detections: Instances,
    classes: Sequence[str],
    min_score: float = 0.5,
    latitude: tuple[float, float] = FULL_SPHERE,
) -> np.ndarray:
    """A copy of the BGR image, with what `Predictor` found in it."""
    camera = Equirectangular(image.shape[1], image.shape[0], latitude)
    return draw_marks(image.copy(), detection_marks(detections, classes, min_score, camera))


def draw_objects(image: np.ndarray, objects: ImageObjects, classes: Sequence[str]) -> np.ndarray:
    """A copy of the BGR image. Ignored objects are grey."""
    return draw_marks(image.copy(), _marks(objects, _curves(objects), classes, with_scores=False))


def detection_marks(
    found: Instances, classes: Sequence[str], min_score: float, camera: Camera
) -> list[Mark]:
    if found.has("pred_ground_boxes"):
        return people_marks(found, min_score)
    objects = ImageObjects.from_detections(found := found[found.scores >= min_score], camera)
    if found.has("pred_outlines"):
        curves = [closed_curve(each, np.inf) for each in found.pred_outlines.double().numpy()]
    else:
        curves = _curves(objects)
    return _marks(objects, curves, classes, with_scores=True)


def _marks(
    objects: ImageObjects, curves: list[np.ndarray], classes: Sequence[str], with_scores: bool
) -> list[Mark]:
    columns = objects.boxes, objects.classes, objects.scores, objects.ignored
    marks = []
    for curve, *row in zip(curves, *(column.tolist() for column in columns), strict=True):
        (x, y, _, _), index, score, ignored = row
        name = "ignored" if index == ANY_CLASS else classes[index]
        colour = (160, 160, 160) if ignored else colour_of(index)
        text = f"{name} {score:.0%}" if with_scores else name
        marks.append((curve.round(1).tolist(), (text, x, y, colour)))
    return marks


def _curves(objects: ImageObjects) -> list[np.ndarray]:
    camera = objects.camera
    if objects.spherical is None:
        curves = list(objects.boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]]].numpy())
    elif isinstance(camera, LonLatGrid):
        pixels = camera.project(spherical_outlines(objects.spherical, _POINTS_PER_EDGE))[0]
        dense = camera.unwrapped(pixels[:, [*range(4 * _POINTS_PER_EDGE), 0]]).float().numpy()
        curves = [cv2.approxPolyDP(curve, 0.3, False)[:, 0].astype(float) for curve in dense]
    else:
        pixels, seen = camera.project_level(spherical_outlines(objects.spherical))
        outlines = pixels.masked_fill(~seen[..., None], np.nan).numpy()
        return [closed_curve(outline, np.inf) for outline in outlines]
    return [_on_both_sides(curve, camera.width) if camera.wraps else curve for curve in curves]


def _on_both_sides(curve: np.ndarray, width: int) -> np.ndarray:
    turns = np.unique(curve[:, 0] // width)
    return np.concatenate([part for turn in turns for part in (curve - (turn * width, 0), _GAP)])
