"""The mapper from a data set's record to a model's input."""

from typing import Any

import cv2
import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.structures import Boxes, Instances

from ..errors import InputError
from ..geometry import Equirectangular
from ..labels.description import FULL_SPHERE
from . import augmentation
from .images import read_image
from .objects import Objects
from .structures import SphericalBoxes

_HEIGHT_MULTIPLE = 32


def network_camera(cfg: CfgNode) -> Equirectangular:
    """The panorama that the network sees."""
    south, north = cfg.INPUT.LATITUDE
    square = cfg.INPUT.WIDTH * (north - south) / 360
    height = cfg.INPUT.HEIGHT or max(1, round(square / _HEIGHT_MULTIPLE)) * _HEIGHT_MULTIPLE
    return Equirectangular(cfg.INPUT.WIDTH, height, (south, north))


class PanoramaMapper:
    """Resizes every panorama to one size, and in training turns, flips and recolours it.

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
        }

    def __call__(self, record: dict[str, Any]) -> dict[str, Any]:
        image = read_image(record["file_name"])
        kept = {
            key: value for key, value in record.items() if key not in ("annotations", "ignored")
        }
        if not self.is_train:
            return kept | self.model_input(np.roll(image, record.get("roll", 0), axis=1))
        height, width = image.shape[:2]
        objects = Objects.from_record(record, self.camera.resized(width, height))
        if self.box_type != "planar":
            objects = objects.joined()
        objects = objects.resized(self.camera.width, self.camera.height)
        image, objects = self._augment(self._resize(image), objects)
        if self.box_type == "planar":
            objects = objects.cut()
        return kept | {
            "image": self._tensor(image),
            "latitude": objects.camera.latitude,
            "instances": self._instances(objects[~objects.ignored]),
            "ignored": self._instances(objects[objects.ignored]),
        }

    def model_input(self, image: np.ndarray) -> dict[str, Any]:
        """The input for predicting on a BGR image."""
        height, width = image.shape[:2]
        return {"image": self._tensor(self._resize(image)), "height": height, "width": width}

    def _resize(self, image: np.ndarray) -> np.ndarray:
        return augmentation.resize(image, self.camera.width, self.camera.height)

    def _augment(self, image: np.ndarray, objects: Objects) -> tuple[np.ndarray, Objects]:
        if self.rotation == "full":
            rotation = augmentation.random_rotation(self.max_tilt)
            image, objects = augmentation.rotate_image(image, rotation), objects.rotated(rotation)
        elif self.rotation != "none":
            angles = 8 if self.rotation == "eight" else self.camera.width
            columns = round(np.random.randint(angles) * self.camera.width / angles)
            image, objects = np.roll(image, columns, axis=1), objects.rolled(columns)
        if len(objects) and np.random.rand() < self.band_share:
            span = float(objects.boxes[:, 1].min()), float(objects.boxes[:, 3].max())
            top, bottom = augmentation.random_band(*span, len(image), _HEIGHT_MULTIPLE)
            image, objects = image[top:bottom], objects.in_band(top, bottom)
        if self.flip and np.random.rand() < 0.5:
            image, objects = cv2.flip(image, 1), objects.flipped()
        if self.vertical_flip and np.random.rand() < 0.5:
            image, objects = cv2.flip(image, 0), objects.upside_down()
        if self.color_jitter:
            image = augmentation.jitter_colors(image, self.color_jitter)
        return image, objects

    def _tensor(self, image: np.ndarray) -> torch.Tensor:
        if self.image_format == "RGB":
            image = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
        return torch.from_numpy(image).permute(2, 0, 1)

    def _instances(self, objects: Objects) -> Instances:
        spherical = self.box_type == "spherical"
        boxes = SphericalBoxes(objects.spherical_boxes()) if spherical else Boxes(objects.boxes)
        size = (objects.camera.height, objects.camera.width)
        return Instances(size, gt_boxes=boxes, gt_classes=objects.classes)
