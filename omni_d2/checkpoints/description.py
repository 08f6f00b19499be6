"""What a checkpoint says of its model, so that it predicts with no other file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import yaml
from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog, MetadataCatalog

from ..config.checks import changed_from_stock
from ..conventions import FULL_SPHERE
from ..data.catalog import category_ids
from ..geometry import Camera, Equirectangular
from ..geometry.calibration.camera_file import describe_camera, parse_camera
from ..io.documents import refuse_alias_bomb
from ..io.values import Identifier

FORMAT_VERSION = 1

Sizes = frozenset[tuple[int, int]]


@dataclass(frozen=True)
class ModelDescription:
    """It has `state_dict`, so a detectron2 checkpointer can store it under the name "omni_d2".

    Attributes:
        settings: by dotted key, the config of its training where that is not detectron2's default.
        classes: their names, in the order of the model's outputs.
        category_ids: of those classes, as the label files of its training have them.
        camera: the one that its training data stated, if any.
        image_sizes: the (width, height) of that camera's images. Empty if they are not known.
    """

    settings: dict[str, Any]
    classes: list[str]
    category_ids: list[Identifier]
    camera: Camera | None = None
    image_sizes: Sizes = frozenset()

    @classmethod
    def of(cls, cfg: CfgNode, classes: Sequence[str] = ()) -> Self:
        """Describe the model that `cfg` trains. By default, `classes` are those of its data."""
        name = cfg.DATASETS.TRAIN[0]
        metadata = MetadataCatalog.get(name)
        camera = metadata.get("camera", band_camera(cfg))
        records = DatasetCatalog.get(name) if camera else ()
        sizes = frozenset((each["width"], each["height"]) for each in records if "width" in each)
        names = list(classes or metadata.thing_classes)
        return cls(changed_from_stock(cfg), names, category_ids(name), camera, sizes)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """Read the `state` that any release stored, and fill in what the earlier ones lacked."""
        refuse_alias_bomb(state["config"])
        classes = list(state["classes"])
        ids = state.get("category_ids") or [*range(1, len(classes) + 1)]
        settings = yaml.safe_load(state["config"])
        if not state.get("camera_stated", True):
            return cls(settings, classes, ids)
        sizes = state["image_sizes"] if "image_sizes" in state else _implied_sizes(state)
        return cls(
            settings, classes, ids, parse_camera(state["camera"]), frozenset(map(tuple, sizes))
        )

    def state_dict(self) -> dict[str, Any]:
        """The description in plain values."""
        band = {"model": "equirectangular", "latitude": list(self.settings["INPUT.LATITUDE"])}
        return {
            "format_version": FORMAT_VERSION,
            "config": yaml.safe_dump(self.settings),
            "classes": self.classes,
            "category_ids": self.category_ids,
            "camera": describe_camera(self.camera) if self.camera else band,
            "camera_stated": self.camera is not None,
            "image_sizes": sorted(self.image_sizes),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Ignore `state`: a resumed run is described by its own config."""


def band_camera(cfg: CfgNode) -> Camera | None:
    """The camera that `cfg` states by its INPUT.LATITUDE, unless that is the whole sphere."""
    band = tuple(cfg.INPUT.LATITUDE)
    return None if band == FULL_SPHERE else Equirectangular(2, 1, band)


def _implied_sizes(state: dict[str, Any]) -> list[list[int]]:
    """The camera's own size, and that of any image in OmniDRL's replay memory."""
    frames = state.get("learner", {}).get("replay", {}).get("frames", ())
    cameras = [state["camera"], *(camera for _, _, camera, _, _ in frames)]
    return [camera["size"] for camera in cameras if "size" in camera]
