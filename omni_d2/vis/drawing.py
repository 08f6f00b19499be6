"""Draws boxes on an image: across the seam, and as curves if they are not rectangles."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from detectron2.structures import Instances

from ..data.instances import CameraInstances, from_instances
from ..detections import ANY_CLASS, Detections
from ..geometry import Camera, image_camera, spherical_outlines
from ..geometry.ordinary import is_ordinary
from .marks import Caption, Mark, closed_curve, colour_of, draw_marks

_POINTS_PER_EDGE = 128
_GAP = np.full((1, 2), np.nan)
_GREY = (160, 160, 160)


def draw_detections(
    image: np.ndarray,
    detections: Instances | Detections,
    classes: Sequence[str],
    min_score: float = 0.5,
    camera: Camera | None = None,
) -> np.ndarray:
    """A copy of the [height, width, 3] BGR `image`, with what was found in it.

    Args:
        detections: such as `Predictor` gives, which know their camera.
        classes: the names that their classes index.
        min_score: weaker ones are left out.
        camera: for `Instances` from elsewhere. Without it, their image is taken for a panorama.
    """
    size, curves = (image.shape[1], len(image)), None
    if isinstance(detections, Detections):
        found = detections
    else:
        own = detections.camera if isinstance(detections, CameraInstances) and not camera else None
        found = from_instances(detections, own or image_camera(camera, size))
        has_shapes = own is not None and not own.guessed
        # Outlines hold, whatever the camera was.
        if detections.has("pred_outlines") and not (has_shapes or is_ordinary(found.camera)):
            outlines = detections.pred_outlines.cpu()[found.scores >= min_score]
            curves = [closed_curve(outline, size[0]) for outline in outlines.double().numpy()]
    return draw_marks(image.copy(), detection_marks(found, classes, min_score, curves))


def draw_labels(image: np.ndarray, labels: Detections, classes: Sequence[str]) -> np.ndarray:
    """A copy of the BGR `image`, with its `labels` named by `classes`. Ignored ones are grey."""
    captions = []
    columns = labels.boxes.tolist(), labels.classes.tolist(), labels.ignored.tolist()
    for (x, y, _, _), index, ignored in zip(*columns, strict=True):
        name = "ignored" if index == ANY_CLASS else classes[index]
        captions.append((name, x, y, _GREY if ignored else colour_of(index)))
    return draw_marks(image.copy(), _marks(outline_curves(labels), captions))


def detection_marks(
    found: Detections,
    classes: Sequence[str],
    min_score: float,
    curves: Sequence[np.ndarray] | None = None,
) -> list[Mark]:
    """What `draw_detections` draws of what was `found`, in plain values that can be stored.

    An object whose place is known is captioned with its distance. A ground box has its own colour.

    Args:
        curves: [P, 2] pixels around each object from `min_score` up, in place of its box.
    """
    shown = (found.scores >= min_score).nonzero()[:, 0]
    captions, distances = [], found.without_guesses().positions().norm(dim=1)
    for row in shown.tolist():
        (x, y, _, _), score = found.boxes[row].tolist(), float(found.scores[row])
        if found.ground is None or found.camera.guessed:
            index = int(found.classes[row])
            distance = f", {distances[row]:.1f} m" if distances[row].isfinite() else ""
            captions.append((f"{classes[index]} {score:.0%}{distance}", x, y, colour_of(index)))
        else:
            captions.append((f"{found.ground[row, 0]:.1f} m, {score:.0%}", x, y, colour_of(row)))
    return _marks(outline_curves(found[shown]) if curves is None else curves, captions)


def _marks(curves: Sequence[np.ndarray], captions: Sequence[Caption]) -> list[Mark]:
    return list(zip((curve.round(1).tolist() for curve in curves), captions, strict=True))


def outline_curves(objects: Detections) -> list[np.ndarray]:
    """[P, 2] pixels around each of the `objects`, on both sides of a seam. A NaN marks a gap."""
    camera = objects.camera
    if objects.ground is None and is_ordinary(camera):
        objects = replace(objects, spherical=None)
    if objects.ground is not None or (objects.spherical is not None and not camera.wraps):
        return [closed_curve(each, camera.width) for each in objects.outlines().double().numpy()]
    if objects.spherical is None:
        curves = list(objects.boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]]].numpy())
    else:  # near a pole, an edge needs many points
        pixels = camera.project_level(spherical_outlines(objects.spherical, _POINTS_PER_EDGE))[0]
        dense = camera.unwrapped(pixels[:, [*range(4 * _POINTS_PER_EDGE), 0]]).float().numpy()
        curves = list(map(_thinned, dense))
    return [_on_both_sides(curve, camera.width) if camera.wraps else curve for curve in curves]


def _thinned(curve: np.ndarray) -> np.ndarray:
    """OpenCV would drop the last edge of a curve that ends where it starts."""
    corners = cv2.approxPolyDP(curve[:-1], 0.3, False)[:, 0]
    return np.concatenate([corners, curve[-1:]], dtype=float)


def _on_both_sides(curve: np.ndarray, width: int) -> np.ndarray:
    turns = np.unique(curve[:, 0] // width)
    return np.concatenate([part for turn in turns for part in (curve - (turn * width, 0), _GAP)])
