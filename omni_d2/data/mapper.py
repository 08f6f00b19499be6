"""The mapper from a data set's record to the input of a model that searches panoramas."""

import functools
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from detectron2.config import CfgNode, configurable
from detectron2.structures import Instances
from numpy.random import Generator

from ..conventions import FULL_SPHERE
from ..detections import Detections
from ..errors import InputError
from ..geometry import Camera, Equirectangular
from ..io.images import read_image
from ..views import augmentation
from ..views.mosaics import Scene
from ..views.squeezing import SqueezedViewer, squeezed
from ..views.tiles import Tiling
from ..views.viewer import FlatViewer, View, Viewer
from .inputs import Input, evaluation_input, model_input
from .instances import wrapped_targets
from .records import Record, record_camera, record_labels

_HEIGHT_MULTIPLE = 32
_UNFITTED_WIDTH = 768  # if INPUT.WIDTH is 0, and no data has settled it


def network_panorama(cfg: CfgNode) -> Equirectangular:
    """The panorama that the network of `cfg` sees."""
    south, north = cfg.INPUT.LATITUDE
    width = cfg.INPUT.WIDTH or _UNFITTED_WIDTH
    square = width * (north - south) / 360
    height = cfg.INPUT.HEIGHT or max(1, round(square / _HEIGHT_MULTIPLE)) * _HEIGHT_MULTIPLE
    return Equirectangular(width, height, (south, north))


def width_multiple(cfg: CfgNode) -> int:
    """A number of columns that every stride of the backbone of `cfg` divides."""
    return 64 if {"c5", "res5"} & {*cfg.MODEL.FPN.IN_FEATURES} else 32  # with p6 on top


def has_plain_rectangles(cfg: CfgNode) -> bool:
    """Whether the views of `cfg` may be cut up and stretched, as fitting and mosaics do."""
    is_whole = not cfg.INPUT.TILE_SIZE and cfg.INPUT.ROTATION != "full"
    return is_whole and cfg.MODEL.BOX_TYPE in ("wrapped", "planar")


def stock_input_adapter(cfg: CfgNode) -> Callable[[Input], Input] | None:
    """What makes a test input for the model of `cfg` from one of detectron2's own tools.

    Those choose a size by the shorter side, and give no camera. So it is None for a model of tiles
    or of a lens, and for a config whose view is not yet fitted.
    """
    if cfg.INPUT.TILE_SIZE or cfg.INPUT.UNWRAPPED or cfg.INPUT.FIT_VIEW:
        return None
    viewer = squeezed(FlatViewer(network_panorama(cfg)), cfg.INPUT.ROW_HEIGHTS)
    return functools.partial(_adapted, viewer, tuple(cfg.INPUT.LATITUDE))


def _adapted(viewer: Viewer, latitude: tuple[float, float], given: Input) -> Input:
    image = given["image"].permute(1, 2, 0).contiguous().cpu().numpy()
    camera = Equirectangular(given["width"], given["height"], latitude)
    return evaluation_input(viewer.shoot(image, camera), "BGR")  # which leaves the channels alone


def record_image(record: Record) -> np.ndarray | str:
    """The file of a test `record` or, if it asks for a `roll` of some columns, its turned image."""
    if columns := record.get("roll", 0):
        return np.roll(read_image(record["file_name"]), columns, axis=1)
    return record["file_name"]


