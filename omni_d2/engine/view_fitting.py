"""Chooses a config's view and anchors from the camera and the objects of its training data."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog, MetadataCatalog

from ..data.records import Record, evenly_spaced, record_camera, record_labels
from ..errors import InputError
from ..geometry import Camera
from ..methods import method_of
from ..views.field import Field, shows_upright
from ..views.sizing import fit_view_size

_MOST_IMAGES = 2000  # whose labels are measured
_ANCHORS_PER_LEVEL = 3
_ASPECTS = (0.1, 0.5, 0.9)  # the quantiles that get an anchor

logger = logging.getLogger(__name__)


def fit_view(cfg: CfgNode) -> None:
    """Do what INPUT.FIT_VIEW in `cfg` asks for, by its first training set, and turn that off."""
    name = cfg.DATASETS.TRAIN[0]
    records = [each for each in DatasetCatalog.get(name) if each.get("annotations")]
    records = evenly_spaced(records, _MOST_IMAGES)
    if not records:
        raise InputError(f"{name} has no objects to fit a view to. `omni-d2 check` shows why.")
    cameras = Counter(record_camera(each, tuple(cfg.INPUT.LATITUDE)) for each in records)
    stated, camera = MetadataCatalog.get(name).get("camera"), cameras.most_common(1)[0][0]

    given_width, cfg.INPUT.FIT_VIEW, cfg.INPUT.ROW_HEIGHTS = cfg.INPUT.WIDTH, False, []
    kind, size = _choose_picture(cfg, camera, is_shared=stated is not None or len(cameras) == 1)
    cfg.INPUT.WIDTH, cfg.INPUT.HEIGHT = size
    view = fit_view_size(size, _boxes_in_view(cfg, records), given_width)
    cfg.INPUT.WIDTH, cfg.INPUT.HEIGHT = view.width, view.height
    cfg.INPUT.ROW_HEIGHTS = list(view.heights)
    _fit_anchors(cfg, _boxes_in_view(cfg, records))

    anchors = cfg.MODEL.ANCHOR_GENERATOR
    logger.info(
        f"The network sees {kind} at {view.width}x{view.height}, squeezed to {sum(view.heights)} "
        f"rows. Anchors have the sizes {anchors.SIZES} and the ratios {anchors.ASPECT_RATIOS[0]}."
    )


def _choose_picture(cfg: CfgNode, camera: Camera, is_shared: bool) -> tuple[str, tuple[int, int]]:
    """Set the keys of its kind. Returns its name, and its size with all the camera's detail."""
    if is_shared and not camera.wraps and (camera.grid or shows_upright(camera)):
        cfg.MODEL.BOX_TYPE, cfg.INPUT.ROTATION, cfg.TEST.OVERLAPS = "planar", "none", ["rectangles"]
        return "the image itself", (camera.width, camera.height)
    if camera.grid is None:
        south, north = Field.of(camera).latitudes
        cfg.INPUT.LATITUDE = [float(np.floor(south)), float(np.ceil(north))]
        cfg.TEST.OVERLAPS = ["spherical", "rectangles"]
    (south, north), width = cfg.INPUT.LATITUDE, camera.panorama_width
    if camera.grid and camera.grid.latitude == (south, north):
        return "the panorama", (width, camera.height)
    kind = f"a panorama of latitudes {south:.0f} to {north:.0f}"
    return kind, (width, max(1, round(width * (north - south) / 360)))


def _boxes_in_view(cfg: CfgNode, records: Sequence[Record]) -> np.ndarray:
    viewer, latitude = method_of(cfg).viewer(), tuple(cfg.INPUT.LATITUDE)
    labels = [viewer.carry_in(record_labels(x, record_camera(x, latitude))) for x in records]
    boxes = torch.cat([each.boxes[~each.ignored] for each in labels]).numpy()
    boxes = boxes[(boxes[:, 2:] > boxes[:, :2]).all(axis=1)]
    if not len(boxes):
        raise InputError(f"All objects of {cfg.DATASETS.TRAIN[0]} are ignored, or out of view")
    return boxes


def _fit_anchors(cfg: CfgNode, boxes: np.ndarray) -> None:
    anchors, levels = cfg.MODEL.ANCHOR_GENERATOR, len(cfg.MODEL.RPN.IN_FEATURES)
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    if not anchors.SIZES:
        smallest, largest = np.quantile(np.sqrt(widths * heights), [0.04, 0.99])
        sizes = np.geomspace(smallest, max(largest, 4 * smallest), levels * _ANCHORS_PER_LEVEL)
        anchors.SIZES = sizes.round(1).reshape(levels, -1).tolist()
    if not anchors.ASPECT_RATIOS:
        anchors.ASPECT_RATIOS = [
            np.quantile(heights / widths, _ASPECTS).round(2).clip(0.05).tolist()
        ]
