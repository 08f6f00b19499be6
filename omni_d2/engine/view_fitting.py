"""Chooses a config's view and anchors from the camera and the objects of its training data."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np
from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog, MetadataCatalog

from ..conventions import FULL_SPHERE
from ..data.mapper import has_plain_rectangles, width_multiple
from ..data.records import Record, evenly_spaced, record_camera, record_labels
from ..errors import InputError
from ..geometry import Camera
from ..methods import method_of
from ..views.field import Field, shows_upright
from ..views.sizing import fit_view_size
from .anchor_fitting import COVERED_IOU, Anchors, common_classes, fit_anchors

_MOST_IMAGES = 2000  # whose labels are measured
_PANORAMA_OVERLAPS = ["wrapped", "planar"]

logger = logging.getLogger(__name__)


def fit_view(cfg: CfgNode) -> None:
    """Do what INPUT.FIT_VIEW in `cfg` asks for, by its first training set, and turn that off."""
    name, view = cfg.DATASETS.TRAIN[0], cfg.INPUT
    view.FIT_VIEW = False
    if not has_plain_rectangles(cfg):
        return
    records = [each for each in DatasetCatalog.get(name) if each.get("annotations")]
    records = evenly_spaced(records, _MOST_IMAGES)
    if not records:
        raise InputError(f"{name} has no objects to fit a view to. `omni-d2 check` shows why.")
    cameras = Counter(record_camera(each, tuple(view.LATITUDE)) for each in records)
    metadata, camera = MetadataCatalog.get(name), cameras.most_common(1)[0][0]

    # A crop that only the images' tags state is not in the checkpoint, and others may follow it.
    is_shared = metadata.get("camera") is not None or (len(cameras) == 1 and not camera.grid)
    is_upright = bool(camera.grid) or shows_upright(camera)
    # Unwrapping stands people upright, but a rectangle does not survive the way there and back.
    gains_by_unwrapping = not is_upright and metadata.get("has_shapes", False)
    is_flat = cfg.MODEL.BOX_TYPE == "planar" or not gains_by_unwrapping
    if is_shared and is_flat and not camera.wraps:
        kind, size = _use_image(cfg, camera, is_upright)
    else:
        kind, size = _use_panorama(cfg, camera)
        is_upright = True
    if not (view.WIDTH and view.HEIGHT):
        _fit_size(cfg, records, size, squeezes=view.SQUEEZE_ROWS and is_upright)

    squeezed = f", squeezed to {sum(view.ROW_HEIGHTS)} rows" if view.ROW_HEIGHTS else ""
    logger.info(f"The network sees {kind} at {view.WIDTH}x{view.HEIGHT}{squeezed}.")
    _fit_anchors(cfg, *_objects_in_view(cfg, records))


def _use_image(cfg: CfgNode, camera: Camera, is_upright: bool) -> tuple[str, tuple[int, int]]:
    """Set the keys of that picture. Returns its name, and its size with all the camera's detail."""
    cfg.MODEL.BOX_TYPE, cfg.INPUT.ROTATION = "planar", "none"
    if not is_upright and cfg.INPUT.RANDOM_FLIP == "horizontal":
        cfg.INPUT.RANDOM_FLIP = "both"
    if list(cfg.TEST.OVERLAPS) == _PANORAMA_OVERLAPS:
        cfg.TEST.OVERLAPS = ["rectangles"]
    return "the image itself", (camera.width, camera.height)


def _use_panorama(cfg: CfgNode, camera: Camera) -> tuple[str, tuple[int, int]]:
    """As `_use_image`."""
    if camera.grid is None and tuple(cfg.INPUT.LATITUDE) == FULL_SPHERE:
        south, north = Field.of(camera).latitudes
        cfg.INPUT.LATITUDE = [float(np.floor(south)), float(np.ceil(north))]
    if camera.grid is None and list(cfg.TEST.OVERLAPS) == _PANORAMA_OVERLAPS:
        cfg.TEST.OVERLAPS = ["spherical", "rectangles"]
    (south, north), width = cfg.INPUT.LATITUDE, round(camera.panorama_width)
    if camera.grid and camera.grid.latitude == (south, north):
        return "the panorama", (width, camera.height)
    kind = f"a panorama of latitudes {south:.0f} to {north:.0f}"
    return kind, (width, max(1, round(width * (north - south) / 360)))


def _fit_size(
    cfg: CfgNode, records: Sequence[Record], size: tuple[int, int], squeezes: bool
) -> None:
    """Set whichever of the width, the height and the rows' heights is not given."""
    view = cfg.INPUT
    width, height, rows = view.WIDTH, view.HEIGHT, view.ROW_HEIGHTS
    view.WIDTH, view.HEIGHT, view.ROW_HEIGHTS = *size, []
    boxes, classes = _objects_in_view(cfg, records)
    squeezes = squeezes and not (height or rows)
    by_class = common_classes(boxes, classes)
    fitted = fit_view_size(size, boxes, width, by_class, squeezes, width_multiple(cfg))
    view.WIDTH, view.HEIGHT = fitted.width, height or fitted.height
    view.ROW_HEIGHTS, view.FITTED_HEIGHT = rows or list(fitted.heights), not height


def _objects_in_view(cfg: CfgNode, records: Sequence[Record]) -> tuple[np.ndarray, np.ndarray]:
    """The [N, 4] XYXY boxes of the targets in the view's pixels, and their [N] classes."""
    viewer, latitude = method_of(cfg).viewer(), tuple(cfg.INPUT.LATITUDE)
    labels = [viewer.carry_in(record_labels(x, record_camera(x, latitude))) for x in records]
    boxes = np.concatenate([each.boxes[~each.ignored] for each in labels])
    classes = np.concatenate([each.classes[~each.ignored] for each in labels])
    has_area = (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
    if not has_area.any():
        raise InputError(f"All objects of {cfg.DATASETS.TRAIN[0]} are ignored, or out of view")
    return boxes[has_area], classes[has_area]


def _fit_anchors(cfg: CfgNode, boxes: np.ndarray, classes: np.ndarray) -> None:
    keys, levels = cfg.MODEL.ANCHOR_GENERATOR, len(cfg.MODEL.RPN.IN_FEATURES)
    sides = boxes[:, 2:] - boxes[:, :2]
    fitted = fit_anchors(sides, classes, levels)
    keys.SIZES = keys.SIZES or fitted.sizes.reshape(levels, -1).tolist()
    keys.ASPECT_RATIOS = keys.ASPECT_RATIOS or [fitted.ratios.tolist()]

    chosen = Anchors(np.hstack(keys.SIZES), np.hstack(keys.ASPECT_RATIOS))
    is_covered = chosen.best_ious(sides) >= COVERED_IOU
    worst = min(each.mean() for each in [is_covered, *common_classes(is_covered, classes)])
    logger.info(
        f"Anchors have the sizes {keys.SIZES} and the ratios {keys.ASPECT_RATIOS[0]}. They cover "
        f"{is_covered.mean():.0%} of the objects, and {worst:.0%} of the least covered class."
    )