class PanoramaMapper:
    """Shows every image as `viewer` does, and in training turns, flips and recolours it.

    An input has the view's `image` and `camera`. In training it adds `instances`, and `ignored`
    for the regions that are neither objects nor background. `build_mapper` makes one for a config.

    Args:
        is_train: whether to augment, and to give labels.
        viewer: makes the view of an image.
        targets: brings labels into the form that the model learns from.
        tiling: if given, training takes one tile of each view.
        latitude: the (south, north) band of the views, and of records without a camera.
        image_format: "BGR" or "RGB".
        rotation, max_tilt, flip, color_jitter, band_share, zoom: as INPUT.ROTATION, MAX_TILT,
            RANDOM_FLIP, COLOR_JITTER, BAND_SHARE and ZOOM.
        resizes: whether `zoom` may change the size of a whole image, and not only act in mosaics.
    """

    @configurable
    def __init__(
        self,
        is_train: bool,
        *,
        viewer: Viewer,
        targets: Callable[[Detections], Instances] = wrapped_targets,
        tiling: Tiling | None = None,
        latitude: tuple[float, float] = FULL_SPHERE,
        image_format: str = "BGR",
        rotation: str = "any",
        max_tilt: float = 180.0,
        flip: str = "horizontal",
        color_jitter: float = 0.0,
        band_share: float = 0.0,
        zoom: float = 0.0,
        resizes: bool = True,
    ) -> None:
        if is_train and rotation == "full" and latitude != FULL_SPHERE:
            raise InputError(
                f"INPUT.ROTATION full needs the whole sphere, and the data covers latitudes "
                f"{latitude}. Use INPUT.ROTATION any."
            )
        self.is_train, self.viewer, self.targets, self.tiling = is_train, viewer, targets, tiling
        self.latitude, self.image_format = latitude, image_format
        self.rotation, self.max_tilt, self.flip = rotation, max_tilt, flip
        self.color_jitter, self.band_share = color_jitter, band_share
        self.zoom, self.resizes = zoom, resizes

    @classmethod
    def from_config(cls, cfg: CfgNode, is_train: bool = True) -> dict[str, Any]:
        """The arguments that `cfg` gives, for training if `is_train`."""
        shares_width = cfg.SOLVER.IMS_PER_BATCH > 1 and cfg.MODEL.BOX_TYPE != "planar"
        return {
            "is_train": is_train,
            "latitude": tuple(cfg.INPUT.LATITUDE),
            "image_format": cfg.INPUT.FORMAT,
            "rotation": cfg.INPUT.ROTATION,
            "max_tilt": cfg.INPUT.MAX_TILT,
            "flip": cfg.INPUT.RANDOM_FLIP,
            "color_jitter": cfg.INPUT.COLOR_JITTER,
            "band_share": cfg.INPUT.BAND_SHARE,
            "zoom": cfg.INPUT.ZOOM,
            "resizes": has_plain_rectangles(cfg) and not (shares_width or cfg.INPUT.MOSAICS),
        }

    def __call__(self, record: Record, random: Generator | None = None) -> Input:
        """Map `record`. Without a `random` generator, numpy's global seed decides."""
        kept = {k: value for k, value in record.items() if k not in ("annotations", "ignored")}
        camera = record_camera(record, self.latitude)
        if not self.is_train:
            shot = self.viewer.shoot(record_image(record), camera)
            return kept | evaluation_input(shot, self.image_format)

        random = augmentation.or_global(random)
        image, labels = self._random_view(record, camera, random)
        image, labels = self.flip_randomly(image, labels, random)
        image = augmentation.jitter_colors(image, self.color_jitter, random)
        return kept | self.training_input(image, labels)

    def scene(self, record: Record) -> Scene:
        """The image and the labels of `record`, for a mosaic to be cut from."""
        camera = record_camera(record, self.latitude)
        labels = self._unsqueezed.carry_in(record_labels(record, camera))
        image = self._unsqueezed.render(record["file_name"], camera, labels.camera)
        if isinstance(self.viewer, SqueezedViewer):
            rows, view_rows = self.viewer.edges(len(image))
        else:
            rows = view_rows = np.array([0, len(image)])
        return Scene(image, labels, rows, view_rows)

    def training_input(self, image: np.ndarray, labels: Detections) -> Input:
        """The input that shows the BGR `image`, with its `labels` as targets."""
        targets = {
            "instances": self.targets(labels[~labels.ignored]),
            "ignored": self.targets(labels[labels.ignored]),
        }
        return model_input(View(image, labels.camera), self.image_format) | targets

    @property
    def _unsqueezed(self) -> Viewer:
        return self.viewer.whole if isinstance(self.viewer, SqueezedViewer) else self.viewer

    def _random_view(
        self, record: Record, camera: Camera, random: Generator
    ) -> tuple[np.ndarray, Detections]:
        viewer = self._unsqueezed
        labels = viewer.carry_in(record_labels(record, camera))
        if self.tiling and (panorama := labels.camera.grid):
            tile = self.tiling.random_tile(panorama, labels.boxes[~labels.ignored], random)
            image = tile.cut(viewer.render(record["file_name"], camera, tile.level))
            return image, tile.carry_in(labels).in_own_frame()

        image = viewer.render(record["file_name"], camera, labels.camera)
        image, labels = self._turn(image, labels.in_own_frame(), random)
        if isinstance(self.viewer, SqueezedViewer):
            image, labels = self.viewer.squeeze(image), self.viewer.squeeze_objects(labels)
        if self.zoom and self.resizes:
            image, labels = augmentation.zoom_randomly(image, labels, self.zoom, random)
        if len(labels) and random.random() < self.band_share:
            return augmentation.crop_to_random_band(image, labels, _HEIGHT_MULTIPLE, random)
        return image, labels

    def _turn(
        self, image: np.ndarray, labels: Detections, random: Generator
    ) -> tuple[np.ndarray, Detections]:
        if self.rotation == "none":
            return image, labels
        if self.rotation == "full":
            rotation = augmentation.random_rotation(self.max_tilt, random)
            image = augmentation.rotate_image(image, rotation)
            return image, augmentation.rotate_objects(labels, rotation)
        width = labels.camera.width
        angles = 8 if self.rotation == "eight" else width
        columns = round(random.integers(angles) * width / angles)
        return np.roll(image, columns, axis=1), labels.rolled(columns)

    def flip_randomly(
        self, image: np.ndarray, labels: Detections, random: Generator
    ) -> tuple[np.ndarray, Detections]:
        """The `image` and its `labels`, flipped as `flip` allows and `random` decides."""
        if self.flip != "none" and random.random() < 0.5:
            image, labels = cv2.flip(image, 1), labels.flipped()
        if self.flip == "both" and random.random() < 0.5:
            image, labels = augmentation.turn_upside_down(image, labels)
        return image, labels
