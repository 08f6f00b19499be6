"""The mapper from a data set's record to a model's input."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.structures import Boxes, Instances
from numpy.random import Generator

from ..conventions import FULL_SPHERE
from ..errors import InputError
from ..geometry import Camera, Equirectangular
from ..io.images import image_header, read_image
from ..views import augmentation
from .ground_mapper import GroundMapper
from .objects import Objects, objects_for
from .structures import SphericalBoxes
from .tiles import Tiling, objects_in
from .unwrapping import full_width, unwrap_image, unwrap_objects

_HEIGHT_MULTIPLE = 32
_OVERSAMPLING = 1.25  # a JPEG is decoded at least so much larger than it is needed


def network_camera(cfg: CfgNode) -> Equirectangular:
    """The panorama that the network sees."""
    south, north = cfg.INPUT.LATITUDE
    square = cfg.INPUT.WIDTH * (north - south) / 360
    height = cfg.INPUT.HEIGHT or max(1, round(square / _HEIGHT_MULTIPLE)) * _HEIGHT_MULTIPLE
    return Equirectangular(cfg.INPUT.WIDTH, height, (south, north))


class PanoramaMapper:
    """Makes every image a panorama of one size, and in training turns, flips and recolours it.

    With planar boxes, any image is only resized. With `tile_size`, a smaller panorama keeps its
    own size, and training takes one tile of it.

    A training input has `instances`, and `ignored` for the regions that are neither objects nor
    background. It may be only a band of rows, and `latitude` says which. A test record may ask
    for its image to be turned, by `roll` columns.
    """

    @configurable
    def __init__(
        self,
        is_train: bool,
        *,
        camera: Equirectangular,
        box_type: str = "wrapped",
        image_format: str = "BGR",
        rotation: str = "any",
        max_tilt: float = 180.0,
        flip: bool = True,
        vertical_flip: bool = False,
        color_jitter: float = 0.0,
        band_share: float = 0.0,
        tile_size: int = 0,
    ) -> None:
        if is_train and rotation == "full" and camera.latitude != FULL_SPHERE:
            raise InputError(
                f"INPUT.ROTATION full needs the whole sphere, and the data covers latitudes "
                f"{camera.latitude}. Use INPUT.ROTATION any."
            )
        self.is_train, self.camera, self.box_type = is_train, camera, box_type
        self.image_format, self.rotation, self.max_tilt = image_format, rotation, max_tilt
        self.flip, self.vertical_flip, self.color_jitter = flip, vertical_flip, color_jitter
        self.band_share = 0.0 if box_type == "spherical" else band_share
        self.tiling = Tiling(tile_size) if tile_size else None

    @classmethod
    def from_config(cls, cfg: CfgNode, is_train: bool = True) -> dict[str, Any]:
        return {
            "is_train": is_train,
            "camera": network_camera(cfg),
            "box_type": cfg.MODEL.BOX_TYPE,
            "image_format": cfg.INPUT.FORMAT,
            "rotation": cfg.INPUT.ROTATION,
            "max_tilt": cfg.INPUT.MAX_TILT,
            "flip": cfg.INPUT.RANDOM_FLIP != "none",
            "vertical_flip": cfg.INPUT.RANDOM_FLIP == "both",
            "color_jitter": cfg.INPUT.COLOR_JITTER,
            "band_share": cfg.INPUT.BAND_SHARE,
            "tile_size": cfg.INPUT.TILE_SIZE,
        }

    def __call__(self, record: dict[str, Any], random: Generator | None = None) -> dict[str, Any]:
        kept = {k: value for k, value in record.items() if k not in ("annotations", "ignored")}
        file = record["file_name"]
        camera = record.get("camera") or self.camera.resized(*image_header(file).size)
        if not self.is_train:
            if roll := record.get("roll", 0):
                return kept | self.model_input(np.roll(read_image(file), roll, axis=1), camera)
            return kept | self.model_input(self.read(file, camera), camera)
        random, panorama = augmentation.or_global(random), self._panorama(camera)
        if self.box_type == "planar":
            objects = Objects.from_record(record, panorama.resized(camera.width, camera.height))
            objects = objects.resized(panorama.width, panorama.height)
        else:
            labels = objects_for(camera).from_record(record, camera)
            objects = unwrap_objects(labels.joined(), panorama)
        if self.tiling:
            tile = self.tiling.random_tile(objects, random)
            image = tile.cut(self._unwrap(self.read(file, camera, tile.level), camera, tile.level))
            objects = objects_in(tile, objects)
        else:
            image = self._unwrap(self.read(file, camera), camera, panorama)
            image, objects = self._turn_and_crop(image, objects, random)
        image, objects = self._flip_and_recolour(image, objects, random)
        if self.box_type == "planar":
            objects = objects.cut()
        return kept | {
            "image": self._tensor(image),
            "latitude": objects.camera.latitude,
            "instances": self._instances(objects[~objects.ignored]),
            "ignored": self._instances(objects[objects.ignored]),
        }

    def read(
        self, file: Path | str, camera: Camera, panorama: Equirectangular | None = None
    ) -> np.ndarray:
        """The camera's image, at any size that is large enough."""
        panorama = panorama or self._panorama(camera)
        shrink = min(camera.width / panorama.width, camera.height / panorama.height)
        return read_image(file, shrink=shrink / _OVERSAMPLING)

    def model_input(self, image: np.ndarray, camera: Camera | None = None) -> dict[str, Any]:
        """The input for predicting on a BGR image. Results are in the pixels of `camera`."""
        camera = camera or self.camera.resized(image.shape[1], len(image))
        tensor = self._tensor(self._unwrap(image, camera, self._panorama(camera)))
        return {"image": tensor, "camera": camera, "height": camera.height, "width": camera.width}

    def _panorama(self, camera: Camera) -> Equirectangular:
        if not self.tiling or (width := full_width(camera)) >= self.camera.width:
            return self.camera
        height = round(self.camera.height * width / self.camera.width)
        return self.camera.resized(width, max(1, height))

    def _unwrap(self, image: np.ndarray, camera: Camera, panorama: Equirectangular) -> np.ndarray:
        return unwrap_image(image, panorama if self.box_type == "planar" else camera, panorama)

    def _turn_and_crop(
        self, image: np.ndarray, objects: Objects, random: Generator
    ) -> tuple[np.ndarray, Objects]:
        if self.rotation == "full":
            rotation = augmentation.random_rotation(self.max_tilt, random)
            image, objects = augmentation.rotate_image(image, rotation), objects.rotated(rotation)
        elif self.rotation != "none":
            angles = 8 if self.rotation == "eight" else self.camera.width
            columns = round(random.integers(angles) * self.camera.width / angles)
            image, objects = np.roll(image, columns, axis=1), objects.rolled(columns)
        if len(objects) and random.random() < self.band_share:
            span = float(objects.boxes[:, 1].min()), float(objects.boxes[:, 3].max())
            top, bottom = augmentation.random_band(*span, len(image), _HEIGHT_MULTIPLE, random)
            image, objects = image[top:bottom], objects.in_band(top, bottom)
        return image, objects

    def _flip_and_recolour(
        self, image: np.ndarray, objects: Objects, random: Generator
    ) -> tuple[np.ndarray, Objects]:
        if self.flip and random.random() < 0.5:
            image, objects = cv2.flip(image, 1), objects.flipped()
        if self.vertical_flip and random.random() < 0.5:
            image, objects = cv2.flip(image, 0), objects.upside_down()
        if self.color_jitter:
            image = augmentation.jitter_colors(image, self.color_jitter, random)
        return image, objects

    def _tensor(self, image: np.ndarray) -> torch.Tensor:
        if self.image_format == "RGB":
            image = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
        return torch.from_numpy(np.require(image, requirements=["C", "W"])).permute(2, 0, 1)

    def _instances(self, objects: Objects) -> Instances:
        spherical = self.box_type == "spherical"
        boxes = SphericalBoxes(objects.spherical_boxes()) if spherical else Boxes(objects.boxes)
        size = (objects.camera.height, objects.camera.width)
        return Instances(size, gt_boxes=boxes, gt_classes=objects.classes)


def build_mapper(cfg: CfgNode, is_train: bool) -> GroundMapper | PanoramaMapper:
    """The mapper that the config's model needs."""
    return (GroundMapper if cfg.MODEL.BOX_TYPE == "ground" else PanoramaMapper)(cfg, is_train)
